//! The language that one build is in: a device's profile, seen through the build options.
//!
//! The rest of the front end names what a construct [needs](Need) and asks [`Language::require`], which knows which
//! rule a lack falls under and how to mend it.

mod catalogue;
mod clinfo;
mod device;
mod profile;
mod queries;
mod registry;
mod table;
mod version;

use clarify_report::Rule;

pub use catalogue::LoadError;
pub use clinfo::{ClinfoError, read_clinfo};
pub use device::DeviceInfo;
pub use profile::{DeviceType, Limits, Profile, ProfileError, Svm};
pub use queries::Unanswered;
pub use registry::{is_registered_extension, nearest_extension};
pub use table::{Extension, Feature, History, PROMOTED_API_EXTENSIONS, State};
pub use version::{Version, VersionError};

use crate::{Diagnostic, Options, OptionsError, Span};

/// One condition for using a construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    /// This version of OpenCL C or a later one.
    Version(Version),
    Feature(Feature),
    Extension(Extension),
}

/// Whether a [`Need`] is met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    Present,
    /// Present, but portable code enables this extension first.
    NeedsPragma(Extension),
    /// No device has it before this version of the language.
    NeedsVersion(Version),
    MissingFeature(Feature),
    MissingExtension(Extension),
}

/// The extensions that pragmas have enabled at some point of a source. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Enabled([u64; Enabled::WORDS]);

impl Enabled {
    const WORDS: usize = Extension::ALL.len().div_ceil(64);

    /// Applies a [`Pragma::Extension`](crate::Pragma::Extension).
    pub fn set(&mut self, extension: Option<Extension>, enable: bool) {
        match extension.map(|extension| (&mut self.0[extension as usize / 64], 1 << (extension as u32 % 64))) {
            Some((word, bit)) if enable => *word |= bit,
            Some((word, bit)) => *word &= !bit,
            None => self.0.fill(if enable { u64::MAX } else { 0 }),
        }
    }

    pub fn contains(self, extension: Extension) -> bool {
        self.0[extension as usize / 64] >> (extension as u32 % 64) & 1 != 0
    }
}

#[derive(Clone, Debug)]
pub struct Language {
    profile: Profile,
    options: Options,
    version: Version,
    /// Which language extensions the device reports.
    reported: Enabled,
}

