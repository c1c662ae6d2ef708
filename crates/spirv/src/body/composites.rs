//! Making and taking apart vectors, arrays and structs, which only regroups their scalars.

use std::ops::Range;

use clarify_ir::{CompareOp, Type as Scalar, Values};
use rspirv::spirv::Op;
use smallvec::smallvec;

use super::Body;
use crate::error::Result;
use crate::stream::{Id, Instruction};

pub fn lower(body: &mut Body, inst: &Instruction) -> Result<Option<Values>> {
    Ok(Some(match inst.op {
        Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => body.get(inst.at(0)?)?,
        Op::CompositeConstruct | Op::SampledImage => {
            let (mut values, most) = (Values::new(), body.symbols.types.flatten(inst.ty)?.len());
            for &part in &inst.operands {
                values.extend(body.get(part)?);
                require!(values.len() <= most, "it has more parts than its type");
            }
            values
        }
        Op::Image => body.get(inst.at(0)?)?.into_iter().take(2).collect(),
        Op::CompositeExtract => {
            let whole = body.get(inst.at(0)?)?;
            whole[span(body, inst.at(0)?, inst.after(1))?].into()
        }
        Op::CompositeInsert => {
            let (part, mut whole) = (body.get(inst.at(0)?)?, body.get(inst.at(1)?)?);
            let span = span(body, inst.at(1)?, inst.after(2))?;
            require!(span.len() == part.len(), "the part does not fit");
            whole[span].copy_from_slice(&part);
            whole
        }
        Op::VectorShuffle => {
            let (both, (scalar, _)) =
                ([body.get(inst.at(0)?)?, body.get(inst.at(1)?)?].concat(), body.symbols.types.numbers(inst.ty)?);
            let pick =
                |&index: &u32| both.get(index as usize).copied().unwrap_or_else(|| body.code.function.undef(scalar));
            inst.after(2).iter().map(pick).collect()
        }
        Op::VectorExtractDynamic => {
            let (vector, index) = (body.get(inst.at(0)?)?, body.integer(inst.at(1)?, Scalar::I32, false)?);
            // `get_global_id` and its kin become this, and give zero for a dimension that does not exist.
            let beyond = body.code.constant(body.symbols.types.numbers(inst.ty)?.0, 0);
            smallvec![vector.iter().zip(0..).fold(beyond, |otherwise, (&component, number)| {
                let is_chosen = body.code.compare_const(CompareOp::Eq, index, number);
                body.code.select(is_chosen, component, otherwise)
            })]
        }
        Op::VectorInsertDynamic => {
            let (vector, new) = (body.get(inst.at(0)?)?, body.scalar(inst.at(1)?)?);
            let index = body.integer(inst.at(2)?, Scalar::I32, false)?;
            let choose = |(old, number)| {
                let is_chosen = body.code.compare_const(CompareOp::Eq, index, number);
                body.code.select(is_chosen, new, old)
            };
            vector.into_iter().zip(0..).map(choose).collect()
        }
        Op::Select => {
            let (conditions, a, b) = (body.get(inst.at(0)?)?, body.get(inst.at(1)?)?, body.get(inst.at(2)?)?);
            let choose = |(condition, (a, b))| body.code.select(condition, a, b);
            conditions.into_iter().cycle().zip(a.into_iter().zip(b)).map(choose).collect()
        }
        _ => return Ok(None),
    }))
}

/// Where a part is among the scalars of a composite.
fn span(body: &Body, whole: Id, indices: &[u32]) -> Result<Range<usize>> {
    let (types, mut ty) = (&body.symbols.types, body.type_of(whole)?);
    let (mut start, mut count) = (0, types.get(ty)?.components);
    for &index in indices {
        let (part, _, before) = types.part(ty, index.into())?;
        let own = if part == 0 { 1 } else { types.get(part)?.components };
        require!(before.saturating_add(own) <= count, "there is no part {index}");
        (ty, start, count) = (part, start + before, own);
    }
    Ok(start as usize..(start + count) as usize)
}
