//! Judges each distinct source once, for the devices that build it and for those that the user named.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use clarify_api::sys::cl_device_id;
use clarify_api::{Result, on_large_stack};
use clarify_binary::Unit;
use clarify_front::{Options, Profile};
use clarify_lint::Request;
use clarify_report::journal::{self, Settings};
use clarify_report::{Checks, Rule};
use itertools::Itertools;
use parking_lot::Mutex;

use crate::Beneath;

pub struct SourceRules {
    other_profiles: Vec<Profile>,
    left_out: Vec<Rule>,
    /// What each source read from disk when it was judged.
    judged: Mutex<HashMap<u64, Vec<FileRead>>>,
}

#[derive(Clone)]
struct FileRead {
    path: PathBuf,
    digest: u64,
}

impl FileRead {
    fn new((name, bytes): (Vec<u8>, Vec<u8>)) -> Self {
        Self { path: OsString::from_vec(name).into(), digest: digest(bytes) }
    }

    fn is_unchanged(&self) -> bool {
        fs::read(&self.path).is_ok_and(|bytes| digest(bytes) == self.digest)
    }
}

impl SourceRules {
    pub fn new(settings: &Settings) -> Self {
        let read = |toml: &String| Profile::from_toml(toml).inspect_err(|error| journal::failure(error.to_string()));
        // The run itself will show whether a barrier diverges.
        let watches_barriers = (settings.checks & Checks::PERFORMED).contains(Checks::RACES);
        Self {
            other_profiles: settings.profiles.iter().flat_map(read).collect(),
            left_out: watches_barriers.then_some(Rule::DivergentBarrier).into_iter().collect(),
            judged: Mutex::default(),
        }
    }

    pub(super) fn judge(&self, beneath: &Beneath, devices: &[cl_device_id], mut unit: Unit) {
        let key = digest((devices, &unit.source, &unit.options, &unit.headers, &unit.includes));
        if devices.is_empty() || self.has_judged(key) {
            return;
        }
        let reads_disk = unit.includes.is_none();
        match self.profiles(beneath, devices) {
            Ok(profiles) => on_large_stack(|| self.report(&mut unit, &profiles))
                .unwrap_or_else(|panic| journal::failure(format!("the source rules failed inside Clarify: {panic}"))),
            Err(error) => journal::not_checked(format!("source rules: {}", error.reason)),
        }
        let read = unit.includes.into_iter().filter(|_| reads_disk).flatten();
        self.judged.lock().insert(key, read.map(FileRead::new).collect());
    }

    /// A program may write a header anew between two builds of one source.
    fn has_judged(&self, key: u64) -> bool {
        let files = self.judged.lock().get(&key).cloned();
        files.is_some_and(|files| files.iter().all(FileRead::is_unchanged))
    }

    fn profiles(&self, beneath: &Beneath, devices: &[cl_device_id]) -> Result<Vec<Profile>> {
        let mut profiles = devices.iter().map(|&device| beneath.profile(device)).collect::<Result<Vec<_>>>()?;
        profiles.extend_from_slice(&self.other_profiles);
        Ok(profiles.into_iter().unique_by(|profile| profile.name.clone()).collect())
    }

    fn report(&self, unit: &mut Unit, profiles: &[Profile]) {
        // Options that are not standard are between the program and its driver.
        let options = match Options::parse_known(&unit.options) {
            Ok((options, _)) => options,
            Err(error) => return journal::not_checked(format!("source rules: the build options are invalid: {error}")),
        };
        let (source, mut files) = unit.open();
        let name = &journal::name_source(source);
        let request = Request { name, source, options: &options, profiles, allowed: &self.left_out };
        for judged in clarify_lint::judge(&request, &mut files).findings {
            journal::finding(judged.finding);
        }
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
