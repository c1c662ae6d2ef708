//! What a source asks of any device.

use std::collections::BTreeSet;

use clarify_front::{Extension, Feature, History, Need, State, Unit, Version};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needs {
    /// The least version of OpenCL C.
    pub version: Version,
    pub features: BTreeSet<Feature>,
    /// Those that are not a required part of that version.
    pub extensions: BTreeSet<Extension>,
}

impl Default for Needs {
    fn default() -> Self {
        Self { version: Version::V1_0, features: BTreeSet::new(), extensions: BTreeSet::new() }
    }
}

/// What the source needs on every profile so far: what it uses on only some, it can do without.
#[derive(Default)]
pub struct Survey(Option<BTreeSet<Need>>);

impl Survey {
    pub fn add(&mut self, unit: &Unit) {
        // Without the language that `-cl-std` names, a device has not read the source.
        if !unit.sources.files().is_empty() {
            self.0.get_or_insert_with(|| unit.needs.clone()).retain(|need| unit.needs.contains(need));
        }
    }

    pub fn finish(self) -> Needs {
        let all = self.0.unwrap_or_default();
        let version = all.iter().map(|&need| first_version(need)).max().unwrap_or(Version::V1_0);
        let mut needs = Needs { version, ..Needs::default() };
        for need in all {
            match need {
                // Every full-profile device has 64-bit integers.
                Need::Version(_) | Need::Feature(Feature::Int64) => {}
                Need::Feature(feature) => _ = needs.features.insert(feature),
                Need::Extension(extension) if extension.state(version) == State::Core => {}
                Need::Extension(extension) => _ = needs.extensions.insert(extension),
            }
        }
        needs
    }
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
