//! What the work-items of a work-group or a sub-group do together.

use clarify_ir::{BinaryOp, CastOp, CompareOp, Number, SourceType, Space, Type as Scalar, Value, Values};
use rspirv::spirv::{GroupOperation, Op};
use smallvec::smallvec;

use super::Body;
use super::queries::{INT, SIZE, UINT};
use crate::error::Result;
use crate::stream::{Id, Instruction};
use crate::types::number;

pub fn lower(body: &mut Body, inst: &Instruction) -> Result<Option<Values>> {
    Ok(Some(match inst.op {
        Op::GroupIAdd | Op::GroupFAdd => fold(body, inst, "add", false)?,
        Op::GroupFMin | Op::GroupUMin | Op::GroupSMin => fold(body, inst, "min", inst.op == Op::GroupSMin)?,
        Op::GroupFMax | Op::GroupUMax | Op::GroupSMax => fold(body, inst, "max", inst.op == Op::GroupSMax)?,
        Op::GroupIMulKHR | Op::GroupFMulKHR => fold(body, inst, "mul", false)?,
        Op::GroupBitwiseAndKHR | Op::GroupLogicalAndKHR => fold(body, inst, "and", false)?,
        Op::GroupBitwiseOrKHR | Op::GroupLogicalOrKHR => fold(body, inst, "or", false)?,
        Op::GroupBitwiseXorKHR | Op::GroupLogicalXorKHR => fold(body, inst, "xor", false)?,
        Op::GroupAll | Op::GroupAny => {
            let name = format!("{}_{}", body.team(inst.at(0)?)?, if inst.op == Op::GroupAll { "all" } else { "any" });
            each(body, inst.at(1)?, &name, true, &[])?
        }
        Op::GroupBroadcast => {
            let team = body.team(inst.at(0)?)?;
            let (ty, most) = if team == "work_group" { (SIZE, 3) } else { (UINT, 1) };
            let ids = body.values_of_integers(inst.at(2)?, most)?.into_iter();
            let place: Vec<_> = ids.map(|id| (ty.clone(), body.code.resize(id, ty.flatten()[0], false))).collect();
            each(body, inst.at(1)?, &format!("{team}_broadcast"), false, &place)?
        }
        Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast => shuffle(body, inst.after(1), "shuffle")?,
        Op::GroupNonUniformShuffleXor => shuffle(body, inst.after(1), "shuffle_xor")?,
        Op::GroupNonUniformShuffleUp => shuffle(body, inst.after(1), "shuffle_up")?,
        Op::GroupNonUniformShuffleDown => shuffle(body, inst.after(1), "shuffle_down")?,
        Op::GroupNonUniformRotateKHR if inst.operands.len() > 3 => shuffle(body, inst.after(1), "clustered_rotate")?,
        Op::GroupNonUniformRotateKHR => shuffle(body, inst.after(1), "rotate")?,
        Op::GroupNonUniformBallot => {
            let vote = body.scalar(inst.at(1)?).map(|vote| body.code.cast(CastOp::Zext, vote, Scalar::I32))?;
            body.call("sub_group_ballot", vec![INT], SourceType::Numbers(Number::Uint, 4), &[vote])?
        }
        Op::SubgroupShuffleINTEL => shuffle(body, &inst.operands, "shuffle")?,
        Op::SubgroupShuffleXorINTEL => shuffle(body, &inst.operands, "shuffle_xor")?,
        Op::SubgroupShuffleDownINTEL | Op::SubgroupShuffleUpINTEL => shift(body, inst)?,
        Op::SubgroupBlockReadINTEL | Op::SubgroupBlockWriteINTEL => block(body, inst)?,
        Op::GroupAsyncCopy => copy(body, inst)?,
        Op::GroupWaitEvents => {
            let (space, _) = body.symbols.types.pointer(body.type_of(inst.at(2)?)?)?;
            let args = [body.integer(inst.at(1)?, Scalar::I32, true)?, body.scalar(inst.at(2)?)?];
            body.call(
                "wait_group_events",
                vec![INT, SourceType::Pointer(space, SourceType::Event.into())],
                SourceType::Void,
                &args,
            )?
        }
        _ => return Ok(None),
    }))
}

impl Body<'_, '_, '_> {
    fn values_of_integers(&mut self, id: Id, most: u8) -> Result<Values> {
        let (scalar, count) = self.numbers_of(id)?;
        require!(scalar.is_int() && count <= most, "%{id} names no work-item");
        self.get(id)
    }

    fn query(&mut self, name: &str) -> Result<Value> {
        Ok(self.call(name, Vec::new(), UINT, &[])?[0])
    }
}

/// Calls a built-in for each component of a value, with the same further arguments. A boolean goes as an `int`.
fn each(body: &mut Body, value: Id, name: &str, is_signed: bool, more: &[(SourceType, Value)]) -> Result<Values> {
    let (scalar, _) = body.numbers_of(value)?;
    let passed = if scalar == Scalar::Bool { Scalar::I32 } else { scalar };
    require!(scalar == Scalar::Bool || !name.ends_with("_all") && !name.ends_with("_any"), "a vote needs a boolean");
    let ty = SourceType::Numbers(number(passed, is_signed), 1);
    body.zip([value], |body, [component]| {
        let own = (ty.clone(), body.code.cast(CastOp::Zext, component, passed));
        let (params, args): (Vec<_>, Vec<_>) = std::iter::once(own).chain(more.iter().cloned()).unzip();
        let result = body.call(name, params, ty.clone(), &args)?[0];
        Ok(if scalar == Scalar::Bool { body.code.compare_const(CompareOp::Ne, result, 0) } else { result })
    })
}

