//! The profiles that a run is asked for, in the form in which its processes get them.

use std::path::Path;

use anyhow::{Result, ensure};
use clarify_front::Profile;
use clarify_report::Config;

use crate::project::{profile, profile_in};

/// The profile of `--as`.
pub fn impersonated(name: &str) -> Result<String> {
    let profile = profile(name)?;
    let (wanted, own) = (profile.limits.address_bits, Profile::builtin().limits.address_bits);
    ensure!(
        wanted == own,
        "cannot run as `{name}`: it has {wanted}-bit addresses, and kernels on the built-in device use the host's \
         {own}-bit pointers\n`--profile {name}` judges their sources for it"
    );
    Ok(profile.to_toml()?)
}

/// Those of `--profile`, or else those of `clarify.toml`.
pub fn judged(named: &[String], config: &Config) -> Result<Vec<String>> {
    let (names, folder) =
        if named.is_empty() { (&config.common().profiles[..], config.folder()) } else { (named, Path::new("")) };
    names.iter().map(|name| Ok(profile_in(folder, name)?.to_toml()?)).collect()
}
