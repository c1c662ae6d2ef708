//! Vector loads and stores, and copies by a work-group.

use clarify_ir::{Access, BinaryOp, CastOp, CompareOp, Edge, Event, Op, Space, Type, Value, Values};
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
        "wait_group_events" => wait(b),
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
    let (count, given) = (b.operand(2)[0], b.operand(b.builtin.params.len() - 1)[0]);
    let (write, read) = (b.pointee_access(0)?, b.pointee_access(1)?);
    let [(target, target_step), (source, source_step)] = [(0, write), (1, read)].map(|(pointer, access)| {
        (b.operand(pointer)[0], if access.space == Space::Local { b.constant(Type::I64, 1) } else { stride })
    });
    let started = Op::Observe { event: Event::Copy, bytes: read.size };
    let event = b.values(started, &[target, target_step, source, source_step, count, given], &[Type::I64]);

    let (ty, first, step) = (b.number(1)?.ty(), work_item::local_linear_id(b), work_item::group_size(b));
    repeat(b, first, count, step, |b, index| {
        let [target, source] = [(target, target_step), (source, source_step)].map(|(start, step)| {
            let index = b.binary(BinaryOp::Mul, index, step);
            b.offset(start, index, read.size)
        });
        let values = b.load(read, source, ty, (read.size / ty.bytes()) as usize);
        b.store(write, target, &values);
    });
    Some(event)
}

fn wait(b: &mut Body) -> Option<Values> {
    let flags = b.constant(Type::I32, ALL_MEMORY);
    b.inst(Op::Barrier, &[flags], &[]);
    let (count, events, access) = (b.operand(0)[0], b.operand(1)[0], b.access(1, 8, 8)?);
    let count = b.binary_const(BinaryOp::MaxS, count, 0);
    let [first, count, step] = [b.constant(Type::I64, 0), b.resize(count, Type::I64, true), b.constant(Type::I64, 1)];
    repeat(b, first, count, step, |b, index| {
        let address = b.offset(events, index, access.size);
        let event = b.load(access, address, Type::I64, 1);
        b.inst(Op::Observe { event: Event::Wait, bytes: 0 }, &event, &[]);
    });
    Some(Values::new())
}

fn repeat(b: &mut Body, first: Value, end: Value, step: Value, body: impl FnOnce(&mut Body, Value)) {
    let [header, again, done] = [(); 3].map(|()| b.function.add_block());
    let index = b.function.add_param(header, Type::I64);
    b.jump(Edge { target: header, args: smallvec![first] });

    b.block = header;
    let more = b.compare(CompareOp::LtU, index, end);
    b.branch(more, again, done);

    b.block = again;
    body(b, index);
    let next = b.binary(BinaryOp::Add, index, step);
    b.jump(Edge { target: header, args: smallvec![next] });
    b.block = done;
}
