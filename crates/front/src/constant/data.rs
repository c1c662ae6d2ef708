//! Values to bytes and back.

use half::f16;

use super::{Value, wrap};
use crate::tree::{Data, Relocation};
use crate::types::{Scalar, Type, TypeKind, Types};

/// Fails for an address in something narrower than a pointer.
pub fn store(types: &Types, data: &mut Data, offset: u64, ty: Type, value: &Value) -> Option<()> {
    let size = types.size(ty);
    let (start, end) = (offset as usize, (offset + size) as usize);
    if data.bytes.len() > start {
        data.relocations.retain(|old| old.offset + types.pointer_size() <= offset || old.offset >= offset + size);
    }
    data.bytes.resize(data.bytes.len().max(end), 0);
    let bytes = &mut data.bytes[start..end];
    bytes.fill(0);
    let bits = match *value {
        Value::Int(bits) => bits,
        Value::Float(value) if size == 2 => f16::from_f64(value).to_bits().into(),
        Value::Float(value) if size == 4 => (value as f32).to_bits().into(),
        Value::Float(value) => value.to_bits(),
        Value::Address(None, offset) => offset as u64,
        Value::Address(Some(target), addend) => {
            data.relocations.push(Relocation { offset, target, addend });
            return (size == types.pointer_size()).then_some(());
        }
        Value::Vector(ref components) => {
            let (scalar, _) = types.components(ty)?;
            let mut places = (offset..).step_by(scalar.size() as usize).zip(components);
            return places.try_for_each(|(offset, value)| store(types, data, offset, Type::scalar(scalar), value));
        }
        Value::Aggregate(ref inner) => {
            bytes[..inner.bytes.len()].copy_from_slice(&inner.bytes);
            data.relocations
                .extend(inner.relocations.iter().map(|it| Relocation { offset: offset + it.offset, ..*it }));
            return Some(());
        }
    };
    bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte = new);
    Some(())
}

/// Fails for a part of an address.
pub fn load(types: &Types, data: &Data, offset: u64, ty: Type) -> Option<Value> {
    let end = offset + types.size(ty);
    let clamp = |at: u64| data.bytes.len().min(at as usize);
    let bytes = &data.bytes[clamp(offset)..clamp(end)];
    let overlapping = data.relocations.iter().filter(|it| it.offset < end && it.offset + types.pointer_size() > offset);
    let relocations = overlapping.map(|it| Some(Relocation { offset: it.offset.checked_sub(offset)?, ..*it }));
    let relocations: Vec<_> = relocations.collect::<Option<_>>()?;
    let bits = || bytes.iter().rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    Some(match (types.kind(ty), &relocations[..]) {
        (TypeKind::Record(_), _) => Value::Aggregate(Data { bytes: bytes.to_vec(), relocations }),
        (TypeKind::Pointer(_), &[Relocation { offset: 0, target, addend }]) => Value::Address(Some(target), addend),
        (TypeKind::Pointer(_), []) => Value::Address(None, bits() as i64),
        (TypeKind::Scalar(Scalar::Half), []) => Value::Float(f16::from_bits(bits() as u16).to_f64()),
        (TypeKind::Scalar(Scalar::Float), []) => Value::Float(f32::from_bits(bits() as u32).into()),
        (TypeKind::Scalar(Scalar::Double), []) => Value::Float(f64::from_bits(bits())),
        (TypeKind::Scalar(scalar), []) => Value::Int(wrap(bits(), scalar)),
        (TypeKind::Opaque(_), []) => Value::Int(bits()),
        (TypeKind::Vector(scalar, lanes), []) => {
            let component = |lane| load(types, data, offset + u64::from(lane) * scalar.size(), Type::scalar(scalar));
            Value::Vector((0..lanes).map(component).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
