//! Where a work-item is, and barriers.

use clarify_ir::{BinaryOp, Builtin, Collective, Op, Query, Team, Value, Values};
use smallvec::smallvec;

use crate::{Body, atomic};

pub fn define(b: &mut Body) -> Option<Values> {
    let value = match b.builtin() {
        Builtin::Barrier | Builtin::WorkGroupBarrier => return Some(barrier(b, Team::WorkGroup, Op::Barrier)),
        Builtin::SubGroupBarrier => return Some(barrier(b, Team::SubGroup, Op::Collective(Collective::Meet))),
        Builtin::GetSubGroupId => b.query(Query::SubGroupId, 0),
        Builtin::GetSubGroupLocalId => b.query(Query::SubGroupLocalId, 0),
        Builtin::GetMaxSubGroupSize => b.query(Query::MaxSubGroupSize, 0),
        Builtin::GetSubGroupSize => sub_group_size(b),
        Builtin::GetNumSubGroups => sub_groups_in(b, Query::LocalSize),
        Builtin::GetEnqueuedNumSubGroups => sub_groups_in(b, Query::EnqueuedLocalSize),
        builtin => {
            let args = b.all_operands();
            b.work_item_function(builtin, &args)?
        }
    };
    let ty = b.result_number()?.ty();
    Some(smallvec![b.resize(value, ty, false)])
}

/// With a scope beyond its team, it also releases and acquires at that scope.
fn barrier(b: &mut Body, team: Team, op: Op) -> Values {
    let flags = b.operand(0)[0];
    if let Some(&scope) = b.operand(1).first() {
        atomic::fence_beyond(b, team, flags, scope);
    }
    b.values(op, &[flags], &[])
}

fn sub_groups_in(b: &mut Body, size: Query) -> Value {
    let (items, each) = (b.volume(size), b.query(Query::MaxSubGroupSize, 0));
    let last_item = b.binary_const(BinaryOp::Sub, items, 1);
    let last = b.binary(BinaryOp::DivU, last_item, each);
    b.binary_const(BinaryOp::Add, last, 1)
}

pub fn sub_group_size(b: &mut Body) -> Value {
    let (items, id, each) =
        (b.volume(Query::LocalSize), b.query(Query::SubGroupId, 0), b.query(Query::MaxSubGroupSize, 0));
    let before = b.binary(BinaryOp::Mul, id, each);
    let left = b.binary(BinaryOp::Sub, items, before);
    b.binary(BinaryOp::MinU, left, each)
}
