//! `driver-dependent-result`: a launch gives other results with other sizes, or on another device.

use std::time::Duration;

use clarify_capture::{Argument, Snapshot};
use clarify_cpu::{Outcome, PREFERRED_GROUP, dividing_size};
use clarify_ir::{Kernel, Loc, Number};
use clarify_launch::name_argument;
use clarify_report::{Finding, Location, Rule, Severity, journal};
use itertools::Itertools;

use crate::compare::{Comparer, Difference};
use crate::ledger::Unwritten;
use crate::memory::Memory;
use crate::replayer::Job;
use crate::run::{Sizes, cannot_run};
use crate::sensitivity::Sensitivity;

/// Those of today's devices.
const SUB_GROUP_SIZES: [u32; 4] = [32, 8, 64, 16];
/// The most work-items that drivers put in a group, where the choice is theirs.
const GROUP_SIZES: [u64; 4] = [64, 16, 1024, 1];
/// A run may take so many times as long as the replay, since it must end to be of any use.
const LONGER: u32 = 5;

/// A launch, with its results on the built-in device for sizes that can be named.
struct Baseline<'a> {
    job: Job<'a>,
    unwritten: &'a [Unwritten],
    time: Option<Duration>,
    kernel: &'a Kernel,
    sensitivity: Sensitivity,
    sizes: Sizes,
    memory: Memory<'a>,
    outcome: Outcome,
}

enum Likeness {
    Same,
    /// They differ, but rounding may be the cause.
    Unknown,
    Differs(Difference),
}

fn is_local_size_free(snapshot: &Snapshot, kernel: &Kernel) -> bool {
    snapshot.range.local.is_none() && kernel.required_size.is_none() && !snapshot.knows_local_size
}

fn is_sub_group_size_free(snapshot: &Snapshot, kernel: &Kernel) -> bool {
    kernel.required_sub_group_size.is_none() && !snapshot.knows_sub_group_size
}

pub fn may_depend_on_driver(job: Job) -> Result<bool, String> {
    let (snapshot, (_, kernel)) = (job.snapshot, job.program.kernel(job.snapshot)?);
    let sensitivity = Sensitivity::of(job.program, kernel);
    let may_depend = sensitivity.sees_sub_groups.is_some() && is_sub_group_size_free(snapshot, kernel)
        || sensitivity.sees_groups.is_some() && is_local_size_free(snapshot, kernel);
    Ok(may_depend && is_comparable(&sensitivity, kernel))
}

fn is_comparable(sensitivity: &Sensitivity, kernel: &Kernel) -> bool {
    sensitivity.follows_atomics.then(|| not_compared(kernel, "they may follow the order of its atomics")).is_none()
}

fn not_compared(kernel: &Kernel, reason: &str) {
    journal::not_checked(format!("the results of kernel `{}` were not compared, since {reason}", kernel.name));
}