fn fold(body: &mut Body, inst: &Instruction, combiner: &str, is_signed: bool) -> Result<Values> {
    let [scope, operation, value] = inst.first()?;
    let extent = match GroupOperation::from_u32(operation) {
        Some(GroupOperation::Reduce) => "reduce",
        Some(GroupOperation::InclusiveScan) => "scan_inclusive",
        Some(GroupOperation::ExclusiveScan) => "scan_exclusive",
        _ => refuse!("this group operation is not supported"),
    };
    let is_bitwise = matches!(combiner, "and" | "or" | "xor");
    require!(!is_bitwise || !body.numbers_of(value)?.0.is_float(), "its operand is floating-point");
    each(body, value, &format!("{}_{extent}_{combiner}", body.team(scope)?), is_signed, &[])
}

/// The operands are a value and the numbers that the built-in takes after it.
fn shuffle(body: &mut Body, operands: &[Id], stem: &str) -> Result<Values> {
    let [value, numbers @ ..] = operands else { refuse!("an operand is missing") };
    require!(numbers.len() == 1 + usize::from(stem == "clustered_rotate"), "an operand is missing");
    let ty = |index| if index == 0 && stem.ends_with("rotate") { INT } else { UINT };
    let more = numbers.iter().enumerate().map(|(index, &id)| Ok((ty(index), body.integer(id, Scalar::I32, false)?)));
    let more = more.collect::<Result<Vec<_>>>()?;
    each(body, *value, &format!("sub_group_{stem}"), false, &more)
}

/// Intel's shuffles take from two values that stand side by side.
fn shift(body: &mut Body, inst: &Instruction) -> Result<Values> {
    let ([first, second, delta], is_up) = (inst.first()?, inst.op == Op::SubgroupShuffleUpINTEL);
    let (own, size) = (body.query("get_sub_group_local_id")?, body.query("get_max_sub_group_size")?);
    let delta = body.integer(delta, Scalar::I32, false)?;
    let wanted = body.code.binary(if is_up { BinaryOp::Sub } else { BinaryOp::Add }, own, delta);
    let last = body.code.binary_const(BinaryOp::Sub, size, 1);
    let (lane, is_inside) =
        (body.code.binary(BinaryOp::And, wanted, last), body.code.compare(CompareOp::LtU, wanted, size));
    let (inside, outside) = if is_up { (second, first) } else { (first, second) };
    let near = each(body, inside, "sub_group_shuffle", false, &[(UINT, lane)])?;
    if inside == outside {
        return Ok(near);
    }
    let far = each(body, outside, "sub_group_shuffle", false, &[(UINT, lane)])?;
    Ok(near.into_iter().zip(far).map(|(near, far)| body.code.select(is_inside, near, far)).collect())
}

/// Each component is a row with an element for each work-item.
fn block(body: &mut Body, inst: &Instruction) -> Result<Values> {
    let stored = inst.at(1).ok().map(|value| body.get(value)).transpose()?;
    let (scalar, count) =
        if stored.is_some() { body.numbers_of(inst.at(1)?)? } else { body.symbols.types.numbers(inst.ty)? };
    let (start, mut index) = (body.address(inst.at(0)?, &[])?, body.query("get_sub_group_local_id")?);
    let (size, access, mut loaded) =
        (body.query("get_max_sub_group_size")?, start.access(0, scalar.bytes()), Values::new());
    for component in 0..usize::from(count) {
        let wide = body.code.resize(index, Scalar::I64, false);
        let pointer = body.code.offset(start.pointer, wide, scalar.bytes());
        match &stored {
            Some(values) => _ = body.code.store(access, pointer, &[values[component]]),
            None => loaded.extend(body.code.load(access, pointer, scalar, 1)),
        }
        index = body.code.binary(BinaryOp::Add, index, size);
    }
    Ok(loaded)
}

fn copy(body: &mut Body, inst: &Instruction) -> Result<Values> {
    let [scope, target, source, count, stride, event] = inst.first()?;
    let types = &body.symbols.types;
    let ((to, element), (from, _)) = (types.pointer(body.type_of(target)?)?, types.pointer(body.type_of(source)?)?);
    let is_possible = matches!((to, from), (Space::Local, Space::Global) | (Space::Global, Space::Local));
    require!(
        is_possible && body.team(scope)? == "work_group",
        "a work-group copies only between local and global memory"
    );
    require!(types.numbers(element)?.0 != Scalar::Bool, "booleans cannot be copied");
    let element = types.source(element, false)?;
    let mut params =
        vec![SourceType::Pointer(to, element.clone().into()), SourceType::Pointer(from, element.into()), SIZE];
    let mut args: Values =
        smallvec![body.scalar(target)?, body.scalar(source)?, body.integer(count, Scalar::I64, false)?];
    let is_strided = body.symbols.constants.bits(stride) != Ok(1);
    if is_strided {
        params.push(SIZE);
        args.push(body.integer(stride, Scalar::I64, false)?);
    }
    params.push(SourceType::Event);
    args.push(body.scalar(event)?);
    body.call(
        if is_strided { "async_work_group_strided_copy" } else { "async_work_group_copy" },
        params,
        SourceType::Event,
        &args,
    )
}
