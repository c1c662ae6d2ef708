//! Judges each distinct source once, for the devices that build it and for those that the user named.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use clarify_api::sys::{cl_context, cl_device_id};
use clarify_api::{Result, on_large_stack};
use clarify_binary::Unit;
use clarify_front::{Options, Profile};
use clarify_lint::Request;
use clarify_report::journal::{self, Settings};
use clarify_report::{Checks, Location, Rule, Severity};
use itertools::Itertools;
use parking_lot::Mutex;

use crate::{Beneath, CallSite, macros};

pub struct SourceRules {
    other_profiles: Vec<Profile>,
    left_out: Vec<Rule>,
    /// Only a user who asks about other devices hears of what every current driver accepts.
    pedantic: bool,
    judged: Mutex<HashMap<u64, Verdict>>,
}

#[derive(Clone)]
struct Verdict {
    has_errors: bool,
    /// What the source read from disk when it was judged.
    read: Vec<FileRead>,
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
    pub fn new(settings: &Settings, over_vendor: bool) -> Self {
        let read = |toml: &String| Profile::from_toml(toml).inspect_err(|error| journal::failure(error.to_string()));
        // The run itself will show whether these happen.
        let watched = [
            (Rule::DivergentBarrier, settings.checks.contains(Checks::RACES)),
            (Rule::OutOfBounds, settings.checks.contains(Checks::BOUNDS)),
            (
                Rule::DivisionByZero,
                settings.checks.contains(Checks::BOUNDS) && (!over_vendor || settings.replay.is_some()),
            ),
        ];
        Self {
            other_profiles: settings.profiles.iter().flat_map(read).collect(),
            left_out: watched.into_iter().filter_map(|(rule, is_watched)| is_watched.then_some(rule)).collect(),
            pedantic: settings.names_a_profile(),
            judged: Mutex::default(),
        }
    }

    pub(super) fn judge(
        &self,
        beneath: &Beneath,
        context: cl_context,
        devices: &[cl_device_id],
        unit: Unit,
        created: CallSite,
    ) {
        if devices.is_empty() || (unit.is_spirv() && self.other_profiles.is_empty()) {
            return;
        }
        let key = digest((devices, &unit.source, &unit.options, &unit.headers, &unit.includes));
        let earlier = self.judged.lock().get(&key).cloned();
        // A program may write a header anew between two builds of one source.
        let earlier = earlier.filter(|verdict| verdict.read.iter().all(FileRead::is_unchanged));
        let verdict = earlier.unwrap_or_else(|| self.judge_anew(beneath, context, devices, unit, created));
        if verdict.has_errors {
            crate::report::count_error();
        }
        self.judged.lock().insert(key, verdict);
    }

    fn judge_anew(
        &self,
        beneath: &Beneath,
        context: cl_context,
        devices: &[cl_device_id],
        mut unit: Unit,
        created: CallSite,
    ) -> Verdict {
        let (reads_disk, mut has_errors) = (unit.includes.is_none(), false);
        match self.profiles(beneath, context, devices, &unit) {
            Ok(profiles) => on_large_stack(|| has_errors = self.report(&mut unit, &profiles, created))
                .unwrap_or_else(|panic| journal::failure(format!("the source rules failed inside Clarify: {panic}"))),
            Err(error) => journal::not_checked(format!("source rules: {}", error.reason)),
        }
        let read = unit.includes.into_iter().filter(|_| reads_disk).flatten();
        Verdict { has_errors, read: read.map(FileRead::new).collect() }
    }

    fn profiles(
        &self,
        beneath: &Beneath,
        context: cl_context,
        devices: &[cl_device_id],
        unit: &Unit,
    ) -> Result<Vec<Profile>> {
        let profile = |&device| {
            macros::profile_for(beneath, context, device, unit).or_else(|error| {
                let plain = beneath.profile(device)?;
                journal::not_checked(format!("source rules: code under a vendor's own macros, since {}", error.reason));
                Ok(plain)
            })
        };
        // Drivers take modules that use more than they report, so the build itself shows what its own devices make of one.
        let mut profiles = devices.iter().filter(|_| !unit.is_spirv()).map(profile).collect::<Result<Vec<_>>>()?;
        profiles.extend_from_slice(&self.other_profiles);
        Ok(profiles.into_iter().unique_by(|profile| profile.name.clone()).collect())
    }

    /// Tells whether there are errors.
    fn report(&self, unit: &mut Unit, profiles: &[Profile], created: CallSite) -> bool {
        // Options that are not standard are between the program and its driver.
        let options = match Options::parse_known(&unit.options) {
            Ok((options, _)) => options,
            Err(error) => {
                journal::not_checked(format!("source rules: the build options are invalid: {error}"));
                return false;
            }
        };
        let (source, mut files) = unit.open();
        let name = &journal::name_source(source);
        let request =
            Request { name, source, options: &options, profiles, allowed: &self.left_out, pedantic: self.pedantic };
        let findings = clarify_lint::judge(&request, &mut files).findings;
        let has_errors = findings.iter().any(|judged| judged.finding.severity == Severity::Error);
        for mut finding in findings.into_iter().map(|judged| judged.finding) {
            finding.locations.extend(created.known_location().map(|call| call.labelled(Location::PROGRAM_CREATED)));
            journal::finding(finding);
        }
        has_errors
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
