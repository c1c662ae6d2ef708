//! Leaves only those collective operations that stay within a gang, which is one sub-group.

use clarify_ir::{
    Access, BinaryOp, Builder, CastOp, Check, Collective, CompareOp, Extent, Function, GangOp, InstData, Op, Space,
    Team, Type, Value,
};

use super::queries;
use crate::layout::memory_map::Field;
use crate::layout::partition::Arrangement;

/// Offers each collective operation, and drops those that `replace` has dealt with.
fn rewrite(function: &mut Function, mut replace: impl FnMut(&mut Builder, Collective, &InstData) -> bool) {
    function.rewrite(|builder, inst| {
        let Op::Collective(collective) = builder.function.insts[inst].op else { return builder.keep(inst) };
        let data = builder.function.insts[inst].clone();
        if !replace(builder, collective, &data) {
            builder.keep(inst);
        }
    });
}

/// The gangs of a work-group run in the order of their ids, so each adds its part to a running total and then waits
/// at a barrier. The last leaves the total in a second word, where the next fold cannot disturb it before all have
/// read it. Gangs that may have `overtaken` one another first meet at another barrier.
pub fn pass_totals(function: &mut Function, arrangement: &Arrangement, overtaken: bool) {
    rewrite(function, |builder, collective, inst| {
        let Collective::Fold(Team::WorkGroup, extent, op) = collective else { return false };
        let (value, ty) = (inst.args[0], builder.function.ty(inst.args[0]));
        let flags_and_signature = [&[builder.constant(Type::I32, 0)], &inst.args[1..]].concat();
        if overtaken {
            builder.inst(Op::Barrier, &flags_and_signature, &[]);
        }
        let [is_first, is_last] = queries::ends_of_group(builder, arrangement);
        let running = builder.value(Op::Gang(GangOp::Argument(Field::Totals.offset(0))), &[], Type::Ptr);
        let finished = builder.offset_bytes(running, WORD.size.into());

        let identity = builder.constant(ty, Collective::identity(op, ty).expect("the operation folds"));
        let left_over = load(builder, running, ty);
        let earlier = builder.select(is_first, identity, left_over);
        let with_earlier = |builder: &mut Builder, extent| {
            let own = fold(builder, extent, op, value);
            builder.binary(op, earlier, own)
        };
        let (total, place) = (with_earlier(builder, Extent::All), builder.select(is_last, finished, running));
        let total = if ty == Type::Bool { builder.cast(CastOp::Zext, total, Type::I8) } else { total };
        builder.store(WORD, place, &[total]);
        let scanned = (extent != Extent::All).then(|| with_earlier(builder, extent));

        builder.inst(Op::Barrier, &flags_and_signature, &[]);
        let result = scanned.unwrap_or_else(|| load(builder, finished, ty));
        builder.function.replace(inst.results[0], result);
        true
    });
}

const WORD: Access = Access::trusted(Space::Local, 8);

fn load(builder: &mut Builder, address: Value, ty: Type) -> Value {
    if ty != Type::Bool {
        return builder.load(WORD, address, ty, 1)[0];
    }
    let byte = load(builder, address, Type::I8);
    builder.compare_const(CompareOp::Ne, byte, 0)
}

fn fold(builder: &mut Builder, extent: Extent, op: BinaryOp, value: Value) -> Value {
    let ty = builder.function.ty(value);
    builder.value(Op::Collective(Collective::Fold(Team::SubGroup, extent, op)), &[value], ty)
}

/// The lanes of a gang are always in step, and come together again as early as they can. So there is nothing to wait
/// for, and whoever is not in the mask will not come.
pub fn remove_meetings(function: &mut Function, arrangement: &Arrangement, checked: bool) {
    rewrite(function, |builder, collective, inst| {
        if collective == Collective::Meet && checked {
            check_meeting(builder, arrangement, inst.args[0], inst.mask.expect("it is impure"));
        }
        collective == Collective::Meet
    });
}

fn check_meeting(builder: &mut Builder, arrangement: &Arrangement, flags: Value, present: Value) {
    let (expected, elsewhere) = (queries::lanes_in_use(builder, arrangement), builder.not(present));
    let absent = builder.binary(BinaryOp::And, expected, elsewhere);
    blame(builder, Check::SubGroupIncomplete, absent, present);
    if builder.function.as_const(flags).is_none() {
        let first = first_lane(builder, present);
        let usual = builder.value(Op::Collective(Collective::Shuffle), &[flags, first], Type::I32);
        let differs = builder.compare(CompareOp::Ne, flags, usual);
        let (odd, agrees) = (builder.binary(BinaryOp::And, present, differs), builder.not(differs));
        let others = builder.binary(BinaryOp::And, present, agrees);
        blame(builder, Check::SubGroupFlags, odd, others);
    }
}

/// If there are any culprits, the others report the first.
fn blame(builder: &mut Builder, check: Check, culprits: Value, others: Value) {
    let (failed, first) =
        (builder.value(Op::Gang(GangOp::Any), &[culprits], Type::Bool), first_lane(builder, culprits));
    let check = builder.inst(Op::Check(check), &[failed, first], &[]);
    builder.function.insts[check].mask = Some(others);
}

fn first_lane(builder: &mut Builder, lanes: Value) -> Value {
    let lane = builder.value(Op::Gang(GangOp::Lane), &[], Type::I64);
    let (lane, none) = (builder.resize(lane, Type::I32, false), builder.constant(Type::I32, u64::MAX));
    let candidate = builder.select(lanes, lane, none);
    fold(builder, Extent::All, BinaryOp::MinU, candidate)
}
