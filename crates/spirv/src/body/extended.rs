//! The instructions of `OpenCL.std`.

use clarify_ir::{CastOp, Number, SourceType, Space, Type as Scalar, Values};
use rspirv::spirv::{Op, OpenclStd100Op as StdOp};

use super::Body;
use super::arithmetic::rounding_suffix;
use super::queries::{INT, SIZE};
use crate::error::Result;
use crate::stream::{Id, Instruction};
use crate::types::{Kind, number};

/// What an operand is, given the result.
#[derive(Clone, Copy)]
enum Operand {
    Same,
    /// As many `int`s.
    Ints,
    /// As many unsigned integers of the same width.
    Bits,
    /// Integers of half the width, with the result's sign or without one.
    Half(bool),
    /// The result's scalar, in a vector as long as the first operand.
    Source,
    To(&'static Operand),
}

use Operand::{Bits, Half, Ints, Same, Source, To};

/// Whether the result is floating-point, an integer or either, and the operands.
fn signature(op: StdOp) -> Option<(Option<bool>, &'static [Operand])> {
    use StdOp::*;
    let (real, integer) = (Some(true), Some(false));
    Some(match op {
        atan2 | atan2pi | copysign | fdim | fmax | fmin | fmod | hypot | maxmag | minmag | nextafter | pow | powr
        | remainder | half_divide | half_powr | native_divide | native_powr | fmax_common | fmin_common | step
        | cross => (real, &[Same, Same]),
        fma | mad | fclamp | mix | smoothstep => (real, &[Same, Same, Same]),
        fract | modf | sincos => (real, &[Same, To(&Same)]),
        frexp | lgamma_r => (real, &[Same, To(&Ints)]),
        remquo => (real, &[Same, Same, To(&Ints)]),
        ldexp | pown | rootn => (real, &[Same, Ints]),
        nan => (real, &[Bits]),
        length | fast_length => (real, &[Source]),
        distance | fast_distance => (real, &[Source, Source]),
        s_abs | u_abs | clz | ctz | popcount => (integer, &[Same]),
        s_abs_diff | u_abs_diff | s_add_sat | u_add_sat | s_hadd | u_hadd | s_rhadd | u_rhadd | s_max | u_max
        | s_min | u_min | s_mul_hi | u_mul_hi | rotate | s_sub_sat | u_sub_sat | s_mul24 | u_mul24 => {
            (integer, &[Same, Same])
        }
        s_clamp | u_clamp | s_mad_hi | u_mad_hi | s_mad_sat | u_mad_sat | s_mad24 | u_mad24 => {
            (integer, &[Same, Same, Same])
        }
        s_upsample | u_upsample => (integer, &[Half(true), Half(false)]),
        bitselect => (None, &[Same, Same, Same]),
        select => (None, &[Same, Same, Bits]),
        shuffle => (None, &[Source, Bits]),
        shuffle2 => (None, &[Source, Source, Bits]),
        _ if op as u32 <= fast_normalize as u32 => (real, &[Same]),
        _ => return None,
    })
}

pub fn lower(body: &mut Body, inst: &Instruction) -> Result<Option<Values>> {
    if inst.op != Op::ExtInst {
        return Ok(None);
    }
    let (set, opcode) = (body.symbols.index.set_of(inst)?, inst.at(1)?);
    require!(set == "OpenCL.std", "the instruction set {set:?} is not supported");
    let Some(op) = StdOp::from_u32(opcode) else { refuse!("OpenCL.std has no instruction {opcode}") };
    match op {
        StdOp::prefetch => Ok(Values::new()),
        StdOp::printf => print(body, inst.after(2)),
        StdOp::ilogb => {
            let (operand, (scalar, count)) = (body.get(inst.at(2)?)?, body.numbers_of(inst.at(2)?)?);
            require!(scalar.is_float(), "`ilogb` takes floating-point numbers");
            let [from, to] = [number(scalar, true), Number::Int].map(|number| SourceType::Numbers(number, count));
            body.call("ilogb", vec![from], to, &operand)
        }
        _ if (StdOp::vloadn as u32..=StdOp::vstorea_halfn_r as u32).contains(&opcode) => transfer(body, inst, op),
        _ => compute(body, inst, op),
    }
    .map(Some)
}

fn compute(body: &mut Body, inst: &Instruction, op: StdOp) -> Result<Values> {
    let (spelling, (scalar, count)) = (format!("{op:?}"), body.symbols.types.numbers(inst.ty)?);
    let Some((is_real, operands)) = signature(op) else { refuse!("`{spelling}` is not supported") };
    let fits = scalar != Scalar::Bool && is_real.is_none_or(|is_real| is_real == scalar.is_float());
    let has_length = match op {
        StdOp::cross => matches!(count, 3 | 4),
        StdOp::normalize | StdOp::fast_normalize => count <= 4,
        StdOp::length | StdOp::fast_length | StdOp::distance | StdOp::fast_distance => {
            count == 1 && body.numbers_of(inst.at(2)?)?.1 <= 4
        }
        StdOp::s_mul24 | StdOp::u_mul24 | StdOp::s_mad24 | StdOp::u_mad24 => scalar == Scalar::I32,
        _ => true,
    };
    require!(fits && has_length, "`{spelling}` cannot give this type");

    let (is_signed, name) = (spelling.starts_with("s_"), spelling.trim_start_matches("s_").trim_start_matches("u_"));
    let name = match name {
        "fmax_common" => "max",
        "fmin_common" => "min",
        "fclamp" => "clamp",
        _ if scalar == Scalar::F32 => name,
        _ => name.trim_start_matches("native_").trim_start_matches("half_").trim_start_matches("fast_"),
    };
    let (mut params, mut args) = (Vec::new(), Values::new());
    for (index, &operand) in (2..).zip(operands) {
        params.push(describe(body, inst, operand, is_signed, inst.at(index)?)?);
        args.extend(body.get(inst.at(index)?)?);
    }
    let result = SourceType::Numbers(number(scalar, is_signed && !name.starts_with("abs")), count);
    body.call(name, params, result, &args)
}

fn describe(body: &Body, inst: &Instruction, operand: Operand, is_signed: bool, id: Id) -> Result<SourceType> {
    let (scalar, count) = body.symbols.types.numbers(inst.ty)?;
    let numbers = |scalar, is_signed| SourceType::Numbers(number(scalar, is_signed), count);
    Ok(match operand {
        Same => numbers(scalar, is_signed),
        Ints => numbers(Scalar::I32, true),
        Bits => numbers(scalar.as_int(), false),
        Half(has_sign) => match Scalar::int_with_bytes(scalar.bytes() / 2) {
            Some(half) => numbers(half, has_sign && is_signed),
            None => refuse!("`upsample` cannot give bytes"),
        },
        Source => SourceType::Numbers(number(scalar, false), body.numbers_of(inst.at(2)?)?.1),
        To(&pointee) => {
            let (space, _) = body.symbols.types.pointer(body.type_of(id)?)?;
            SourceType::Pointer(space, describe(body, inst, pointee, is_signed, id)?.into())
        }
    })
}

/// The loads and stores of vectors and of halves.
fn transfer(body: &mut Body, inst: &Instruction, op: StdOp) -> Result<Values> {
    let spelling = format!("{op:?}");
    let (is_store, is_of_halves) = (spelling.starts_with("vstore"), spelling.contains("half"));
    let (moved, place) = if is_store { (body.type_of(inst.at(2)?)?, 3) } else { (inst.ty, 2) };
    let ((scalar, count), (space, _)) =
        (body.symbols.types.numbers(moved)?, body.symbols.types.pointer(body.type_of(inst.at(place + 1)?)?)?);
    let fits =
        if is_of_halves { matches!(scalar, Scalar::F32 | Scalar::F64) } else { count > 1 && scalar != Scalar::Bool };
    require!(fits, "`{spelling}` cannot move this type");
    let rounding = if spelling.ends_with("_r") { rounding_suffix(inst.at(5)?)? } else { "" };
    let stem = spelling.trim_end_matches("_r").trim_end_matches('n');
    let name = if count == 1 { format!("{stem}{rounding}") } else { format!("{stem}{count}{rounding}") };

    let element = SourceType::Numbers(if is_of_halves { Number::Half } else { number(scalar, false) }, 1);
    let (mut params, mut args) = (vec![SIZE, SourceType::Pointer(space, element.into())], Values::new());
    let mut result = SourceType::Numbers(number(scalar, false), count);
    if is_store {
        params.insert(0, std::mem::replace(&mut result, SourceType::Void));
        args = body.get(inst.at(2)?)?;
    }
    args.extend([body.integer(inst.at(place)?, Scalar::I64, false)?, body.scalar(inst.at(place + 1)?)?]);
    body.call(&name, params, result, &args)
}

fn print(body: &mut Body, operands: &[Id]) -> Result<Values> {
    let (mut params, mut args) = (Vec::new(), Values::new());
    for &id in operands {
        let values = body.get(id)?;
        match body.symbols.types.get(body.type_of(id)?)?.kind {
            Kind::Pointer(space, _) => {
                let space = if params.is_empty() { Space::Constant } else { space };
                params.push(SourceType::Pointer(space, SourceType::Numbers(Number::Char, 1).into()));
            }
            // As C promotes them.
            Kind::Numbers(Scalar::Bool | Scalar::I8 | Scalar::I16, 1) => {
                params.push(INT);
                args.push(body.code.cast(CastOp::Zext, values[0], Scalar::I32));
                continue;
            }
            Kind::Numbers(scalar, count) if scalar != Scalar::Bool => {
                params.push(SourceType::Numbers(number(scalar, true), count))
            }
            _ => refuse!("`printf` cannot print %{id}"),
        }
        args.extend(values);
    }
    require!(matches!(params.first(), Some(SourceType::Pointer(..))), "`printf` has no format");
    body.call("printf", params, INT, &args)
}
