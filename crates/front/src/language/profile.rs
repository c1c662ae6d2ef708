//! A device, as far as a kernel's source can tell. Stored as TOML.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Extension, Feature, History, State, Version};

/// The version of the stored form.
const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Profile {
    pub name: String,
    /// The version of OpenCL.
    pub version: Version,
    /// The versions of OpenCL C that `-cl-std` may name.
    pub languages: BTreeSet<Version>,
    /// Further versions that it takes without reporting them, because it lacks some of what they require.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub partial_languages: BTreeSet<Version>,
    pub device_type: DeviceType,
    /// The embedded profile rather than the full one.
    #[serde(default)]
    pub embedded: bool,
    /// What the device can do, also if it is older than the feature macros.
    pub features: BTreeSet<Feature>,
    /// Every name that the device reports.
    pub extensions: BTreeSet<String>,
    /// The latest version of SPIR-V that it takes, if it says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spirv: Option<Version>,
    pub limits: Limits,
    /// What the vendor's compiler predefines beyond the specification.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub macros: BTreeMap<String, String>,
    /// Macros that the vendor's compiler is found to lack, whatever the specification says.
    #[serde(skip)]
    pub absent_macros: BTreeSet<String>,
    /// What the devices that it is judged beside report, and so is no misspelling.
    #[serde(skip)]
    pub other_extensions: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceType {
    Cpu,
    Gpu,
    Accelerator,
}

/// Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Limits {
    pub address_bits: u32,
    pub local_memory: u64,
    pub constant_arguments: u32,
    pub constant_buffer: u64,
    pub work_group_size: u64,
    pub sub_group_size: u32,
    #[serde(default)]
    pub svm: Svm,
    /// Whether the local size need not divide the global one. OpenCL 2.x has that whatever this says.
    #[serde(default)]
    pub non_uniform_work_groups: bool,
}

/// The most shared virtual memory that a device offers. Each kind includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Svm {
    #[default]
    None,
    CoarseGrainBuffer,
    FineGrainBuffer,
    FineGrainSystem,
}

impl Svm {
    /// In the order of their bits in `CL_DEVICE_SVM_CAPABILITIES`, with the names of those.
    pub(super) const KINDS: [(Self, &str); 3] = [
        (Self::CoarseGrainBuffer, "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"),
        (Self::FineGrainBuffer, "CL_DEVICE_SVM_FINE_GRAIN_BUFFER"),
        (Self::FineGrainSystem, "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM"),
    ];

    pub fn from_capabilities(bits: u64) -> Self {
        Self::KINDS.iter().take(bits.trailing_ones() as usize).next_back().map_or(Self::None, |&(kind, _)| kind)
    }

    pub fn capabilities(self) -> u64 {
        (1 << self as u64) - 1
    }
}

impl fmt::Display for Svm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "no SVM",
            Self::CoarseGrainBuffer => "shared virtual memory",
            Self::FineGrainBuffer => "fine-grained buffer SVM",
            Self::FineGrainSystem => "fine-grained system SVM",
        })
    }
}

impl Limits {
    /// For a device that has no size of its own, or several.
    pub const DEFAULT_SUB_GROUP_SIZE: u32 = 16;
}

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error(transparent)]
    Syntax(#[from] toml::de::Error),
    #[error("a profile must start with `format = {FORMAT}`; one with a higher number needs a newer Clarify")]
    Format,
    #[error("the profile is inconsistent: {0}")]
    Inconsistent(String),
    #[error("`{0}` names no version of OpenCL")]
    Version(String),
}

