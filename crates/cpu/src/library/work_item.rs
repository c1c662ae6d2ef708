//! Where a work-item is, and barriers.

use clarify_ir::{BinaryOp, Collective, CompareOp, Op, Query, Type, Value, Values};
use smallvec::smallvec;

use super::{Body, atomic};

pub fn define(b: &mut Body) -> Option<Values> {
    let value = match b.name() {
        "barrier" | "work_group_barrier" => return Some(barrier(b, Op::Barrier)),
        "sub_group_barrier" => return Some(barrier(b, Op::Collective(Collective::Meet))),
        "get_global_id" => in_dimension(b, Query::GlobalId, 0),
        "get_local_id" => in_dimension(b, Query::LocalId, 0),
        "get_group_id" => in_dimension(b, Query::GroupId, 0),
        "get_global_offset" => in_dimension(b, Query::GlobalOffset, 0),
        "get_global_size" => in_dimension(b, Query::GlobalSize, 1),
        "get_local_size" => in_dimension(b, Query::LocalSize, 1),
        "get_enqueued_local_size" => in_dimension(b, Query::EnqueuedLocalSize, 1),
        "get_num_groups" => in_dimension(b, Query::NumGroups, 1),
        "get_work_dim" => query(b, Query::WorkDim, 0),
        "get_local_linear_id" => local_linear_id(b),
        "get_global_linear_id" => linear(b, Query::GlobalSize, |b, dimension| {
            let (id, offset) = (query(b, Query::GlobalId, dimension), query(b, Query::GlobalOffset, dimension));
            b.binary(BinaryOp::Sub, id, offset)
        }),
        "get_sub_group_id" => query(b, Query::SubGroupId, 0),
        "get_sub_group_local_id" => query(b, Query::SubGroupLocalId, 0),
        "get_max_sub_group_size" => query(b, Query::MaxSubGroupSize, 0),
        "get_sub_group_size" => sub_group_size(b),
        "get_num_sub_groups" => sub_groups_in(b, Query::LocalSize),
        "get_enqueued_num_sub_groups" => sub_groups_in(b, Query::EnqueuedLocalSize),
        _ => return None,
    };
    let ty = b.result_number()?.ty();
    Some(smallvec![b.resize(value, ty, false)])
}

/// With a scope beyond the work-group, it also releases and acquires at that scope.
fn barrier(b: &mut Body, op: Op) -> Values {
    let flags = b.operand(0)[0];
    if let Some(&scope) = b.operand(1).first() {
        atomic::fence_beyond_group(b, flags, scope);
    }
    b.values(op, &[flags], &[])
}

pub fn query(b: &mut Body, query: Query, dimension: u8) -> Value {
    b.value(Op::Query(query, dimension), &[], Type::I64)
}

/// The answer in the dimension that the operand names, or `beyond` if there is no such dimension.
fn in_dimension(b: &mut Body, what: Query, beyond: u64) -> Value {
    let wanted = b.operand(0)[0];
    (0..3).fold(b.constant(Type::I64, beyond), |otherwise, dimension| {
        let is_wanted = b.compare_const(CompareOp::Eq, wanted, dimension.into());
        let answer = query(b, what, dimension);
        b.select(is_wanted, answer, otherwise)
    })
}

fn linear(b: &mut Body, size: Query, index: fn(&mut Body, u8) -> Value) -> Value {
    [1, 0].into_iter().fold(index(b, 2), |outer, dimension| {
        let (size, index) = (query(b, size, dimension), index(b, dimension));
        let start = b.binary(BinaryOp::Mul, outer, size);
        b.binary(BinaryOp::Add, start, index)
    })
}

pub fn local_linear_id(b: &mut Body) -> Value {
    linear(b, Query::LocalSize, |b, dimension| query(b, Query::LocalId, dimension))
}

/// The work-items in this work-group.
pub fn group_size(b: &mut Body) -> Value {
    volume(b, Query::LocalSize)
}

fn volume(b: &mut Body, size: Query) -> Value {
    let [x, y, z] = [0, 1, 2].map(|dimension| query(b, size, dimension));
    let plane = b.binary(BinaryOp::Mul, x, y);
    b.binary(BinaryOp::Mul, plane, z)
}

fn sub_groups_in(b: &mut Body, size: Query) -> Value {
    let (items, each) = (volume(b, size), query(b, Query::MaxSubGroupSize, 0));
    let last_item = b.binary_const(BinaryOp::Sub, items, 1);
    let last = b.binary(BinaryOp::DivU, last_item, each);
    b.binary_const(BinaryOp::Add, last, 1)
}

fn sub_group_size(b: &mut Body) -> Value {
    let (items, id, each) = (group_size(b), query(b, Query::SubGroupId, 0), query(b, Query::MaxSubGroupSize, 0));
    let before = b.binary(BinaryOp::Mul, id, each);
    let left = b.binary(BinaryOp::Sub, items, before);
    b.binary(BinaryOp::MinU, left, each)
}
