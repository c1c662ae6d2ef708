//! The built-in variables, which say where a work-item is.

use clarify_ir::{Number, SourceType, Values};
use rspirv::spirv::BuiltIn;

use super::Body;
use crate::error::Result;
use crate::stream::Id;

pub const INT: SourceType = SourceType::Numbers(Number::Int, 1);
pub const UINT: SourceType = SourceType::Numbers(Number::Uint, 1);
pub const SIZE: SourceType = SourceType::Numbers(Number::Ulong, 1);

/// Loads a value of this type from `offset` bytes into the variable.
pub fn load(body: &mut Body, builtin: BuiltIn, offset: i64, ty: Id) -> Result<Values> {
    let (name, result, dimensions) = match builtin {
        BuiltIn::GlobalInvocationId => ("get_global_id", SIZE, 3),
        BuiltIn::LocalInvocationId => ("get_local_id", SIZE, 3),
        BuiltIn::WorkgroupId => ("get_group_id", SIZE, 3),
        BuiltIn::GlobalSize => ("get_global_size", SIZE, 3),
        BuiltIn::WorkgroupSize => ("get_local_size", SIZE, 3),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", SIZE, 3),
        BuiltIn::NumWorkgroups => ("get_num_groups", SIZE, 3),
        BuiltIn::GlobalOffset => ("get_global_offset", SIZE, 3),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", SIZE, 1),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", SIZE, 1),
        BuiltIn::WorkDim => ("get_work_dim", UINT, 1),
        BuiltIn::SubgroupSize => ("get_sub_group_size", UINT, 1),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", UINT, 1),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", UINT, 1),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", UINT, 1),
        BuiltIn::SubgroupId => ("get_sub_group_id", UINT, 1),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", UINT, 1),
        _ => refuse!("the built-in variable {builtin:?} is not supported"),
    };
    let ((scalar, count), first) = (body.symbols.types.numbers(ty)?, offset / 8);
    require!(scalar.is_int() && offset % 8 == 0 && (0..dimensions).contains(&first), "it loads no part of {builtin:?}");
    let component = |dimension: i64| {
        let (params, args) =
            if dimensions == 3 { (vec![UINT], vec![body.word(dimension as u32)]) } else { Default::default() };
        let value = body.call(name, params, result.clone(), &args)?[0];
        Ok(body.code.resize(value, scalar, false))
    };
    (first..first + i64::from(count)).map(component).collect()
}
