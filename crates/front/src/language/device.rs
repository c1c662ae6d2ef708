//! The profile of a real device, from its answers to `clGetDeviceInfo`.

use std::collections::{BTreeMap, BTreeSet};

use super::{DeviceType, Extension, Feature, Limits, Profile, ProfileError, Version};

/// What a device says of itself. Each field is the query of that name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    pub name: String,
    /// Such as `OpenCL 3.0 CUDA`.
    pub version: String,
    /// Such as `OpenCL C 1.2`. Empty for OpenCL 1.0.
    pub opencl_c_version: String,
    /// As `cl_version` packs them. Empty before OpenCL 3.0.
    pub opencl_c_all_versions: Vec<u32>,
    /// Empty before OpenCL 3.0.
    pub opencl_c_features: Vec<String>,
    pub extensions: String,
    pub device_type: DeviceType,
    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    pub profile: String,
    pub image_support: bool,
    /// Such as `SPIR-V_1.0 SPIR-V_1.1`. Empty if it takes none.
    pub il_version: String,
    pub limits: Limits,
}

impl Profile {
    /// Takes the device at its word: [`Profile::validate`] tells whether that is consistent. The name is the device's,
    /// in lower case and with hyphens.
    pub fn from_device(device: &DeviceInfo) -> Result<Self, ProfileError> {
        let version = version_in(&device.version).ok_or_else(|| ProfileError::Version(device.version.clone()))?;
        let extensions =
            device.extensions.split_whitespace().filter(|name| name.starts_with("cl") && name.contains('_'));
        let words = device.name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let mut profile = Self {
            name: words.collect::<Vec<_>>().join("-").to_lowercase(),
            version,
            languages: device.languages(),
            partial_languages: BTreeSet::new(),
            device_type: device.device_type,
            embedded: device.profile.starts_with("EMBEDDED"),
            features: device.opencl_c_features.iter().filter_map(|name| Feature::from_name(name)).collect(),
            extensions: extensions.map(str::to_owned).collect(),
            spirv: device.latest_spirv(),
            limits: device.limits,
            macros: BTreeMap::new(),
            absent_macros: Default::default(),
            other_extensions: Default::default(),
        };
        if version < Version::V3_0 || device.opencl_c_features.is_empty() {
            profile.infer_features(device);
        }
        Ok(profile)
    }

    /// For a device that is too old to list its features.
    fn infer_features(&mut self, device: &DeviceInfo) {
        let int64 = !self.embedded || self.extensions.contains("cles_khr_int64");
        self.features.extend(int64.then_some(Feature::Int64));
        self.features.extend(device.image_support.then_some(Feature::Images));
        for &extension in Extension::ALL {
            if self.reports(extension) {
                self.add(extension);
            }
        }
        self.add_required();
    }
}

impl DeviceInfo {
    fn latest_spirv(&self) -> Option<Version> {
        self.il_version.split_whitespace().filter_map(|name| name.strip_prefix("SPIR-V_")?.parse().ok()).max()
    }

    fn languages(&self) -> BTreeSet<Version> {
        if self.opencl_c_all_versions.is_empty() {
            let latest = version_in(&self.opencl_c_version).unwrap_or(Version::V1_0);
            return Version::LANGUAGES.into_iter().filter(|&language| language <= latest).collect();
        }
        let unpack = |&packed: &u32| Version { major: (packed >> 22) as u8, minor: (packed >> 12) as u8 };
        self.opencl_c_all_versions.iter().map(unpack).collect()
    }
}

fn version_in(text: &str) -> Option<Version> {
    text.split_whitespace().find_map(|word| word.parse().ok())
}
