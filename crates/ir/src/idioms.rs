//! What the built-ins that every back end writes as IR have in common.

use smallvec::smallvec;

use crate::{Access, BinaryOp, Builder, Builtin, CompareOp, Edge, Op, Overload, Packing, Query, Space, Type, Value};

impl Builder<'_> {
    pub fn query(&mut self, query: Query, dimension: u8) -> Value {
        self.value(Op::Query(query, dimension), &[], Type::I64)
    }

    /// The `i64` that a work-item function gives.
    pub fn work_item_function(&mut self, builtin: Builtin, args: &[Value]) -> Option<Value> {
        let (query, beyond_dimensions) = match builtin {
            Builtin::GetGlobalId => (Query::GlobalId, 0),
            Builtin::GetLocalId => (Query::LocalId, 0),
            Builtin::GetGroupId => (Query::GroupId, 0),
            Builtin::GetGlobalOffset => (Query::GlobalOffset, 0),
            Builtin::GetGlobalSize => (Query::GlobalSize, 1),
            Builtin::GetLocalSize => (Query::LocalSize, 1),
            Builtin::GetEnqueuedLocalSize => (Query::EnqueuedLocalSize, 1),
            Builtin::GetNumGroups => (Query::NumGroups, 1),
            Builtin::GetWorkDim => return Some(self.query(Query::WorkDim, 0)),
            Builtin::GetLocalLinearId => return Some(self.local_linear_id()),
            Builtin::GetGlobalLinearId => return Some(self.global_linear_id()),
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
    pub fn copy_share(&mut self, copy: &Overload, args: &[Value]) -> Option<[Value; 6]> {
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
    pub fn vector_place(&mut self, overload: &Overload, args: &[Value]) -> Option<(Access, Value)> {
        let (&[.., offset, base], pointer) = (args, overload.params.len() - 1) else { return None };
        let (moved, packing) = match overload.builtin {
            Builtin::Vload(packing) => (&overload.result, packing),
            Builtin::Vstore(packing, _) => (&overload.params[0], packing),
            _ => return None,
        };
        let element = overload.params[pointer].numbers()?.0.ty().bytes();
        let (size, is_aligned) = (element * u32::from(moved.numbers()?.1), packing == Packing::AlignedHalves);
        let (stride, align) =
            if is_aligned { (size.next_power_of_two(), size.next_power_of_two()) } else { (size, element) };
        Some((overload.access(pointer, size, align)?, self.offset(base, offset, stride)))
    }
}
