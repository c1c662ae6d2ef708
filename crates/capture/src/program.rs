//! A recipe as bytes. Its units are binaries and its profiles are their files, so each has a version of its own.

use std::collections::BTreeSet;

use clarify_binary::{Binary, BinaryKind, Recipe, Unit};
use clarify_front::Profile;

use crate::Damage;

/// A binary, a profile, and the macros that the driver was found to lack.
type Part = (Vec<u8>, String, BTreeSet<String>);

pub struct StoredProgram(pub Vec<u8>);

impl StoredProgram {
    pub fn new(recipe: &Recipe) -> Self {
        let part = |(unit, profile): &(Unit, Profile)| -> Part {
            let binary = Binary { kind: BinaryKind::Object, units: vec![unit.clone()] };
            (binary.to_bytes(), profile.to_toml().expect("every profile can be written"), profile.absent_macros.clone())
        };
        Self(postcard::to_allocvec(&recipe.0.iter().map(part).collect::<Vec<_>>()).expect("it can be encoded"))
    }

    pub fn digest(&self) -> u64 {
        twox_hash::XxHash3_64::oneshot(&self.0)
    }

    pub fn recipe(&self) -> Result<Recipe, Damage> {
        let part = |(binary, profile, absent_macros): Part| {
            let mut unit = Binary::from_bytes(&binary).map_err(|error| Damage::of(error.reason))?.units.pop();
            // A capture from elsewhere must not read this machine's files.
            unit.iter_mut().for_each(|unit| _ = unit.includes.get_or_insert_default());
            let profile = Profile { absent_macros, ..Profile::from_toml(&profile).map_err(Damage::of)? };
            Ok((unit.ok_or(Damage::of("a part of the program is empty"))?, profile))
        };
        let parts: Vec<Part> = postcard::from_bytes(&self.0).map_err(Damage::of)?;
        match parts.into_iter().map(part).collect::<Result<Vec<_>, _>>()? {
            parts if parts.is_empty() => Err(Damage::of("it has no program")),
            parts => Ok(Recipe(parts)),
        }
    }
}
