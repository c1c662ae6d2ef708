//! The types that each operation takes and gives.

use crate::Type::{Bool, I32, I64, Ptr};
use crate::{
    Access, AtomicOp, BinaryOp, CastOp, Check, Collective, CompareOp, Event, Function, GangOp, Op, Type, UnaryOp,
};

pub(super) fn fits(function: &Function, op: Op, args: &[Type], results: &[Type]) -> bool {
    match (op, args, results) {
        (Op::Unary(op), &[a], &[result]) => a == result && unary_takes(op, a),
        (Op::Binary(op), &[a, b], &[result]) => a == b && a == result && binary_takes(op, a),
        (Op::Compare(op), &[a, b], [Bool]) => a == b && compares_floats(op) == a.is_float(),
        (Op::Cast(op), &[from], &[to]) => casts(op, from, to),
        (Op::Select, &[Bool, a, b], &[result]) => a == b && a == result,
        (Op::Fma | Op::MulAdd, _, &[result]) => result.is_float() && args == [result; 3],
        (Op::Offset { .. }, [Ptr, I64], [Ptr]) => true,
        (Op::Query(_, dimension), [], [I64]) => dimension < 3,
        (Op::Load(access), [Ptr], values) | (Op::Store(access), [Ptr, values @ ..], []) => holds(access, values),
        (Op::Atomic(op, access), [Ptr, I32, I32, operands @ ..], _) => atomic_fits(op, access, operands, results),
        (Op::Fence, [I32, I32, I32], []) | (Op::Barrier, [I32] | [I32, I32], []) | (Op::Call(_), ..) => true,
        (Op::AtomicCall(..), [Ptr, ..], _) => true,
        (Op::Collective(Collective::Meet), [I32], []) => true,
        (Op::Collective(Collective::Shuffle), &[a, I32], &[result]) => a == result,
        (Op::Collective(Collective::Fold(_, _, op)), &[a] | &[a, I32], &[result]) => {
            a == result && binary_takes(op, a) && Collective::identity(op, a).is_some()
        }
        (Op::Check(check @ Check::UnwrittenStored), [Bool, details @ ..], []) => {
            details.strip_prefix(details_of(check)).is_some_and(|bits| bits.first().is_some_and(|ty| ty.is_int()))
        }
        (Op::Mark(_), &[value, ..], &[result]) => value == result,
        (Op::Check(Check::Rule(..)), [Bool, details @ ..], [])
        | (Op::Check(Check::FlawMade), [Bool, I32, details @ ..], []) => details.iter().all(|&ty| ty == I64),
        (Op::Check(check), [Bool, details @ ..], []) => details == details_of(check),
        (Op::Observe { event, .. }, ..) => event_fits(event, args, results),
        (Op::ShadowOffset, [I32], [I64]) | (Op::Locate { .. }, [Ptr], [I32]) => true,
        (Op::ReadVar(var), [], [ty]) | (Op::WriteVar(var), [ty], []) => function.vars.get(var) == Some(ty),
        (Op::Gang(op), ..) => matches!(
            (op, args, results),
            (GangOp::Entered, [], [Bool])
                | (GangOp::Lane | GangOp::Position(_), [], [Type::I64])
                | (GangOp::ProbeRead(_) | GangOp::ProbeWrite(_), [Ptr], [Bool])
                | (GangOp::Arrive, [Bool, I32], [])
                | (GangOp::Yield | GangOp::NoteLoop, [], [])
                | (GangOp::Index, [I32], [I64])
                | (GangOp::Any, [Bool], [Bool])
                | (GangOp::Argument(_) | GangOp::Restore(_), [], [_])
                | (GangOp::Save(_), [_], [])
        ),
        _ => false,
    }
}

