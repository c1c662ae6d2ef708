//! Arithmetic, comparisons and conversions.

use clarify_ir::{BinaryOp, CastOp, CompareOp, Number, SourceType, Type as Scalar, UnaryOp, Value, Values};
use rspirv::spirv::{Decoration, Op};
use smallvec::smallvec;

use super::Body;
use super::queries::UINT;
use crate::error::Result;
use crate::stream::{Id, Instruction};
use crate::types::number;

pub fn lower(body: &mut Body, inst: &Instruction) -> Result<Option<Values>> {
    if let Some(op) = binary(inst.op) {
        // The count of a shift may have another width.
        let apply = |body: &mut Body, [a, b]: [Value; 2]| {
            let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::ShrS | BinaryOp::ShrU);
            let b = if is_shift { body.code.resize(b, body.code.function.ty(a), false) } else { b };
            Ok(body.code.binary(op, a, b))
        };
        return body.zip(inst.first()?, apply).map(Some);
    } else if let Some((op, is_swapped, is_negated)) = comparison(inst.op) {
        let apply = |body: &mut Body, [a, b]: [Value; 2]| {
            let holds = if is_swapped { body.code.compare(op, b, a) } else { body.code.compare(op, a, b) };
            Ok(if is_negated { body.code.not(holds) } else { holds })
        };
        return body.zip(inst.first()?, apply).map(Some);
    }
    let unary = |body: &mut Body, op| body.zip(inst.first()?, |body, [a]| Ok(body.code.unary(op, a)));
    Ok(Some(match inst.op {
        Op::FNegate => unary(body, UnaryOp::Fneg)?,
        Op::BitReverse => unary(body, UnaryOp::BitReverse)?,
        Op::BitCount => {
            let (to, _) = body.symbols.types.numbers(inst.ty)?;
            unary(body, UnaryOp::Popcount)?.into_iter().map(|count| body.code.resize(count, to, false)).collect()
        }
        Op::Not | Op::LogicalNot => body.zip(inst.first()?, |body, [a]| Ok(body.code.not(a)))?,
        Op::SNegate => body.zip(inst.first()?, |body, [a]| {
            let zero = body.code.constant(body.code.function.ty(a), 0);
            Ok(body.code.binary(BinaryOp::Sub, zero, a))
        })?,
        Op::LogicalEqual => body.zip(inst.first()?, |body, [a, b]| {
            let differs = body.code.binary(BinaryOp::Xor, a, b);
            Ok(body.code.not(differs))
        })?,
        Op::FOrdNotEqual | Op::LessOrGreater | Op::FUnordEqual => body.zip(inst.first()?, |body, [a, b]| {
            let (is_less, is_greater) =
                (body.code.compare(CompareOp::Flt, a, b), body.code.compare(CompareOp::Flt, b, a));
            let differs = body.code.binary(BinaryOp::Or, is_less, is_greater);
            Ok(if inst.op == Op::FUnordEqual { body.code.not(differs) } else { differs })
        })?,
        Op::IsNan => classify(body, inst, "isnan")?,
        Op::IsInf => classify(body, inst, "isinf")?,
        Op::IsFinite => classify(body, inst, "isfinite")?,
        Op::IsNormal => classify(body, inst, "isnormal")?,
        Op::SignBitSet => classify(body, inst, "signbit")?,
        Op::Any | Op::All => {
            let op = if inst.op == Op::Any { BinaryOp::Or } else { BinaryOp::And };
            body.get(inst.at(0)?)?.into_iter().reduce(|a, b| body.code.binary(op, a, b)).into_iter().collect()
        }
        Op::VectorTimesScalar => {
            let factor = body.scalar(inst.at(1)?)?;
            body.zip([inst.at(0)?], |body, [a]| Ok(body.code.binary(BinaryOp::Fmul, a, factor)))?
        }
        Op::Dot => {
            let products = body.zip(inst.first()?, |body, [a, b]| Ok(body.code.binary(BinaryOp::Fmul, a, b)))?;
            products.into_iter().reduce(|a, b| body.code.binary(BinaryOp::Fadd, a, b)).into_iter().collect()
        }
        Op::FRem | Op::FMod | Op::SMod => body.zip(inst.first()?, |body, [a, b]| remainder(body, inst.op, a, b))?,
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => with_high_part(body, inst)?,
        Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => bit_field(body, inst)?,
        Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => integer_dot(body, inst)?,
        Op::Bitcast => body.get(inst.at(0)?).and_then(|values| reinterpret(body, &values, inst.ty))?,
        Op::UConvert | Op::ConvertFToU | Op::ConvertUToF | Op::FConvert => convert(body, inst, [false; 2])?,
        Op::SConvert | Op::ConvertFToS | Op::ConvertSToF => convert(body, inst, [true; 2])?,
        Op::SatConvertSToU => convert(body, inst, [true, false])?,
        Op::SatConvertUToS => convert(body, inst, [false, true])?,
        _ => return Ok(None),
    }))
}

