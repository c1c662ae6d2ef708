//! Vector loads and stores, and copies by a work-group.

use clarify_ir::{BinaryOp, Builtin, CastOp, Event, Op, Rounding, Type, Values};

use crate::Body;
use crate::convert::resize_real;

pub fn define(b: &mut Body) -> Option<Values> {
    match b.builtin() {
        Builtin::AsyncWorkGroupCopy | Builtin::AsyncWorkGroupStridedCopy => copy(b),
        Builtin::WaitGroupEvents => wait(b),
        Builtin::Prefetch => Some(Values::new()),
        Builtin::Vload(_) => load(b),
        Builtin::Vstore(_, rounding) => store(b, rounding.unwrap_or(Rounding::NearestEven)),
        _ => None,
    }
}

fn load(b: &mut Body) -> Option<Values> {
    let (stored, wanted, count) = (b.number(1)?.ty(), b.result_number()?.ty(), b.width());
    let (overload, args) = (b.overload, b.all_operands());
    let (access, address) = b.vector_place(overload, &args)?;
    let values = b.load(access, address, stored, count);
    Some(values.into_iter().map(|value| b.cast(CastOp::FloatResize, value, wanted)).collect())
}

fn store(b: &mut Body, rounding: Rounding) -> Option<Values> {
    let (stored, mut values) = (b.number(2)?.ty(), b.operand(0));
    if stored == Type::F16 {
        values = values.into_iter().map(|value| resize_real(b, value, stored, rounding)).collect();
    }
    let (overload, args) = (b.overload, b.all_operands());
    let (access, address) = b.vector_place(overload, &args)?;
    b.store(access, address, &values);
    Some(Values::new())
}

/// Each work-item copies its share at once, so that waiting is a barrier without flags.
fn copy(b: &mut Body) -> Option<Values> {
    let (overload, args, start) = (b.overload, b.all_operands(), b.block);
    let [share, done] = [(); 2].map(|()| b.function.add_block());
    b.block = share;
    let operands = b.copy_share(overload, &args)?;
    b.jump(done);
    b.block = start;
    let event =
        b.values(Op::Observe { event: Event::Copy, bytes: overload.pointee_access(1)?.size }, &operands, &[Type::I64]);
    b.jump(share);
    b.block = done;
    Some(event)
}

fn wait(b: &mut Body) -> Option<Values> {
    let flags = b.constant(Type::I32, 0);
    b.inst(Op::Barrier, &[flags], &[]);
    let (count, events, access) = (b.operand(0)[0], b.operand(1)[0], b.overload.access(1, 8, 8)?);
    let count = b.binary_const(BinaryOp::MaxS, count, 0);
    let [first, count, step] = [b.constant(Type::I64, 0), b.resize(count, Type::I64, true), b.constant(Type::I64, 1)];
    b.inst(Op::Observe { event: Event::BeginWait, bytes: 0 }, &[count], &[]);
    b.repeat(first, count, step, |b, index| {
        let address = b.offset(events, index, access.size);
        let event = b.load(access, address, Type::I64, 1)[0];
        b.inst(Op::Observe { event: Event::Wait, bytes: 0 }, &[event, index], &[]);
    });
    Some(Values::new())
}