pub fn against_other_sizes(
    job: Job,
    unwritten: &[Unwritten],
    time: Option<Duration>,
) -> Result<Option<Finding>, String> {
    let (snapshot, time) = (job.snapshot, time.map(|time| LONGER * time));
    let baseline = Baseline::new(job, unwritten, time)?;
    let Baseline { kernel, sensitivity, sizes, .. } = &baseline;
    let sub_groups = SUB_GROUP_SIZES.map(|sub_group| (Sizes { sub_group, ..*sizes }, sensitivity.sees_sub_groups));
    let most = job.program.recipe.0[0].1.limits.work_group_size;
    let groups = GROUP_SIZES.map(|room| Some(dividing_size(snapshot.range.global, 1, room.min(most).max(1))));
    let groups = groups.into_iter().unique().map(|local| (Sizes { local, ..*sizes }, sensitivity.sees_groups));
    let sub_groups = sub_groups.into_iter().filter(|_| is_sub_group_size_free(snapshot, kernel));
    for (other, loc) in sub_groups.chain(groups.filter(|_| is_local_size_free(snapshot, kernel))) {
        let Some(loc) = loc.filter(|_| other != *sizes && baseline.outcome.findings.is_empty()) else { continue };
        let (memory, outcome) = run(job, unwritten, other, time, |_| {})?;
        let is_cut =
            |outcome: &Outcome| outcome.is_partial && (snapshot.windows.is_empty() || Some(outcome.took) >= time);
        if is_cut(&baseline.outcome) || is_cut(&outcome) || other.local != sizes.local && outcome.is_partial {
            not_compared(kernel, "the launch is too large for the budget; `--replay-all` has none");
            return Ok(None);
        }
        let outputs = snapshot.outputs().map(|(_, view)| memory.data(view)).collect_vec();
        let Likeness::Differs(difference) = baseline.compare(&outputs)? else { continue };
        let (names, help) = match other.local.zip(sizes.local).filter(|(other, own)| other != own) {
            Some((other, own)) => (
                [own, other].map(|size| format!("with work-groups of {}", snapshot.range.spell(size))),
                "pass the local size that the kernel needs, or make it right for any",
            ),
            None => (
                [sizes.sub_group, other.sub_group].map(|size| format!("with sub-groups of {size}")),
                "make the kernel right for any `get_sub_group_size()`, or ask `clGetKernelSubGroupInfo` on the host",
            ),
        };
        let mut finding = baseline.finding(&difference, &names, loc, help);
        finding.notes.extend(
            outcome.findings.first().map(|it| format!("{}, there is also `{}`: {}", names[1], it.rule, it.message)),
        );
        return Ok(Some(finding));
    }
    Ok(None)
}

/// Says whether the outputs were compared, and agree.
pub fn against_device(job: Job, unwritten: &[Unwritten], device: &str, outputs: &[Vec<u8>]) -> Result<bool, String> {
    let baseline = Baseline::new(job, unwritten, None)?;
    if !is_comparable(&baseline.sensitivity, baseline.kernel) {
        return Ok(false);
    }
    let difference = match baseline.compare(&outputs.iter().map(Vec::as_slice).collect_vec())? {
        Likeness::Same => return Ok(true),
        Likeness::Unknown => return Ok(false),
        Likeness::Differs(difference) => difference,
    };
    let (note, help) = match baseline.outcome.findings.first() {
        Some(found) => (format!("the launch also has `{}`, which may be the cause", found.rule), "mend that first"),
        None if may_depend_on_driver(job)? => (
            "the kernel can tell which sizes the driver has chosen".to_owned(),
            "replay it with `--vary`: if that finds nothing, suspect the driver",
        ),
        None => {
            ("Clarify finds no fault in the launch".to_owned(), "suspect the driver, and send its makers the capture")
        }
    };
    let names = ["on the built-in device".to_owned(), format!("on {device}")];
    let mut finding = baseline.finding(&difference, &names, baseline.kernel.loc, help);
    finding.notes.push(note);
    journal::finding_in(finding, std::slice::from_ref(&job.snapshot.kernel), &[]);
    Ok(false)
}

fn run<'a>(
    job: Job<'a>,
    unwritten: &[Unwritten],
    sizes: Sizes,
    time: Option<Duration>,
    prepare: impl FnOnce(&mut Memory),
) -> Result<(Memory<'a>, Outcome), String> {
    let mut memory = Memory::new(job.snapshot, job.data, unwritten).map_err(cannot_run)?;
    prepare(&mut memory);
    let outcome = job.program.run(job.snapshot, (&mut memory, unwritten), sizes, time)?;
    Ok((memory, outcome))
}

impl<'a> Baseline<'a> {
    fn new(job: Job<'a>, unwritten: &'a [Unwritten], time: Option<Duration>) -> Result<Self, String> {
        let (snapshot, (_, kernel)) = (job.snapshot, job.program.kernel(job.snapshot)?);
        let mut sizes = Sizes::of(snapshot);
        let chosen = || dividing_size(snapshot.range.global, sizes.sub_group.into(), PREFERRED_GROUP);
        sizes.local = sizes.local.or(kernel.required_size).or_else(|| Some(chosen()));
        let (memory, outcome) = run(job, unwritten, sizes, time, |_| {})?;
        let sensitivity = Sensitivity::of(job.program, kernel);
        Ok(Baseline { job, unwritten, time, kernel, sensitivity, sizes, memory, outcome })
    }