fn event_fits(event: Event, args: &[Type], results: &[Type]) -> bool {
    use Event::*;
    matches!(
        (event, args, results),
        (Declare | TouchRead | TouchWrite | TouchAtomic | BeginAtomic, [Ptr], [])
            | (Read | VolatileRead | Seed | CopyRead | PixelRead | PixelWrite, [Ptr], [])
            | (Write | CopyWrite, [Ptr, _, ..], [])
            | (Atomic, [Ptr, I32, I32], [])
            | (EndAtomic, [Ptr, I32, I32, I32, I32], [])
            | (Fence, [I32, I32, I32], [])
            | (Copy, [Ptr, I64, Ptr, I64, I64, I64], [I64])
            | (SubGroupBarrier, [I32], [])
            | (BeginWait, [I64], [])
            | (Wait, [I64, I64], [])
            | (Spin, [I32], [I32])
            | (KeepFlaw, [Ptr, I32, I32], [])
            | (FindFlaw, [Ptr, I32], [I32])
            | (AliasedRead | AliasedWrite | ShowPlace, [Ptr], [])
            | (Statement | Tally, [], [])
            | (ShowValue, [_], [])
            | (ShowId, [I64], [])
            | (Traffic, [Ptr, I32, I32, I32], [])
    )
}

fn unary_takes(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        Fneg | Fabs | Sqrt | Rsqrt | Floor | Ceil | Ftrunc | Rint => ty.is_float(),
        Clz | Ctz | Popcount | ByteSwap | BitReverse => ty.is_int(),
    }
}

fn binary_takes(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    match op {
        Fadd | Fsub | Fmul | Fdiv | Fmin | Fmax | CopySign => ty.is_float(),
        And | Or | Xor => ty.is_int() || ty == Bool,
        _ => ty.is_int(),
    }
}

fn compares_floats(op: CompareOp) -> bool {
    matches!(op, CompareOp::Feq | CompareOp::Fne | CompareOp::Flt | CompareOp::Fle | CompareOp::Unordered)
}

fn casts(op: CastOp, from: Type, to: Type) -> bool {
    match op {
        CastOp::Trunc => from.is_int() && to.is_int() && to.bits() < from.bits(),
        CastOp::Zext | CastOp::Sext => (from.is_int() || from == Bool) && to.is_int() && to.bits() > from.bits(),
        CastOp::FloatResize => from.is_float() && to.is_float() && from != to,
        CastOp::SignedToFloat | CastOp::UnsignedToFloat => from.is_int() && to.is_float(),
        CastOp::FloatToSigned | CastOp::FloatToUnsigned => from.is_float() && to.is_int(),
        CastOp::Bitcast => from.bits() == to.bits() && from != to,
    }
}

fn holds(access: Access, values: &[Type]) -> bool {
    values.first().is_some_and(|&ty| {
        let fills = ty.bytes() as usize * values.len() <= access.size as usize;
        ty != Bool && values.iter().all(|&other| other == ty) && fills && access.align.is_power_of_two()
    })
}

fn atomic_fits(op: AtomicOp, access: Access, operands: &[Type], results: &[Type]) -> bool {
    let ty = match (op, operands, results) {
        (AtomicOp::Load, [], &[ty]) | (AtomicOp::Store, &[ty], []) => ty,
        (AtomicOp::CompareExchange, _, &[ty]) if operands == [ty; 2] => ty,
        (AtomicOp::Load | AtomicOp::Store | AtomicOp::CompareExchange, ..) => return false,
        (_, &[operand], &[ty]) if operand == ty && (ty.is_int() || op == AtomicOp::Exchange) => ty,
        _ => return false,
    };
    holds(access, &[ty])
}

fn details_of(check: Check) -> &'static [Type] {
    match check {
        Check::Rule(..) | Check::FlawMade => &[],
        Check::FlawedBranch | Check::FlawedAddress | Check::FlawedPrinted | Check::FlawedStored => &[I32],
        Check::TypePunned => &[I64, I64, I64],
        Check::UnwrittenBranch | Check::UnwrittenAddress | Check::UnwrittenPrinted => &[I32],
        Check::UnwrittenStored => &[I32, Ptr, I32],
        Check::Subscript | Check::BroadcastDiffers | Check::BroadcastOutside => &[I64, I64],
        Check::SubGroupIncomplete | Check::SubGroupFlags => &[I32],
        Check::ImageReadOutside | Check::ImageWriteOutside => &[Ptr, I32, I32, I32],
        Check::ImageNotReadable | Check::ImageNotWritable | Check::ImageIntegerCoordinates => &[Ptr],
        Check::ImageChannelType | Check::ImageLinearInteger | Check::ImageRepeatUnnormalized => &[Ptr],
    }
}