fn binary(op: Op) -> Option<BinaryOp> {
    Some(match op {
        Op::IAdd => BinaryOp::Add,
        Op::ISub => BinaryOp::Sub,
        Op::IMul => BinaryOp::Mul,
        Op::UDiv => BinaryOp::DivU,
        Op::SDiv => BinaryOp::DivS,
        Op::UMod => BinaryOp::RemU,
        Op::SRem => BinaryOp::RemS,
        Op::FAdd => BinaryOp::Fadd,
        Op::FSub => BinaryOp::Fsub,
        Op::FMul => BinaryOp::Fmul,
        Op::FDiv => BinaryOp::Fdiv,
        Op::BitwiseAnd | Op::LogicalAnd => BinaryOp::And,
        Op::BitwiseOr | Op::LogicalOr => BinaryOp::Or,
        Op::BitwiseXor | Op::LogicalNotEqual => BinaryOp::Xor,
        Op::ShiftLeftLogical => BinaryOp::Shl,
        Op::ShiftRightLogical => BinaryOp::ShrU,
        Op::ShiftRightArithmetic => BinaryOp::ShrS,
        _ => return None,
    })
}

/// With whether the operands change places, and whether the result is negated.
fn comparison(op: Op) -> Option<(CompareOp, bool, bool)> {
    Some(match op {
        Op::IEqual | Op::PtrEqual => (CompareOp::Eq, false, false),
        Op::INotEqual | Op::PtrNotEqual => (CompareOp::Ne, false, false),
        Op::ULessThan | Op::UGreaterThan => (CompareOp::LtU, op == Op::UGreaterThan, false),
        Op::SLessThan | Op::SGreaterThan => (CompareOp::LtS, op == Op::SGreaterThan, false),
        Op::ULessThanEqual | Op::UGreaterThanEqual => (CompareOp::LeU, op == Op::UGreaterThanEqual, false),
        Op::SLessThanEqual | Op::SGreaterThanEqual => (CompareOp::LeS, op == Op::SGreaterThanEqual, false),
        Op::FOrdEqual => (CompareOp::Feq, false, false),
        Op::FUnordNotEqual => (CompareOp::Fne, false, false),
        Op::FOrdLessThan | Op::FOrdGreaterThan => (CompareOp::Flt, op == Op::FOrdGreaterThan, false),
        Op::FOrdLessThanEqual | Op::FOrdGreaterThanEqual => (CompareOp::Fle, op == Op::FOrdGreaterThanEqual, false),
        Op::FUnordGreaterThanEqual | Op::FUnordLessThanEqual => (CompareOp::Flt, op == Op::FUnordLessThanEqual, true),
        Op::FUnordGreaterThan | Op::FUnordLessThan => (CompareOp::Fle, op == Op::FUnordLessThan, true),
        Op::Unordered | Op::Ordered => (CompareOp::Unordered, false, op == Op::Ordered),
        _ => return None,
    })
}

fn real(body: &Body, value: Value) -> Result<SourceType> {
    let ty = body.code.function.ty(value);
    require!(ty.is_float(), "its operand is not floating-point");
    Ok(SourceType::Numbers(number(ty, true), 1))
}

fn classify(body: &mut Body, inst: &Instruction, name: &str) -> Result<Values> {
    body.zip(inst.first()?, |body, [a]| {
        let holds = body.call(name, vec![real(body, a)?], SourceType::Numbers(Number::Int, 1), &[a])?[0];
        Ok(body.code.compare_const(CompareOp::Ne, holds, 0))
    })
}