    /// Finds the first difference that rounding does not explain, even where the kernel amplifies it.
    fn compare(&self, outputs: &[&[u8]]) -> Result<Likeness, String> {
        let snapshot = self.job.snapshot;
        let comparer = Comparer::new(snapshot, self.kernel, &self.sensitivity, &self.memory);
        let found = snapshot
            .outputs()
            .zip(outputs)
            .filter_map(|((index, view), it)| Some((view, comparer.difference(index, view, it)?)));
        let mut found = found.collect_vec();
        // A launch with a fault may give other results each time, whatever its inputs.
        if found.is_empty() || self.sensitivity.real.is_none() || !self.outcome.findings.is_empty() {
            return Ok(found.into_iter().next().map_or(Likeness::Same, |(_, first)| Likeness::Differs(first)));
        }
        let mut nudged = snapshot.clone();
        for (argument, param) in nudged.arguments.iter_mut().zip(&self.kernel.params) {
            if let (Argument::Bytes(bytes), Some((number, _))) = (argument, param.numbers) {
                nudge(bytes, number);
            }
        }
        let prepare = |memory: &mut Memory| {
            for (view, number) in comparer.real_views() {
                memory
                    .pieces(view)
                    .collect_vec()
                    .into_iter()
                    .for_each(|it| nudge(&mut memory.data_mut(view)[it], number));
            }
        };
        let (moved, _) = run(Job { snapshot: &nudged, ..self.job }, self.unwritten, self.sizes, self.time, prepare)?;
        found.retain(|(view, difference)| comparer.difference(difference.argument, view, moved.data(view)).is_none());
        found.is_empty().then(|| not_compared(self.kernel, "the last bits of its inputs change them too"));
        Ok(found.into_iter().next().map_or(Likeness::Unknown, |(_, first)| Likeness::Differs(first)))
    }

    /// `names` say what gave each value, and `loc` is where the kernel can tell them apart.
    fn finding(&self, difference: &Difference, names: &[String; 2], loc: Loc, help: &str) -> Finding {
        let Difference { argument, place, values: [own, other], count } = difference;
        let (param, range) = (&self.kernel.params[*argument], self.job.snapshot.range);
        let at = |(loc, label): (Loc, &str)| {
            Some(Location { label: label.to_owned(), ..self.job.program.module.locate(loc)? })
        };
        let cause = if loc == self.kernel.loc { "its results differ" } else { "this depends on the driver's choice" };
        let mut notes = vec![format!("the launch has {} work-items", range.spell(range.global))];
        notes.extend((*count > 1).then(|| format!("{count} numbers in that argument differ")));
        Finding {
            rule: Rule::DriverDependentResult,
            severity: Severity::Warning,
            message: format!(
                "kernel `{}` leaves {own} in {place} of {} {}, but {other} {}",
                self.kernel.name,
                name_argument(*argument, &param.name),
                names[0],
                names[1]
            ),
            count: 1,
            library: None,
            profiles: Vec::new(),
            locations: [(loc, cause), (param.loc, "this output differs")].into_iter().filter_map(at).collect(),
            notes,
            help: Some(help.to_owned()),
        }
    }
}

/// Moves each floating number by a few units in its last place, away from zero or towards it.
fn nudge(bytes: &mut [u8], number: Number) {
    let (size, mut random) = (number.ty().bytes() as usize, fastrand::Rng::with_seed(bytes.len() as u64));
    for element in bytes.chunks_exact_mut(size).filter(|_| number.ty().is_float()) {
        // Zeros, infinities and NaNs mean something, and no rounding moves them.
        if crate::compare::real(element).is_normal() {
            element[0] ^= random.u8(1..4);
        }
    }
}
