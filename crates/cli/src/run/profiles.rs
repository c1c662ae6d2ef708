//! The profiles that a run is asked for, in the form in which its processes get them.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use clarify_front::Profile;
use clarify_report::Config;

/// The profile of `--as`.
pub fn impersonated(name: &str) -> Result<String> {
    let profile = load(name, Path::new(""))?;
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
    names.iter().map(|name| Ok(load(name, folder)?.to_toml()?)).collect()
}

fn load(name: &str, folder: &Path) -> Result<Profile> {
    Ok(Profile::load(name, folder, &mut |path: &Path| fs::read(path))?)
}
