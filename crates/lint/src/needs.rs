//! What a source asks of any device.
//!
//! That is what it uses on every profile that builds it. Where it tests the macro of something that it uses, a build
//! without that thing shows whether it has another way.

use std::collections::BTreeSet;

use clarify_front::tree::{CastKind, Expr, ExprKind, Storage, Tree};
use clarify_front::types::AddressSpace;
use clarify_front::{Extension, Feature, History, Need, Profile, State, TextKind, Unit, Version};
use memchr::memmem;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needs {
    /// The least version of OpenCL C.
    pub version: Version,
    pub features: BTreeSet<Feature>,
    /// Those that are not a required part of that version.
    pub extensions: BTreeSet<Extension>,
    /// Those of a SPIR-V module, which has none of the above.
    pub of_module: Option<Vec<String>>,
}

impl Default for Needs {
    fn default() -> Self {
        Self { version: Version::V1_0, features: BTreeSet::new(), extensions: BTreeSet::new(), of_module: None }
    }
}

#[derive(Default)]
pub struct Survey {
    /// What all profiles that build the source use.
    common: Option<BTreeSet<Need>>,
    /// What any of the others uses.
    wanted: BTreeSet<Need>,
    /// The first profile that builds it, less each thing that the source tests for.
    probes: Vec<(Need, Profile)>,
}

impl Survey {
    pub fn add(&mut self, unit: &Unit, profile: &Profile) {
        let used: BTreeSet<_> = unit.needs.iter().copied().chain(implicit_needs(&unit.tree)).collect();
        if unit.has_errors() {
            self.wanted.extend(used);
        } else if let Some(common) = &mut self.common {
            common.retain(|need| used.contains(need));
        } else {
            let tested = used.iter().filter(|&&need| is_optional(need, profile) && is_tested(need, unit));
            self.probes = tested.map(|&need| (need, without(need, profile))).collect();
            self.common = Some(used);
        }
    }

    pub fn finish(mut self, mut compile: impl FnMut(&Profile) -> Unit) -> Needs {
        for (need, profile) in std::mem::take(&mut self.probes) {
            if self.common.as_ref().is_some_and(|common| common.contains(&need)) {
                self.add(&compile(&profile), &profile);
            }
        }
        Needs::of(self.common.unwrap_or(self.wanted))
    }
}

impl Needs {
    fn of(all: BTreeSet<Need>) -> Self {
        let version = all.iter().map(|&need| first_version(need)).max().unwrap_or(Version::V1_0);
        let mut needs = Self { version, ..Self::default() };
        for need in all {
            match need {
                // Every full-profile device has 64-bit integers.
                Need::Version(_) | Need::Feature(Feature::Int64) => {}
                Need::Feature(feature) => _ = needs.features.insert(feature),
                Need::Extension(extension) if extension.state(version) == State::Core => {}
                Need::Extension(extension) => match extension.feature() {
                    Some(feature) => _ = needs.features.insert(feature),
                    None => _ = needs.extensions.insert(extension),
                },
            }
        }
        needs
    }
}

/// What no word of the source asks for.
fn implicit_needs(tree: &Tree) -> impl Iterator<Item = Need> {
    let mut variables = tree.variables.values();
    let has_globals =
        variables.any(|it| matches!(it.storage, Storage::Static { .. }) && it.quals.space == AddressSpace::Global);
    let is_shared = |ty| {
        tree.types.pointee(ty).is_some_and(|it| matches!(it.quals.space, AddressSpace::Global | AddressSpace::Local))
    };
    let mixes_spaces = |expr: &Expr| matches!(expr.kind, ExprKind::Cast(CastKind::AddressSpace, from) if is_shared(tree[from].ty) || is_shared(expr.ty));
    let has_generic = tree.exprs.values().any(mixes_spaces);
    let features = [
        has_globals.then_some(Feature::ProgramScopeGlobalVariables),
        has_generic.then_some(Feature::GenericAddressSpace),
    ];
    features.into_iter().flatten().map(Need::from)
}

/// A need under both its names.
fn names(need: Need) -> (Option<Feature>, Option<Extension>) {
    match need {
        Need::Version(_) => (None, None),
        Need::Feature(feature) if let History::Promoted(extension) = feature.history() => {
            (Some(feature), Some(extension))
        }
        Need::Feature(feature) => (Some(feature), None),
        Need::Extension(extension) => (extension.feature(), Some(extension)),
    }
}

fn is_optional(need: Need, profile: &Profile) -> bool {
    match names(need) {
        (_, Some(extension)) => extension.state(profile.version) != State::Core,
        (feature, None) => feature.is_some_and(|feature| feature != Feature::Int64),
    }
}

fn is_tested(need: Need, unit: &Unit) -> bool {
    let (feature, extension) = names(need);
    let images = (feature == Some(Feature::Images)).then_some("__IMAGE_SUPPORT__");
    let files = || unit.sources.files().iter().filter(|file| file.origin != TextKind::Generated);
    let mut macros = [feature.map(Feature::name), extension.map(Extension::name), images].into_iter().flatten();
    macros.any(|name| files().any(|file| memmem::find(&file.bytes, name.as_bytes()).is_some()))
}

fn without(need: Need, profile: &Profile) -> Profile {
    let ((feature, extension), mut profile) = (names(need), profile.clone());
    profile.features.retain(|it| feature.is_none_or(|gone| *it != gone && !it.prerequisites().contains(&gone)));
    profile.extensions.retain(|name| extension.is_none_or(|gone| name != gone.name()));
    profile
}

/// The first version of the language in which a device can have it.
fn first_version(need: Need) -> Version {
    match need {
        Need::Version(version) => version,
        Need::Feature(feature) => match feature.history() {
            History::AlwaysOptional => Version::V1_0,
            History::RequiredIn2 => Version::V2_0,
            History::Promoted(extension) | History::PartOf(extension) => first_version(extension.into()),
        },
        Need::Extension(extension) => {
            let mut versions = Version::LANGUAGES.into_iter();
            versions.find(|&version| extension.state(version) != State::Unavailable).unwrap_or(Version::V1_0)
        }
    }
}
