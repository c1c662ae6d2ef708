//! Replays one launch, and reports what the run has asked for.

use std::rc::Rc;
use std::time::Duration;

use clarify_capture::{Snapshot, StoredProgram};
use clarify_cpu::Outcome;
use clarify_front::{Options, Profile};
use clarify_launch::add_host_calls;
use clarify_lint::Request;
use clarify_report::journal::{self, Replay, Settings};
use clarify_report::{Checks, Finding, Rule};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::capturing::Capturing;
use crate::ledger::Unwritten;
use crate::memory::Memory;
use crate::run::{Program, Sizes, cannot_run};
use crate::vary;

/// No further work-group of a launch begins after so long, unless every launch is replayed whole.
const TIME: Duration = Duration::from_secs(2);
const MOST_PROGRAMS: usize = 64;
/// A note lists no more ranges than this.
const MOST_RANGES: usize = 4;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub program: &'a Program,
    pub snapshot: &'a Snapshot,
    pub data: &'a [u8],
    /// A twin reports its overruns.
    pub is_guarded: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Ends,
    /// A work-item waits for what may never come.
    MayHang,
}

pub struct Replayer<'a> {
    settings: &'a Settings,
    replay: &'a Replay,
    programs: FxHashMap<u64, Result<Rc<Program>, String>>,
    capturing: Capturing<'a>,
}

impl<'a> Replayer<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let replay = settings.replay.as_ref().expect("only a run that replays starts a replayer");
        Self { settings, replay, programs: FxHashMap::default(), capturing: Capturing::new(replay) }
    }

    pub fn load(&mut self, digest: u64, read: impl FnOnce() -> Result<Vec<u8>, String>) -> Result<Rc<Program>, String> {
        // An overrun must not end the replayer, and results can only be compared where no other fault explains them.
        let checks = match self.settings.checks & Checks::IN_KERNELS {
            checks if checks.contains(Checks::VARY) => (checks - Checks::VARY) | Checks::RACES | Checks::UNINIT,
            checks => checks,
        } | Checks::BOUNDS;
        // Only the launch itself is counted, and that may have run on the built-in device already.
        let checks = if self.replay.reports_faults {
            checks | (journal::checks() & (Checks::STATS | Checks::DEBUG))
        } else {
            checks
        };
        let load = || {
            let stored = StoredProgram(read()?);
            let mut recipe =
                stored.recipe().map_err(|damage| format!("has a program that cannot be read: {damage}"))?;
            if let Some(other) = self.settings.impersonated.as_deref().filter(|_| self.replay.reports_faults) {
                let other = Profile::from_toml(other).map_err(cannot_run)?;
                recipe.0.iter_mut().for_each(|(_, profile)| profile.clone_from(&other));
            }
            Program::new(stored, recipe, checks).map(Rc::new)
        };
        if self.programs.len() == MOST_PROGRAMS && !self.programs.contains_key(&digest) {
            self.programs.clear();
        }
        self.programs.entry(digest).or_insert_with(load).clone()
    }

    /// For the devices that the user has named.
    pub fn judge_source(&self, program: &Program) {
        let profiles = self.settings.profiles.iter().flat_map(|toml| Profile::from_toml(toml)).collect_vec();
        let is_wanted = self.settings.checks.contains(Checks::SOURCE) && !profiles.is_empty();
        for mut unit in program.recipe.0.iter().filter(|_| is_wanted).map(|(unit, _)| unit.clone()) {
            let options = &Options::parse_known(&unit.options).unwrap_or_default().0;
            let (source, mut files) = unit.open();
            let name = &journal::name_source(source);
            let request = Request { name, source, options, profiles: &profiles, allowed: &[], pedantic: true };
            clarify_lint::judge(&request, &mut files).findings.into_iter().for_each(|it| journal::finding(it.finding));
        }
    }

    /// Brings `unwritten`, which has an entry for each store, up to date.
    pub fn replay(&mut self, job: Job, unwritten: &mut [Unwritten]) -> Result<Verdict, String> {
        let Job { program, snapshot, data, .. } = job;
        let time = (!self.replay.is_exhaustive).then_some(TIME);
        let varies = self.settings.checks.contains(Checks::VARY) && vary::may_depend_on_driver(job)?;
        if !varies && !self.replay.reports_faults && self.replay.captures.is_none() {
            assume_written(snapshot, unwritten);
            return Ok(Verdict::Ends);
        }
        let mut memory = Memory::new(snapshot, data, unwritten).map_err(cannot_run)?;
        let mut outcome = program.run(snapshot, (&mut memory, unwritten), Sizes::of(snapshot), time)?;
        journal::count_replay(outcome.is_partial);
        add_unwritten_notes(&mut outcome, snapshot, unwritten);
        let varied = (varies && outcome.findings.is_empty()).then(|| vary::against_other_sizes(job, unwritten, time));
        let mut varied = varied.transpose()?.flatten();
        outcome.findings.iter_mut().chain(&mut varied).for_each(|it| add_host_calls(it, |call| snapshot.locate(call)));

        let kernel = std::slice::from_ref(&snapshot.kernel);
        let is_asked = |found: &&Finding| {
            self.settings.checks.intersects(group_of(found.rule))
                && !self.settings.exemptions.cover(found.rule, kernel, &[])
        };
        let is_ours = |found: &&Finding| {
            const OF_TWINS: [Rule; 3] = [Rule::OutOfBounds, Rule::MisalignedAccess, Rule::BufferFlagViolation];
            self.replay.reports_faults && !(job.is_guarded && OF_TWINS.contains(&found.rule))
        };
        self.capturing.consider(job, unwritten, outcome.findings.iter().chain(&varied).filter(is_asked));
        let ours = || outcome.findings.iter().filter(is_asked).filter(is_ours);
        ours().chain(&varied).for_each(|found| journal::finding_in(found.clone(), kernel, &[]));
        let may_hang = ours().any(|found| found.rule == Rule::ForwardProgress);
        if self.replay.reports_faults && self.settings.checks.contains(Checks::UNINIT) {
            outcome.unwritten_stores.iter().for_each(|(index, store)| store.set_finding(&outcome.findings[*index]));
            outcome.uses.drain(..).for_each(|(store, used)| store.report_use(used));
        }
        outcome.not_checked.drain(..).filter(|_| self.replay.reports_faults).for_each(journal::not_checked);

        // What a launch does after it has gone astray tells nothing of the vendor's.
        let has_strayed = |found: &Finding| matches!(found.rule, Rule::ForwardProgress | Rule::BarrierDivergence);
        match outcome.is_partial || outcome.findings.iter().any(has_strayed) {
            true => assume_written(snapshot, unwritten),
            false => memory.settle(&outcome, unwritten),
        }
        Ok(if may_hang { Verdict::MayHang } else { Verdict::Ends })
    }
}

