//! What `clarify run` asks of the processes under it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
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
    /// Present if copies of launches are run again.
    pub replay: Option<Replay>,
    /// The first error ends the program, or stops it in its debugger.
    pub stops: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replay {
    /// Every launch is replayed whole, whatever that costs.
    pub is_exhaustive: bool,
    /// If not, the built-in device has checked the launch itself.
    pub reports_faults: bool,
    /// The folder for captures.
    pub captures: Option<PathBuf>,
    /// The kernels whose first launch is captured even without a finding.
    pub captured_kernels: Vec<String>,
}

pub(super) struct Run {
    pub folder: PathBuf,
    pub settings: Settings,
}

static RUN: OnceLock<Option<Run>> = OnceLock::new();

pub(super) fn run() -> Option<&'static Run> {
    let join = || {
        let folder = Settings::folder()?;
        let settings = Settings::load(&folder)
            .inspect_err(|error| super::complain(format_args!("nothing is checked: {}: {error}", folder.display())))
            .ok()?;
        Some(Run { folder, settings })
    };
    RUN.get_or_init(join).as_ref()
}

/// Has this copy of the library act as if there were no run, because another copy does the checking.
pub fn stay_out() {
    RUN.get_or_init(|| None);
}

impl Settings {
    /// The environment variable that names the run's folder.
    pub const FOLDER_VARIABLE: &str = "CLARIFY_JOURNAL";
    /// Over a vendor's driver, a link of this name beside the library leads to the real loader.
    pub const LOADER_LINK: &str = "loader";

    /// In the run's folder: where launches wait to be replayed.
    pub const SPOOL: &str = "spool";

    /// Whether the user has asked about some device other than the one in use.
    pub fn names_a_profile(&self) -> bool {
        self.impersonated.is_some() || !self.profiles.is_empty()
    }

    /// The folder of the `clarify run` that this process is under, if any.
    pub fn folder() -> Option<PathBuf> {
        env::var_os(Self::FOLDER_VARIABLE).map(PathBuf::from)
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join(FILE), serde_json::to_vec(self)?)
    }

    fn load(folder: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join(FILE))?)?)
    }
}