/// A modulus has the sign of the divisor, and a remainder that of the dividend.
fn remainder(body: &mut Body, op: Op, a: Value, b: Value) -> Result<Value> {
    let ty = body.code.function.ty(a);
    let (rest, add, less, differs) = match op {
        Op::SMod => (body.code.binary(BinaryOp::RemS, a, b), BinaryOp::Add, CompareOp::LtS, CompareOp::Ne),
        _ => (
            body.call("fmod", vec![real(body, a)?; 2], real(body, a)?, &[a, b])?[0],
            BinaryOp::Fadd,
            CompareOp::Flt,
            CompareOp::Fne,
        ),
    };
    if op == Op::FRem {
        return Ok(rest);
    }
    let [rest_is_negative, divisor_is_negative] = [rest, b].map(|value| body.code.compare_const(less, value, 0));
    let (is_opposite, is_some) = (
        body.code.binary(BinaryOp::Xor, rest_is_negative, divisor_is_negative),
        body.code.compare_const(differs, rest, 0),
    );
    let (is_wrong, moved) = (body.code.binary(BinaryOp::And, is_opposite, is_some), body.code.binary(add, rest, b));
    let modulus = body.code.select(is_wrong, moved, rest);
    Ok(if ty.is_float() { body.code.binary(BinaryOp::CopySign, modulus, b) } else { modulus })
}

fn with_high_part(body: &mut Body, inst: &Instruction) -> Result<Values> {
    let op = match inst.op {
        Op::IAddCarry => BinaryOp::Add,
        Op::ISubBorrow => BinaryOp::Sub,
        _ => BinaryOp::Mul,
    };
    let mut values = body.zip(inst.first()?, |body, [a, b]| Ok(body.code.binary(op, a, b)))?;
    values.extend(body.zip(inst.first()?, |body, [a, b]| {
        let less = match inst.op {
            Op::UMulExtended => return Ok(body.code.binary(BinaryOp::MulHiU, a, b)),
            Op::SMulExtended => return Ok(body.code.binary(BinaryOp::MulHiS, a, b)),
            Op::IAddCarry => body.code.binary(op, a, b),
            _ => a,
        };
        let wraps = body.code.compare(CompareOp::LtU, less, b);
        Ok(body.code.cast(CastOp::Zext, wraps, body.code.function.ty(a)))
    })?);
    Ok(values)
}

fn bit_field(body: &mut Body, inst: &Instruction) -> Result<Values> {
    let (name, count) = match inst.op {
        Op::BitFieldInsert => ("bitfield_insert", 2),
        Op::BitFieldSExtract => ("bitfield_extract_signed", 1),
        _ => ("bitfield_extract_unsigned", 1),
    };
    require!(body.symbols.types.numbers(inst.ty)?.0.is_int(), "its result is not an integer");
    let (ty, mut args) = (body.symbols.types.source(inst.ty, inst.op == Op::BitFieldSExtract)?, Values::new());
    for index in 0..count + 2 {
        args.extend(if index < count {
            body.get(inst.at(index)?)?
        } else {
            smallvec![body.integer(inst.at(index)?, Scalar::I32, false)?]
        });
    }
    body.call(name, [vec![ty.clone(); count], vec![UINT; 2]].concat(), ty, &args)
}

fn integer_dot(body: &mut Body, inst: &Instruction) -> Result<Values> {
    let (ty, _) = body.symbols.types.numbers(inst.ty)?;
    let signs = [!matches!(inst.op, Op::UDot | Op::UDotAccSat), matches!(inst.op, Op::SDot | Op::SDotAccSat)];
    let mut widen = |index: usize| -> Result<Values> {
        let mut components = body.get(inst.at(index)?)?;
        if let [packed] = components[..] {
            components = split(body, packed, Scalar::I8);
        }
        Ok(components.into_iter().map(|component| body.code.resize(component, ty, signs[index])).collect())
    };
    let (a, b) = (widen(0)?, widen(1)?);
    let products: Values = a.into_iter().zip(b).map(|(a, b)| body.code.binary(BinaryOp::Mul, a, b)).collect();
    let mut sum: Values =
        products.into_iter().reduce(|a, b| body.code.binary(BinaryOp::Add, a, b)).into_iter().collect();
    if let ([sum], Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat) = (&mut sum[..], inst.op) {
        let accumulator = body.scalar(inst.at(2)?)?;
        *sum = body.code.binary(if signs[0] { BinaryOp::AddSatS } else { BinaryOp::AddSatU }, *sum, accumulator);
    }
    Ok(sum)
}

