//! Vector loads and stores, and copies by a work-group.

use clarify_ir::{Access, BinaryOp, CastOp, CompareOp, Edge, Op, Space, Type, Value, Values};
use smallvec::smallvec;

use super::convert::{Rounding, resize_real};
use super::{Body, work_item};

/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`
const ALL_MEMORY: u64 = 3;

pub fn define(b: &mut Body) -> Option<Values> {
    match b.name() {
        "async_work_group_copy" => {
            let stride = b.constant(Type::I64, 1);
            copy(b, stride)
        }
        "async_work_group_strided_copy" => copy(b, b.operand(3)[0]),
        "wait_group_events" => {
            let flags = b.constant(Type::I32, ALL_MEMORY);
            Some(b.values(Op::Barrier, &[flags], &[]))
        }
        "prefetch" => Some(Values::new()),
        name if name.starts_with("vload") => load(b),
        name if name.starts_with("vstore") => store(b),
        _ => None,
    }
}

fn load(b: &mut Body) -> Option<Values> {
    let (stored, wanted, count) = (b.number(1)?.ty(), b.result_number()?.ty(), b.width());
    let (access, address) = locate(b, 1, count)?;
    let values = b.load(access, address, stored, count);
    Some(values.into_iter().map(|value| b.cast(CastOp::FloatResize, value, wanted)).collect())
}

fn store(b: &mut Body) -> Option<Values> {
    let (stored, mut values) = (b.number(2)?.ty(), b.operand(0));
    if stored == Type::F16 {
        let rounding = Rounding::named_by(b.name()).unwrap_or(Rounding::NearestEven);
        values = values.into_iter().map(|value| resize_real(b, value, stored, rounding)).collect();
    }
    let (access, address) = locate(b, 2, values.len())?;
    b.store(access, address, &values);
    Some(Values::new())
}

/// Where `count` elements lie, given the pointer parameter and the offset before it.
fn locate(b: &mut Body, pointer: usize, count: usize) -> Option<(Access, Value)> {
    let element = b.number(pointer)?.ty().bytes();
    let size = element * count as u32;
    let is_aligned = b.name().contains("a_half");
    let (stride, align) =
        if is_aligned { (size.next_power_of_two(), size.next_power_of_two()) } else { (size, element) };
    let (base, offset) = (b.operand(pointer)[0], b.operand(pointer - 1)[0]);
    Some((b.access(pointer, size, align)?, b.offset(base, offset, stride)))
}

/// Each work-item copies its share at once, so that waiting is a barrier. `stride` is that of the global side.
fn copy(b: &mut Body, stride: Value) -> Option<Values> {
    let (count, first, step) = (b.operand(2)[0], work_item::local_linear_id(b), work_item::group_size(b));
    let [header, again, done] = [(); 3].map(|()| b.function.add_block());
    let index = b.function.add_param(header, Type::I64);
    b.jump(Edge { target: header, args: smallvec![first] });

    b.block = header;
    let more = b.compare(CompareOp::LtU, index, count);
    b.branch(more, again, done);

    b.block = again;
    let (write, target) = element(b, 0, index, stride)?;
    let (read, source) = element(b, 1, index, stride)?;
    let ty = b.number(1)?.ty();
    let values = b.load(read, source, ty, (read.size / ty.bytes()) as usize);
    b.store(write, target, &values);
    let next = b.binary(BinaryOp::Add, index, step);
    b.jump(Edge { target: header, args: smallvec![next] });

    b.block = done;
    let given = b.operand(b.builtin.params.len() - 1)[0];
    Some(smallvec![b.binary_const(BinaryOp::MaxU, given, 1)])
}

fn element(b: &mut Body, pointer: usize, index: Value, stride: Value) -> Option<(Access, Value)> {
    let (access, base) = (b.pointee_access(pointer)?, b.operand(pointer)[0]);
    let index = if access.space == Space::Local { index } else { b.binary(BinaryOp::Mul, index, stride) };
    Some((access, b.offset(base, index, access.size)))
}
