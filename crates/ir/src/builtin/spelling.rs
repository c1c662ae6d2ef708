//! Reads a built-in's name in OpenCL C. Front ends call this once, and passes see only the variant.

use super::{AtomicForm, Builtin, Packing, Rounding};
use crate::{Extent, Team};

impl Builtin {
    pub fn named(name: &str) -> Builtin {
        name.parse().ok().or_else(|| atomic(name)).or_else(|| fold(name)).unwrap_or_else(|| by_affix(name))
    }
}

fn atomic(name: &str) -> Option<Builtin> {
    let stem = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
    let is_c11 =
        ["init", "load", "store", "exchange", "fetch", "compare", "flag"].iter().any(|it| stem.starts_with(it));
    let (stem, form) = match stem.strip_suffix("_explicit") {
        Some(stem) => (stem, AtomicForm::Explicit),
        None => (stem, if is_c11 { AtomicForm::Implicit } else { AtomicForm::Legacy }),
    };
    Some(Builtin::Atomic(stem.trim_start_matches("fetch_").parse().ok()?, form))
}

fn team(name: &str) -> Option<(Team, &str)> {
    let teams = [("work_group_", Team::WorkGroup), ("sub_group_", Team::SubGroup)];
    teams.into_iter().find_map(|(prefix, team)| Some((team, name.strip_prefix(prefix)?)))
}

fn fold(name: &str) -> Option<Builtin> {
    let (team, stem) = team(name)?;
    let (extent, combiner) = match stem.rsplit_once('_')? {
        ("reduce", combiner) => (Extent::All, combiner),
        ("scan_exclusive", combiner) => (Extent::Before, combiner),
        ("scan_inclusive", combiner) => (Extent::Through, combiner),
        _ => return None,
    };
    Some(Builtin::Fold(team, extent, combiner.parse().ok()?))
}

fn by_affix(name: &str) -> Builtin {
    let rounding: Option<Rounding> = name.rsplit('_').next().and_then(|suffix| suffix.parse().ok());
    let packing = match name {
        _ if name.contains("a_half") => Packing::AlignedHalves,
        _ if name.contains("_half") => Packing::Halves,
        _ => Packing::Plain,
    };
    match name {
        _ if name.starts_with("convert_") => Builtin::Convert(name.contains("_sat"), rounding),
        _ if name.starts_with("vload") => Builtin::Vload(packing),
        _ if name.starts_with("vstore") => Builtin::Vstore(packing, rounding),
        _ if name.starts_with("read_image") => Builtin::ReadImage,
        _ if name.starts_with("write_image") => Builtin::WriteImage,
        _ if let Some((_, signs)) = name.split_once("4x8packed_") => {
            Builtin::PackedDot([0, 1].map(|index| signs.as_bytes().get(index) == Some(&b's')))
        }
        _ if name.starts_with("get_") => Builtin::OtherQuery,
        _ if name.starts_with("async_work_group") => Builtin::OtherCopy,
        _ if name.contains("pipe") => Builtin::OtherOfPipe,
        _ => team(name.trim_start_matches("intel_")).map_or(Builtin::Other, |(team, _)| Builtin::OtherCollective(team)),
    }
}