/// An integer's narrower parts, from the lowest.
fn split(body: &mut Body, whole: Value, part: Scalar) -> Values {
    let shifts = (0..body.code.function.ty(whole).bits()).step_by(part.bits() as usize);
    let take = |shift: u32| {
        let shifted = body.code.binary_const(BinaryOp::ShrU, whole, shift.into());
        body.code.resize(shifted, part, false)
    };
    shifts.map(take).collect()
}

fn reinterpret(body: &mut Body, values: &[Value], ty: Id) -> Result<Values> {
    let to = body.symbols.types.flatten(ty)?;
    let (Some(&to), Some(from)) = (to.first(), values.first().map(|&value| body.code.function.ty(value))) else {
        refuse!("it casts nothing");
    };
    require!(from != Scalar::Bool && to != Scalar::Bool, "a boolean has no bits");
    if from.bits() == to.bits() {
        return Ok(values.iter().map(|&value| body.code.cast(CastOp::Bitcast, value, to)).collect());
    }
    let bits: Values = values.iter().map(|&value| body.code.cast(CastOp::Bitcast, value, from.as_int())).collect();
    let join = |body: &mut Body, parts: &[Value]| {
        let place = |(&part, index): (&Value, u64)| {
            let wide = body.code.resize(part, to.as_int(), false);
            body.code.binary_const(BinaryOp::Shl, wide, index * u64::from(from.bits()))
        };
        let placed: Values = parts.iter().zip(0..).map(place).collect();
        placed.into_iter().reduce(|a, b| body.code.binary(BinaryOp::Or, a, b))
    };
    let regrouped: Values = match from.bits() > to.bits() {
        true => bits.into_iter().flat_map(|whole| split(body, whole, to.as_int())).collect(),
        false => bits.chunks((to.bits() / from.bits()) as usize).filter_map(|parts| join(body, parts)).collect(),
    };
    Ok(regrouped.into_iter().map(|bits| body.code.cast(CastOp::Bitcast, bits, to)).collect())
}

/// `signs` are those of the operand and of the result.
fn convert(body: &mut Body, inst: &Instruction, signs: [bool; 2]) -> Result<Values> {
    let ((from, _), (to, _), index) =
        (body.numbers_of(inst.at(0)?)?, body.symbols.types.numbers(inst.ty)?, body.symbols.index);
    require!(from != Scalar::Bool && to != Scalar::Bool, "a boolean cannot be converted");
    let saturates =
        to.is_int() && (signs[0] != signs[1] || index.decoration(inst.id, Decoration::SaturatedConversion).is_some());
    let rounding = index.decorated_with(inst.id, Decoration::FPRoundingMode).map(rounding_suffix).transpose()?;
    if saturates || rounding.is_some() {
        let (from, to) = (number(from, signs[0]), number(to, signs[1]));
        let name = format!("convert_{to}{}{}", if saturates { "_sat" } else { "" }, rounding.unwrap_or_default());
        let [from, to] = [from, to].map(|number| SourceType::Numbers(number, 1));
        return body.zip(inst.first()?, |body, [a]| Ok(body.call(&name, vec![from.clone()], to.clone(), &[a])?[0]));
    }
    body.zip(inst.first()?, |body, [a]| {
        let cast = match (from.is_float(), to.is_float(), signs[0]) {
            (false, false, is_signed) => return Ok(body.code.resize(a, to, is_signed)),
            (true, true, _) => CastOp::FloatResize,
            (true, false, true) => CastOp::FloatToSigned,
            (true, false, false) => CastOp::FloatToUnsigned,
            (false, true, true) => CastOp::SignedToFloat,
            (false, true, false) => CastOp::UnsignedToFloat,
        };
        Ok(body.code.cast(cast, a, to))
    })
}

pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| problem!("{mode} is no rounding mode"))
}
