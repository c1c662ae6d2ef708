//! The values of constants, once they are specialised.

use std::collections::BTreeMap;
use std::rc::Rc;

use clarify_ir::Type as Scalar;
use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::index::Index;
use crate::stream::{Id, Instruction};
use crate::types::{Kind, Types};

#[derive(Clone, Debug)]
pub enum Constant {
    Bits(u64),
    /// These two are of any type.
    Zero,
    Undefined,
    /// Each part has the type that its place in the whole demands.
    Composite(Rc<[Constant]>),
    /// So many bytes into a variable.
    Address(Id, i64),
}

/// Each with its type. One that cannot be evaluated is refused only where it is used.
#[derive(Default)]
pub struct Constants(FxHashMap<Id, Result<(Id, Constant)>>);

pub fn specialisable(index: &Index) -> BTreeMap<u32, usize> {
    let size = |inst: &Instruction| match inst.op {
        Op::SpecConstantTrue | Op::SpecConstantFalse => Some(1),
        Op::SpecConstant => Some(index.definition(inst.ty).ok()?.at(0).ok()? as usize / 8),
        _ => None,
    };
    index
        .preamble
        .iter()
        .filter_map(|inst| size(inst).and_then(|size| Some((index.decorated_with(inst.id, Decoration::SpecId)?, size))))
        .collect()
}

impl Constants {
    /// Takes any instruction outside a function. `given` is what the program has set for it.
    pub fn declare(&mut self, types: &Types, inst: &Instruction, given: Option<&[u8]>) {
        let given = given.map(|bytes| bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        let written = || inst.operands.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
        let constant = match inst.op {
            Op::ConstantTrue | Op::SpecConstantTrue => Ok(Constant::Bits(given.map_or(1, |bits| bits.min(1)))),
            Op::ConstantFalse | Op::SpecConstantFalse => Ok(Constant::Bits(given.map_or(0, |bits| bits.min(1)))),
            Op::Constant | Op::SpecConstant => {
                types.numbers(inst.ty).map(|(scalar, _)| Constant::Bits(given.unwrap_or_else(written) & scalar.ones()))
            }
            Op::ConstantNull => Ok(Constant::Zero),
            Op::Undef => Ok(Constant::Undefined),
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(types, inst),
            // The flags of OpenCL C have the addressing above the lowest bit, and 0x10 or 0x20 for the filter.
            Op::ConstantSampler => inst.first().map(|[addressing, normalized, filter]| {
                Constant::Bits((addressing << 1 | normalized & 1 | 0x10 << (filter & 1)).into())
            }),
            Op::Variable => Ok(Constant::Address(inst.id, 0)),
            Op::SpecConstantOp => self.fold(types, inst),
            _ => return,
        };
        self.0.insert(inst.id, constant.map(|constant| (inst.ty, constant)).map_err(|error| error.at(inst)));
    }

    pub fn get(&self, id: Id) -> Result<(Id, &Constant)> {
        let known = self.0.get(&id).ok_or_else(|| problem!("%{id} is no value that is defined at this point"))?;
        known.as_ref().map(|(ty, constant)| (*ty, constant)).map_err(Clone::clone)
    }

    pub fn bits(&self, id: Id) -> Result<u64> {
        match self.get(id)?.1 {
            Constant::Bits(bits) => Ok(*bits),
            Constant::Zero | Constant::Undefined => Ok(0),
            _ => refuse!("%{id} is not a constant number"),
        }
    }

    fn signed(&self, types: &Types, id: Id) -> Result<i64> {
        Ok(types.numbers(self.get(id)?.0)?.0.signed(self.bits(id)?))
    }

    fn composite(&self, types: &Types, inst: &Instruction) -> Result<Constant> {
        let count = match types.get(inst.ty)?.kind {
            Kind::Numbers(_, count) => count.into(),
            Kind::Array(_, count) => count,
            Kind::Struct(ref members) => members.len() as u64,
            _ => 0,
        };
        require!(inst.operands.len() as u64 == count, "it has {} parts, and its type {count}", inst.operands.len());
        let part = |&id: &Id| {
            let (ty, part) = self.get(id)?;
            let is_inside =
                !matches!(part, Constant::Composite(_)) || types.get(ty)?.depth() < types.get(inst.ty)?.depth();
            require!(is_inside, "%{id} cannot be a part of it");
            Ok(part.clone())
        };
        inst.operands.iter().map(part).collect::<Result<_>>().map(Constant::Composite)
    }

    fn fold(&self, types: &Types, inst: &Instruction) -> Result<Constant> {
        let [op, first] = inst.first()?;
        let (op, (ty, constant)) = (Op::from_u32(op).unwrap_or(Op::Nop), self.get(first)?);
        match (op, constant) {
            (Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::ConvertPtrToU | Op::ConvertUToPtr, _)
            | (Op::Bitcast, Constant::Bits(_) | Constant::Zero | Constant::Address(..)) => Ok(constant.clone()),
            (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain, _) => {
                let has_element = matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
                let bytes = self.displacement(types, types.pointer(ty)?.1, inst.after(2), has_element)?;
                Ok(match *constant {
                    Constant::Address(variable, offset) => {
                        Constant::Address(variable, offset.wrapping_add(bytes as i64))
                    }
                    _ => Constant::Bits(self.bits(first)?.wrapping_add(bytes)),
                })
            }
            (Op::CompositeExtract, _) => inst.after(2).iter().try_fold(constant.clone(), |whole, &index| match whole {
                Constant::Composite(parts) => {
                    parts.get(index as usize).cloned().ok_or_else(|| problem!("there is no part {index}"))
                }
                uniform => Ok(uniform),
            }),
            (Op::Select, _) => Ok(self.get(inst.at(if self.bits(first)? != 0 { 2 } else { 3 })?)?.1.clone()),
            _ => {
                let (second, (result, _)) = (inst.at(2).unwrap_or(first), types.numbers(inst.ty)?);
                let bits = arithmetic(op, types.numbers(ty)?.0, self.bits(first)?, self.bits(second)?);
                bits.map(|bits| Constant::Bits(bits & result.ones()))
                    .ok_or_else(|| problem!("Op{op:?} is not supported in a constant"))
            }
        }
    }

    fn displacement(&self, types: &Types, mut pointee: Id, indices: &[Id], has_element: bool) -> Result<u64> {
        let mut bytes = 0u64;
        for (position, &id) in indices.iter().enumerate() {
            let (index, more);
            index = self.signed(types, id)? as u64;
            (pointee, more) = match has_element && position == 0 {
                true => (pointee, index.wrapping_mul(types.get(pointee)?.size)),
                false => types.part(pointee, index).map(|(part, offset, _)| (part, offset))?,
            };
            bytes = bytes.wrapping_add(more);
        }
        Ok(bytes)
    }
}

fn arithmetic(op: Op, ty: Scalar, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (ty.signed(a), ty.signed(b));
    Some(match op {
        Op::UConvert => a,
        Op::SConvert => x as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => x.checked_div(y)? as u64,
        Op::SRem => x.checked_rem(y)? as u64,
        Op::SMod => x.checked_rem(y).map(|rest| if rest != 0 && rest ^ y < 0 { rest + y } else { rest })? as u64,
        Op::ShiftLeftLogical => a.wrapping_shl(b as u32),
        Op::ShiftRightLogical => a.wrapping_shr(b as u32),
        Op::ShiftRightArithmetic => x.wrapping_shr(b as u32) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => return None,
    })
}
