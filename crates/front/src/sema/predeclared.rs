//! The type names and enumerators that every program starts with. A program's own declaration hides them.

use crate::builtins::{Needs, type_needs};
use crate::types::{Access, Opaque, Scalar, Type, TypeKind, Types};
use crate::{Extension, Feature, Need, Version};

#[derive(Clone, Copy, Debug)]
pub struct Predeclared {
    pub ty: Type,
    pub is_device_sized: bool,
    /// Besides what the type itself needs.
    need: Option<Need>,
}

const V2_0: Need = Need::Version(Version::V2_0);

impl Predeclared {
    /// What spelling the name needs. An image's needs wait for its access, and `half` may still be pointed at.
    pub fn needs(self, types: &Types) -> Needs {
        let is_judged_later = self.ty == Type::HALF || matches!(types.kind(self.ty), TypeKind::Image(..));
        let mut needs = if is_judged_later { Needs::new() } else { type_needs(self.ty, types) };
        needs.extend(self.need);
        needs
    }
}

pub fn named(name: &str, types: &mut Types) -> Option<Predeclared> {
    let device_sized = |name| match name {
        "size_t" | "uintptr_t" => Some(types.size_type()),
        "ptrdiff_t" | "intptr_t" => Some(types.difference_type()),
        _ => None,
    };
    let is_device_sized = device_sized(name).is_some();
    let (kind, need) = match name {
        "cl_mem_fence_flags" => (TypeKind::Scalar(Scalar::UInt), None),
        "memory_order" | "memory_scope" => (TypeKind::Scalar(Scalar::UInt), Some(V2_0)),
        "kernel_enqueue_flags_t" | "clk_profiling_info" => {
            (TypeKind::Scalar(Scalar::Int), Some(Feature::DeviceEnqueue.into()))
        }
        _ if let Some(scalar) = device_sized(name) => (TypeKind::Scalar(scalar), None),
        _ if let Ok(opaque) = name.parse() => (TypeKind::Opaque(opaque), opaque_need(opaque)),
        _ if let Ok(image) = name.parse() => (TypeKind::Image(image, Access::ReadOnly), None),
        _ if let Some(held) = name.strip_prefix("atomic_") => {
            let scalar = held.parse().ok().or_else(|| device_sized(held));
            (TypeKind::Atomic(scalar.filter(|&scalar| scalar >= Scalar::Int)?), None)
        }
        _ => (arithmetic(name)?, None),
    };
    Some(Predeclared { ty: types.intern(kind), is_device_sized, need })
}

fn arithmetic(name: &str) -> Option<TypeKind> {
    let (stem, lanes) = split_lanes(name)?;
    let scalar = stem.parse().ok().filter(|&scalar| scalar != Scalar::Bool)?;
    Some(lanes.map_or(TypeKind::Scalar(scalar), |lanes| TypeKind::Vector(scalar, lanes)))
}

/// Fails if the name ends in a number that is no vector's length.
fn split_lanes(name: &str) -> Option<(&str, Option<u8>)> {
    let stem = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
    match &name[stem.len()..] {
        "" => Some((stem, None)),
        lanes @ ("2" | "3" | "4" | "8" | "16") => Some((stem, lanes.parse().ok())),
        _ => None,
    }
}

fn opaque_need(opaque: Opaque) -> Option<Need> {
    match opaque {
        Opaque::Event => None,
        Opaque::Sampler => Some(Feature::Images.into()),
        Opaque::Queue | Opaque::ClkEvent | Opaque::NdRange => Some(Feature::DeviceEnqueue.into()),
        Opaque::ReserveId => Some(Feature::Pipes.into()),
        Opaque::AtomicFlag => Some(V2_0),
    }
}

/// Whether the specification sets the name aside, for a qualifier or for a type that does not exist.
pub fn is_reserved(name: &str) -> bool {
    match split_lanes(name) {
        Some(("bool" | "quad" | "ulonglong", _)) => true,
        Some((stem, Some(_))) => {
            let rows = stem.strip_suffix('x').and_then(split_lanes);
            matches!(rows, Some(("float" | "double", Some(_))))
        }
        _ => {
            matches!(name, "global" | "local" | "constant" | "private" | "generic" | "kernel" | "pipe" | "uniform")
                || name.parse::<Access>().is_ok()
        }
    }
}

/// The value of a `memory_order` or a `memory_scope`, and what it needs.
pub fn enumerator(name: &str) -> Option<(u64, [Need; 2])> {
    // Fences take the acquire and release orders on every device, so naming one needs no feature.
    let (value, need) = match name {
        "memory_order_relaxed" | "memory_scope_work_item" => (0, V2_0),
        "memory_order_acquire" => (2, V2_0),
        "memory_order_release" => (3, V2_0),
        "memory_order_acq_rel" => (4, V2_0),
        "memory_order_seq_cst" => (5, Feature::AtomicOrderSeqCst.into()),
        "memory_scope_work_group" => (1, V2_0),
        "memory_scope_device" => (2, Feature::AtomicScopeDevice.into()),
        "memory_scope_all_svm_devices" => (3, Feature::AtomicScopeAllDevices.into()),
        "memory_scope_all_devices" => return Some((3, [Version::V3_0.into(), Feature::AtomicScopeAllDevices.into()])),
        "memory_scope_sub_group" => (4, Extension::Subgroups.into()),
        _ => return None,
    };
    Some((value, [V2_0, need]))
}
