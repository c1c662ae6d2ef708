//! Where a work-item is, and barriers.

use clarify_ir::{BinaryOp, CompareOp, Op, Query, Type, Value, Values};
use smallvec::smallvec;

use super::Body;

pub fn define(b: &mut Body) -> Option<Values> {
    let value = match b.name() {
        "barrier" | "work_group_barrier" => {
            let flags = b.operand(0);
            return Some(b.values(Op::Barrier, &flags, &[]));
        }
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
        _ => return None,
    };
    let ty = b.result_number()?.ty();
    Some(smallvec![b.resize(value, ty, false)])
}

fn query(b: &mut Body, query: Query, dimension: u8) -> Value {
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
    let [x, y, z] = [0, 1, 2].map(|dimension| query(b, Query::LocalSize, dimension));
    let plane = b.binary(BinaryOp::Mul, x, y);
    b.binary(BinaryOp::Mul, plane, z)
}