/// For a launch of which not all is known.
pub fn assume_written(snapshot: &Snapshot, unwritten: &mut [Unwritten]) {
    snapshot.outputs().for_each(|(_, view)| unwritten[view.store].write(&view.bytes));
}

fn add_unwritten_notes(outcome: &mut Outcome, snapshot: &Snapshot, unwritten: &[Unwritten]) {
    for &(finding, index) in &outcome.unwritten_sources {
        let Some(view) = snapshot.arguments[index].view() else { continue };
        let runs = unwritten[view.store].within(&view.bytes).map(|(run, _)| run);
        let mut runs = runs.map(|run| format!("{:?}", run.start - view.bytes.start..run.end - view.bytes.start));
        let listed = runs.by_ref().take(MOST_RANGES).join(", ") + if runs.next().is_some() { ", and more" } else { "" };
        let notes = &mut outcome.findings[finding].notes;
        notes.push(format!("before this launch, these bytes of argument {index} were unwritten: {listed}"));
    }
}

fn group_of(rule: Rule) -> Checks {
    match rule {
        Rule::DataRace | Rule::BarrierDivergence | Rule::AsyncCopyMisuse | Rule::ForwardProgress => Checks::RACES,
        Rule::UninitializedRead => Checks::UNINIT,
        Rule::OutOfBounds | Rule::MisalignedAccess | Rule::BufferFlagViolation => Checks::BOUNDS,
        Rule::ImageMisuse | Rule::DivisionByZero => Checks::BOUNDS,
        // The rest are looked for only if they were asked for.
        _ => Checks::IN_KERNELS,
    }
}