impl Profile {
    /// Clarify's own device.
    pub fn builtin() -> Self {
        let mut profile = Self::least("builtin", Version::V3_1);
        profile.device_type = DeviceType::Cpu;
        profile.limits = Limits {
            local_memory: 256 << 10,
            constant_arguments: 64,
            constant_buffer: 16 << 20,
            work_group_size: 4096,
            svm: Svm::FineGrainBuffer,
            non_uniform_work_groups: true,
            ..profile.limits
        };
        profile.partial_languages.insert(Version::V2_0);
        profile.features.extend([
            Feature::Images,
            Feature::ReadWriteImages,
            Feature::GenericAddressSpace,
            Feature::ProgramScopeGlobalVariables,
            Feature::AtomicOrderAcqRel,
            Feature::AtomicOrderSeqCst,
            Feature::AtomicScopeDevice,
            Feature::AtomicScopeAllDevices,
            Feature::WorkGroupCollectiveFunctions,
        ]);
        for extension in [
            Extension::Fp16,
            Extension::Fp64,
            Extension::Image3dWrites,
            Extension::DepthImages,
            Extension::GlDepthImages,
            Extension::SrgbImageWrites,
            Extension::Int64BaseAtomics,
            Extension::Int64ExtendedAtomics,
        ] {
            profile.add(extension);
        }
        let core_in_3_1 = Extension::ALL.iter().filter(|extension| extension.state(Version::V3_1) == State::Core);
        core_in_3_1.for_each(|&extension| profile.add(extension));
        profile.features.insert(Feature::IntegerDotProductInput4x8Bit);
        let of_the_api = [
            "cl_khr_icd",
            "cl_khr_image2d_from_buffer",
            "cl_khr_device_uuid",
            "cl_khr_suggested_local_work_size",
            "cl_khr_gl_sharing",
            "cl_khr_gl_event",
            "cl_khr_il_program",
            "cl_khr_spirv_queries",
            "cl_khr_spirv_linkonce_odr",
            "cl_khr_spirv_no_integer_wrap_decoration",
            "cl_khr_expect_assume",
            "cl_intel_create_buffer_with_properties",
            "cl_intel_required_subgroup_size",
            "cl_intel_unified_shared_memory",
        ];
        profile.extensions.extend(of_the_api.map(str::to_owned));
        profile
    }

    /// Only what the version requires.
    pub(super) fn least(name: &str, version: Version) -> Self {
        let required = |&language: &Version| language == version || language <= version.min(Version::V1_2);
        let mut profile = Self {
            name: name.to_owned(),
            version,
            languages: Version::LANGUAGES.into_iter().filter(required).collect(),
            partial_languages: BTreeSet::new(),
            device_type: DeviceType::Gpu,
            embedded: false,
            features: BTreeSet::from([Feature::Int64]),
            extensions: BTreeSet::new(),
            spirv: None,
            limits: Limits {
                address_bits: 64,
                local_memory: if version == Version::V1_0 { 16 << 10 } else { 32 << 10 },
                constant_arguments: 8,
                constant_buffer: 64 << 10,
                // The specification allows 1, which no program could be held to.
                work_group_size: 256,
                sub_group_size: Limits::DEFAULT_SUB_GROUP_SIZE,
                svm: if version.major == 2 { Svm::CoarseGrainBuffer } else { Svm::None },
                non_uniform_work_groups: version.major == 2,
            },
            macros: BTreeMap::new(),
            absent_macros: BTreeSet::new(),
            other_extensions: BTreeSet::new(),
        };
        if version >= Version::V3_0 {
            profile.languages.insert(Version::V3_0);
        }
        profile.add_required();
        profile
    }

    /// Every Khronos option.
    pub(super) fn most(name: &str, version: Version) -> Self {
        let mut profile = Self::least(name, version);
        profile.languages.extend(Version::LANGUAGES.into_iter().filter(|&language| language <= version));
        profile.limits.work_group_size = 1024;
        profile.limits.svm = if version >= Version::V2_0 { Svm::FineGrainSystem } else { Svm::None };
        profile.limits.non_uniform_work_groups = version >= Version::V2_0;
        profile.features.insert(Feature::Images);
        // Sub-groups are an extension of OpenCL 2.0, though a device that has them has them in any language.
        let is_offered = |name: &str| version >= Version::V2_0 || !name.starts_with("cl_khr_subgroup");
        for &extension in Extension::ALL.iter().filter(|it| it.is_khronos() && is_offered(it.name())) {
            if extension.state(version) != State::Unavailable {
                profile.add(extension);
            }
        }
        let of_the_api = super::registry::khronos_api_extensions().filter(|name| is_offered(name));
        profile.extensions.extend(of_the_api.map(str::to_owned));
        profile.spirv = Some(Version { major: 1, minor: 6 });
        let parts = Feature::ALL.iter().filter(|feature| matches!(feature.history(), History::PartOf(_)));
        profile.features.extend(parts);
        profile.add_required();
        profile
    }

    /// Makes the device report an extension, and gives it the feature that stands for that.
    pub fn add(&mut self, extension: Extension) {
        self.extensions.insert(extension.name().to_owned());
        self.add_feature_if_possible(extension.feature());
    }

    fn add_feature_if_possible(&mut self, feature: Option<Feature>) {
        self.features.extend(feature.filter(|&feature| self.lacking_for(feature).is_none()));
    }

    fn lacking_for(&self, feature: Feature) -> Option<Feature> {
        feature.prerequisites().iter().copied().find(|needed| !self.features.contains(needed))
    }

