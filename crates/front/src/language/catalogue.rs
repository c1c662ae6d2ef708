//! Finds the profile that a user names: one of Clarify's own, or a file.

use std::io::ErrorKind;
use std::path::Path;

use clarify_report::suggest::did_you_mean;
use clarify_report::text::decode;

use super::{Profile, ProfileError, Version};
use crate::Resolver;

/// Real devices: captured here, or written from the public reports that their files name.
const DEVICES: &[(&str, &str)] = &[
    ("adreno-650", include_str!("../../profiles/adreno-650.toml")),
    ("amd-rdna2", include_str!("../../profiles/amd-rdna2.toml")),
    ("apple-m1", include_str!("../../profiles/apple-m1.toml")),
    ("intel-arc", include_str!("../../profiles/intel-arc.toml")),
    ("intel-cpu", include_str!("../../profiles/intel-cpu.toml")),
    ("mali-g610", include_str!("../../profiles/mali-g610.toml")),
    ("nvidia-h200", include_str!("../../profiles/nvidia-h200.toml")),
    ("pocl-cpu", include_str!("../../profiles/pocl-cpu.toml")),
    ("rusticl-radeon", include_str!("../../profiles/rusticl-radeon.toml")),
];

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("`{0}` is neither a file nor in `clarify profile list`{hint}", hint = did_you_mean(.0, Profile::names()))]
    Unknown(String),
    #[error("cannot read the profile {0}: {1}")]
    Unreadable(String, std::io::Error),
    #[error("{0}: {1}")]
    Faulty(String, ProfileError),
}

impl Profile {
    /// The names that [`Profile::named`] knows.
    pub fn names() -> impl Iterator<Item = String> {
        let pairs = Version::LANGUAGES.into_iter().flat_map(|v| [format!("cl{v}-min"), format!("cl{v}-max")]);
        pairs.chain(["builtin".to_owned()]).chain(DEVICES.iter().map(|&(name, _)| name.to_owned()))
    }

    /// `builtin`, `clX.Y-min`, `clX.Y-max` or a real device.
    pub fn named(name: &str) -> Option<Self> {
        if name == "builtin" {
            return Some(Self::builtin());
        }
        if let Some((_, text)) = DEVICES.iter().find(|(device, _)| *device == name) {
            return Self::from_toml(text).ok();
        }
        let (version, end) = name.strip_prefix("cl")?.split_once('-')?;
        let version = version.parse().ok().filter(|version| Version::LANGUAGES.contains(version))?;
        match end {
            "min" => Some(Self::least(name, version)),
            "max" => Some(Self::most(name, version)),
            _ => None,
        }
    }

    /// The profile of that name, or else the file at that path from `folder`.
    pub fn load(name: &str, folder: &Path, files: &mut dyn Resolver) -> Result<Self, LoadError> {
        if let Some(profile) = Self::named(name) {
            return Ok(profile);
        }
        let bytes = files.read(&folder.join(name)).map_err(|error| match error.kind() {
            ErrorKind::NotFound => LoadError::Unknown(name.to_owned()),
            _ => LoadError::Unreadable(name.to_owned(), error),
        })?;
        Self::from_toml(&decode(&bytes)).map_err(|error| LoadError::Faulty(name.to_owned(), error))
    }
}
