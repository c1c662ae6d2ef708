//! What `clarify run` asks of the processes under it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use crate::{Checks, Exemptions};

const FILE: &str = "settings.json";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub checks: Checks,
    /// The profile that the built-in device stands for, if not its own. Profiles are held as their files hold them.
    pub impersonated: Option<String>,
    /// More profiles to judge sources for.
    pub profiles: Vec<String>,
    pub exemptions: Exemptions,
}

pub(super) struct Run {
    pub folder: PathBuf,
    settings: Settings,
}

pub(super) static RUN: LazyLock<Option<Run>> = LazyLock::new(|| {
    let folder = PathBuf::from(env::var_os(Settings::FOLDER_VARIABLE)?);
    let settings = Settings::load(&folder)
        .inspect_err(|error| super::complain(format_args!("nothing is checked: {}: {error}", folder.display())))
        .ok()?;
    Some(Run { folder, settings })
});

impl Settings {
    /// The environment variable that names the run's folder.
    pub const FOLDER_VARIABLE: &str = "CLARIFY_JOURNAL";

    /// The settings of the `clarify run` that this process is under, if any.
    pub fn current() -> Option<&'static Self> {
        RUN.as_ref().map(|run| &run.settings)
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join(FILE), serde_json::to_vec(self)?)
    }

    fn load(folder: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join(FILE))?)?)
    }
}