    /// Adds what goes without saying for a device of this version and these languages.
    pub fn add_required(&mut self) {
        let version = self.version;
        for &extension in Extension::ALL.iter().filter(|extension| extension.state(version) == State::Core) {
            match extension {
                // OpenCL 3.1 requires sub-groups, but not the extension's promise of independent forward progress.
                Extension::Subgroups => self.add_feature_if_possible(extension.feature()),
                _ => self.add(extension),
            }
        }
        if self.languages.contains(&Version::V2_0) {
            for &feature in Feature::ALL.iter().filter(|feature| feature.history() == History::RequiredIn2) {
                self.add_feature_if_possible(Some(feature));
            }
        }
    }

    pub fn reports(&self, extension: Extension) -> bool {
        self.extensions.contains(extension.name())
    }

    /// Whether it has the feature or reports the extension of this name.
    pub fn offers(&self, name: &str) -> bool {
        self.extensions.contains(name) || self.features.iter().any(|feature| feature.name() == name)
    }

    /// What it says, or else what its version and extensions promise.
    pub fn latest_spirv(&self) -> Option<Version> {
        let promised = match (self.version.major, self.version.minor) {
            _ if self.version >= Version::V3_1 => Some(4),
            (2, 2) => Some(2),
            (2, 1) => Some(0),
            _ => self.extensions.contains("cl_khr_il_program").then_some(0),
        };
        self.spirv.max(promised.map(|minor| Version { major: 1, minor }))
    }

    pub fn has_non_uniform_work_groups(&self) -> bool {
        self.limits.non_uniform_work_groups || self.version.major == 2
    }

    /// Whether `-cl-std` may name it.
    pub fn takes(&self, language: Version) -> bool {
        self.languages.contains(&language) || self.partial_languages.contains(&language)
    }

    /// The language without `-cl-std`: the latest 1.x.
    pub fn default_language(&self) -> Version {
        self.languages.range(..Version::V2_0).next_back().copied().unwrap_or(Version::V1_0)
    }

    pub fn from_toml(text: &str) -> Result<Self, ProfileError> {
        let mut table: toml::Table = text.parse()?;
        if table.remove("format") != Some(FORMAT.into()) {
            return Err(ProfileError::Format);
        }
        let profile: Self = table.try_into()?;
        profile.validate()?;
        Ok(profile)
    }

    pub fn to_toml(&self) -> Result<String, toml::ser::Error> {
        Ok(format!("format = {FORMAT}\n{}", toml::to_string_pretty(self)?))
    }

    /// Refuses a device that the specification does not allow.
    pub fn validate(&self) -> Result<(), ProfileError> {
        let fault = self.language_fault().or_else(|| self.feature_fault()).or_else(|| self.omission());
        fault.map_or(Ok(()), |reason| Err(ProfileError::Inconsistent(reason)))
    }

    fn language_fault(&self) -> Option<String> {
        if !self.languages.contains(&self.default_language()) {
            return Some("every device takes some OpenCL C 1.x".to_owned());
        }
        let impossible = |language: &&Version| **language > self.version || !Version::LANGUAGES.contains(language);
        let language = self.languages.union(&self.partial_languages).find(impossible)?;
        Some(format!("an OpenCL {} device cannot have OpenCL C {language}", self.version))
    }

    fn feature_fault(&self) -> Option<String> {
        let wide = self.limits.address_bits == 64;
        if !wide && self.limits.address_bits != 32 {
            return Some("addresses have 32 or 64 bits".to_owned());
        }
        if (wide || !self.embedded) && !self.features.contains(&Feature::Int64) {
            return Some(format!("the full profile and 64-bit addresses each need `{}`", Feature::Int64));
        }
        self.features.iter().find_map(|&feature| {
            let lacking = match feature.history() {
                History::Promoted(Extension::Subgroups) => None,
                History::Promoted(extension) | History::PartOf(extension) if !self.reports(extension) => {
                    Some(extension.name())
                }
                _ => self.lacking_for(feature).map(Feature::name),
            };
            Some(format!("`{feature}` needs `{}`", lacking?))
        })
    }

    fn omission(&self) -> Option<String> {
        let mut complete = self.clone();
        complete.add_required();
        for &extension in Extension::ALL.iter().filter(|&&extension| self.reports(extension)) {
            complete.add(extension);
        }
        let feature = complete.features.difference(&self.features).next().map(|feature| feature.name());
        let name = feature.or(complete.extensions.difference(&self.extensions).next().map(String::as_str))?;
        Some(format!("its version, languages or extensions imply `{name}`, which it does not list"))
    }
}