impl Language {
    /// Fails if the options ask for a version of OpenCL C that the device lacks.
    pub fn new(profile: Profile, options: Options) -> Result<Self, OptionsError> {
        let version = options.std.unwrap_or_else(|| profile.default_language());
        if !profile.takes(version) {
            return Err(OptionsError::UnsupportedVersion { version, device: profile.name });
        }
        let mut reported = Enabled::default();
        for extension in profile.extensions.iter().filter_map(|name| Extension::from_name(name)) {
            reported.set(Some(extension), true);
        }
        Ok(Self { profile, options, version, reported })
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The version of OpenCL C.
    pub fn version(&self) -> Version {
        self.version
    }

    /// What the extension is in this version of the language, whether or not the device has it.
    pub fn state(&self, extension: Extension) -> State {
        extension.state(self.version)
    }

    /// Whether a program can use it, given the pragma if that is needed.
    pub fn has(&self, need: impl Into<Need>) -> bool {
        matches!(self.support(need), Support::Present | Support::NeedsPragma(_))
    }

    pub fn support(&self, need: impl Into<Need>) -> Support {
        match need.into() {
            Need::Version(version) if self.version >= version => Support::Present,
            Need::Version(version) => Support::NeedsVersion(version),
            Need::Feature(feature) => self.feature_support(feature),
            Need::Extension(extension) => self.extension_support(extension),
        }
    }

    fn feature_support(&self, feature: Feature) -> Support {
        let present = self.profile.features.contains(&feature);
        match feature.history() {
            History::Promoted(extension) => self.extension_support(extension),
            History::PartOf(extension) if !self.has(extension) => self.extension_support(extension),
            History::RequiredIn2 if self.version < Version::V2_0 => Support::NeedsVersion(Version::V2_0),
            _ if present => Support::Present,
            _ => Support::MissingFeature(feature),
        }
    }

    fn extension_support(&self, extension: Extension) -> Support {
        let reported = self.reported.contains(extension);
        match self.state(extension) {
            // Intel's extension brings the sub-group functions to any version, without a pragma.
            _ if extension == Extension::Subgroups && self.reported.contains(Extension::IntelSubgroups) => {
                Support::Present
            }
            _ if extension == Extension::Fp64 && !reported && self.reported.contains(Extension::AmdFp64) => {
                self.extension_support(Extension::AmdFp64)
            }
            State::Unavailable => {
                let first = Version::LANGUAGES.into_iter().find(|&v| extension.state(v) != State::Unavailable);
                Support::NeedsVersion(first.unwrap_or(Version::V3_1))
            }
            State::Core => Support::Present,
            State::Pragma if reported => Support::NeedsPragma(extension),
            State::Extension | State::Optional if reported => Support::Present,
            State::Optional => match extension.feature() {
                Some(feature) if self.profile.features.contains(&feature) => Support::Present,
                Some(feature) => Support::MissingFeature(feature),
                None => Support::MissingExtension(extension),
            },
            State::Pragma | State::Extension => Support::MissingExtension(extension),
        }
    }

    /// Whether a program can use it at a place where `enabled` holds.
    pub fn is_met(&self, need: impl Into<Need>, enabled: Enabled) -> bool {
        match self.support(need) {
            Support::NeedsPragma(Extension::Fp64) if enabled.contains(Extension::AmdFp64) => {
                self.reported.contains(Extension::AmdFp64) || enabled.contains(Extension::Fp64)
            }
            Support::NeedsPragma(extension) => enabled.contains(extension),
            support => support == Support::Present,
        }
    }

    /// The vendor's extension that brings a built-in function to this language, which is older than the function.
    pub fn extension_for(&self, function: &str) -> Option<Extension> {
        let mut extensions = [Extension::AmdPrintf, Extension::ArmPrintf].into_iter();
        extensions.find(|&it| function == "printf" && self.version < Version::V1_2 && self.reported.contains(it))
    }

    /// What is wrong, if anything, with using `what` (such as "`double`") at a place where `enabled` holds.
    pub fn require(&self, need: impl Into<Need>, what: &str, span: Span, enabled: Enabled) -> Option<Diagnostic> {
        let need = need.into();
        let guard = |name: &str| format!("use it only under `#ifdef {name}`");
        Some(match self.support(need) {
            Support::Present => return None,
            Support::NeedsPragma(_) if self.is_met(need, enabled) => return None,
            Support::NeedsPragma(extension) => {
                let warning =
                    Diagnostic::warning(Rule::MissingPragma, span, format!("{what} needs `{extension}` to be enabled"))
                        .with_help(format!("add `#pragma OPENCL EXTENSION {extension} : enable` before it"))
                        .about(extension);
                // Current compilers insist on the pragma for types of numbers alone.
                let is_enforced = matches!(extension, Extension::Fp16 | Extension::Fp64 | Extension::AmdFp64);
                if is_enforced { warning } else { warning.pedantic() }
            }
            Support::NeedsVersion(version) => {
                let message =
                    format!("{what} needs OpenCL C {version} or later, and this is OpenCL C {}", self.version);
                let offered = self.profile.languages.iter().find(|&&offered| offered >= version);
                Diagnostic::error(Rule::LanguageVersion, span, message)
                    .with_help(format!("build with `-cl-std=CL{}`", offered.unwrap_or(&version)))
            }
            Support::MissingFeature(feature) => {
                let message = format!("{what} needs the optional feature `{feature}`, which the device lacks");
                Diagnostic::error(Rule::MissingFeature, span, message).with_help(guard(self.macro_to_test(feature)))
            }
            Support::MissingExtension(extension) => {
                let (rule, kind) = match self.state(extension) {
                    State::Optional => (Rule::MissingFeature, "optional feature"),
                    _ => (Rule::MissingExtension, "extension"),
                };
                Diagnostic::error(rule, span, format!("{what} needs the {kind} `{extension}`, which the device lacks"))
                    .with_help(guard(extension.name()))
            }
        })
    }

    /// Feature macros cannot be relied on before OpenCL C 3.0.
    fn macro_to_test(&self, feature: Feature) -> &'static str {
        match feature.history() {
            _ if self.version >= Version::V3_0 => feature.name(),
            History::Promoted(extension) | History::PartOf(extension) => extension.name(),
            _ if matches!(feature, Feature::Images | Feature::ReadWriteImages) => "__IMAGE_SUPPORT__",
            _ => feature.name(),
        }
    }
}

impl From<Version> for Need {
    fn from(version: Version) -> Self {
        Self::Version(version)
    }
}

impl From<Feature> for Need {
    fn from(feature: Feature) -> Self {
        Self::Feature(feature)
    }
}

impl From<Extension> for Need {
    fn from(extension: Extension) -> Self {
        Self::Extension(extension)
    }
}
