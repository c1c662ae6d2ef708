//! A program as a driver has read it, which our own front end can then read alike.

use clarify_api::on_large_stack;
use clarify_front::tree::ExprKind;
use clarify_front::{Options, Profile, compile};
use clarify_ir::Module;
use clarify_report::{Checks, journal};

use crate::Unit;

/// Each unit with the profile that has the driver's macros for it.
#[derive(Clone, Default)]
pub struct Recipe(pub Vec<(Unit, Profile)>);

pub struct Lowered {
    pub module: Module,
    /// The source leaves a compiler free to fuse products and sums.
    pub contracts: bool,
}

impl Recipe {
    /// A failure completes the sentence "the kernel ...".
    pub fn lower(&self, checks: Checks) -> Result<Lowered, String> {
        let link = || {
            let lower = |(unit, profile): &(Unit, Profile)| lower(unit.clone(), profile, checks, self.0.len() == 1);
            let parts = self.0.iter().map(lower).collect::<Result<Vec<_>, _>>()?;
            let contracts = parts.iter().all(|part| part.contracts);
            let module = clarify_ir::link(parts.into_iter().map(|part| part.module).collect());
            Ok(Lowered { module: module.map_err(|error| format!("does not link: {error}"))?, contracts })
        };
        on_large_stack(link).unwrap_or_else(|_| Err("made Clarify fail".into()))
    }
}

fn lower(mut unit: Unit, profile: &Profile, checks: Checks, is_whole: bool) -> Result<Lowered, String> {
    if profile.limits.address_bits != 64 {
        return Err("runs on a device with 32-bit addresses".into());
    }
    if let Some(module) = unit.lower_spirv(is_whole) {
        let module = module.map_err(|error| format!("has SPIR-V that Clarify cannot read ({error})"))?;
        return Ok(Lowered { module, contracts: false });
    }
    let (options, foreign) =
        Options::parse_known(&unit.options).map_err(|error| format!("has options that we cannot read: {error}"))?;
    if let Some(word) = foreign.iter().find(|word| !word.starts_with("-cl-")) {
        return Err(format!("was built with the option `{word}`, which Clarify does not know"));
    }
    let (source, mut files) = unit.open();
    let compiled = compile(&journal::name_source(source), source, &options, profile, &mut files);
    if let Some(error) = compiled.diagnostics.iter().find(|diagnostic| diagnostic.stops_build) {
        let line = compiled.sources.locate(error.span).line;
        return Err(format!("has source that Clarify cannot compile (line {line}: {})", error.message));
    }
    let contracts =
        !compiled.tree.exprs.values().any(|expr| matches!(expr.kind, ExprKind::Binary { contract: false, .. }));
    let lower = if is_whole { clarify_lower::lower_kernels } else { clarify_lower::lower };
    Ok(Lowered { module: lower(&compiled, checks), contracts })
}
