//! What the built-ins that every back end writes as IR have in common.

use smallvec::smallvec;

use crate::{Access, BinaryOp, Builder, Builtin, CompareOp, Edge, Op, Query, SourceType, Space, Type, Value};

impl Builder<'_> {
    pub fn query(&mut self, query: Query, dimension: u8) -> Value {
        self.value(Op::Query(query, dimension), &[], Type::I64)
    }

    /// The `i64` that a work-item function of this name gives.
    pub fn work_item_function(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        let (query, beyond_dimensions) = match name {
            "get_global_id" => (Query::GlobalId, 0),
            "get_local_id" => (Query::LocalId, 0),
            "get_group_id" => (Query::GroupId, 0),
            "get_global_offset" => (Query::GlobalOffset, 0),
            "get_global_size" => (Query::GlobalSize, 1),
            "get_local_size" => (Query::LocalSize, 1),
            "get_enqueued_local_size" => (Query::EnqueuedLocalSize, 1),
            "get_num_groups" => (Query::NumGroups, 1),
            "get_work_dim" => return Some(self.query(Query::WorkDim, 0)),
            "get_local_linear_id" => return Some(self.local_linear_id()),
            "get_global_linear_id" => return Some(self.global_linear_id()),
            _ => return None,
        };
        Some((0..3).fold(self.constant(Type::I64, beyond_dimensions), |otherwise, dimension| {
            let is_wanted = self.compare_const(CompareOp::Eq, args[0], dimension.into());
            let answer = self.query(query, dimension);
            self.select(is_wanted, answer, otherwise)
        }))
    }

    fn linear(&mut self, size: Query, index: fn(&mut Self, u8) -> Value) -> Value {
        [1, 0].into_iter().fold(index(self, 2), |outer, dimension| {
            let (size, index) = (self.query(size, dimension), index(self, dimension));
            let start = self.binary(BinaryOp::Mul, outer, size);
            self.binary(BinaryOp::Add, start, index)
        })
    }

    fn local_linear_id(&mut self) -> Value {
        self.linear(Query::LocalSize, |b, dimension| b.query(Query::LocalId, dimension))
    }

    fn global_linear_id(&mut self) -> Value {
        self.linear(Query::GlobalSize, |b, dimension| {
            let (id, offset) = (b.query(Query::GlobalId, dimension), b.query(Query::GlobalOffset, dimension));
            b.binary(BinaryOp::Sub, id, offset)
        })
    }

    /// The product of a size in all dimensions.
    pub fn volume(&mut self, size: Query) -> Value {
        let [x, y, z] = [0, 1, 2].map(|dimension| self.query(size, dimension));
        let plane = self.binary(BinaryOp::Mul, x, y);
        self.binary(BinaryOp::Mul, plane, z)
    }

    /// A loop over `i64` indices, which ends in a new block.
    pub fn repeat(&mut self, first: Value, end: Value, step: Value, body: impl FnOnce(&mut Self, Value)) {
        let [header, again, done] = [(); 3].map(|()| self.function.add_block());
        let index = self.function.add_param(header, Type::I64);
        self.jump(Edge { target: header, args: smallvec![first] });

        self.block = header;
        let more = self.compare(CompareOp::LtU, index, end);
        self.branch(more, again, done);

        self.block = again;
        body(self, index);
        let next = self.binary(BinaryOp::Add, index, step);
        self.jump(Edge { target: header, args: smallvec![next] });
        self.block = done;
    }

    /// Makes this work-item's share of an asynchronous copy at once. Gives the operands of [`crate::Event::Copy`].
    pub fn copy_share(&mut self, copy: &Builtin, args: &[Value]) -> Option<[Value; 6]> {
        let one = self.constant(Type::I64, 1);
        let (count, global_step) = (args[2], if args.len() == 5 { args[3] } else { one });
        let (write, read, ty) = (copy.pointee_access(0)?, copy.pointee_access(1)?, copy.params[1].numbers()?.0.ty());
        let [to, from] = [(args[0], write), (args[1], read)]
            .map(|(start, access)| (start, if access.space == Space::Local { one } else { global_step }));
        let (first, step) = (self.local_linear_id(), self.volume(Query::LocalSize));
        self.repeat(first, count, step, |b, index| {
            let [target, source] = [to, from].map(|(start, step)| {
                let index = b.binary(BinaryOp::Mul, index, step);
                b.offset(start, index, read.size)
            });
            let values = b.load(read, source, ty, (read.size / ty.bytes()) as usize);
            b.store(write, target, &values);
        });
        Some([to.0, to.1, from.0, from.1, count, *args.last()?])
    }

    /// Where a `vload` or `vstore` function moves its elements. Its arguments end with the offset and the pointer.
    pub fn vector_place(&mut self, builtin: &Builtin, args: &[Value]) -> Option<(Access, Value)> {
        let (&[.., offset, base], pointer) = (args, builtin.params.len() - 1) else { return None };
        let moved = if builtin.result == SourceType::Void { &builtin.params[0] } else { &builtin.result };
        let element = builtin.params[pointer].numbers()?.0.ty().bytes();
        let size = element * u32::from(moved.numbers()?.1);
        let is_aligned = builtin.name.contains("a_half");
        let (stride, align) =
            if is_aligned { (size.next_power_of_two(), size.next_power_of_two()) } else { (size, element) };
        Some((builtin.access(pointer, size, align)?, self.offset(base, offset, stride)))
    }
}
