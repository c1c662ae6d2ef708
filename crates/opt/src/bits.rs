//! Follows bits through shifts, masks and extensions, which undoes the packing of small values into words.

use clarify_ir::{BinaryOp, CastOp, Function, InstData, Op, Type, Value};

/// Enough instructions to see through a word made of eight bytes.
const REACH: u32 = 24;

/// The bits of an integer that are not known to be zero.
pub fn possible_ones(function: &Function, value: Value) -> u64 {
    ones_within(function, value, &mut { REACH })
}

fn ones_within(function: &Function, value: Value, reach: &mut u32) -> u64 {
    let all = function.ty(value).ones();
    let Some(inst) = function.defining_inst(value).filter(|_| *reach > 0) else {
        return function.as_const(value).unwrap_or(all);
    };
    *reach -= 1;
    let mut of = |index: usize| ones_within(function, inst.args[index], reach);
    all & match inst.op {
        Op::Binary(BinaryOp::And) => of(0) & of(1),
        Op::Binary(BinaryOp::Or) => of(0) | of(1),
        Op::Binary(BinaryOp::Shl) => shift_count(function, inst).map_or(all, |count| of(0) << count),
        Op::Binary(BinaryOp::ShrU) => shift_count(function, inst).map_or(all, |count| of(0) >> count),
        Op::Cast(CastOp::Zext | CastOp::Trunc) => of(0),
        _ => all,
    }
}

fn shift_count(function: &Function, shift: &InstData) -> Option<u32> {
    function.as_const(shift.args[1]).map(|count| count as u32 % function.ty(shift.args[1]).bits())
}

/// An existing value of type `ty` that equals the low bits of `value`.
pub fn low_part(function: &mut Function, mut value: Value, ty: Type) -> Option<Value> {
    let mut start = 0;
    for _ in 0..REACH {
        if start + ty.bits() > function.ty(value).bits() {
            return None;
        } else if function.ty(value) == ty {
            return Some(value);
        } else if let Some(bits) = function.as_const(value) {
            return Some(function.constant(ty, bits >> start));
        }
        let inst = function.defining_inst(value)?;
        let mut source = 0;
        match inst.op {
            Op::Binary(BinaryOp::Or) => {
                let is_blank = |&arg: &Value| possible_ones(function, arg) >> start & ty.ones() == 0;
                source = 1 - inst.args.iter().position(is_blank)?;
            }
            Op::Binary(BinaryOp::Shl) => start = start.checked_sub(shift_count(function, inst)?)?,
            Op::Binary(BinaryOp::ShrU) => start += shift_count(function, inst)?,
            Op::Cast(CastOp::Zext | CastOp::Sext) => {}
            _ => return None,
        }
        value = inst.args[source];
    }
    None
}
