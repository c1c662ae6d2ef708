//! Sorts the data races of a launch by their cause, and puts them into words.

mod remedies;
mod setting;

use std::collections::BTreeMap;

use clarify_ir::{ImageAccess, Loc, ParamKind, Space};
use clarify_launch::{Argument, TargetKind, tuple};
use clarify_report::{Finding, Rule, Severity};
use clarify_shadow::{Between, Doubt, Kind, Witness};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::meeting_function;
use super::{Wording, declared};
use crate::run::Execution;
use crate::run::faults::{Fault, Pair, Tally};
use remedies::Remedy;

/// The races that one change would mend have this in common.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Cause {
    /// It lacks a flag.
    Barrier(Loc),
    /// That of the access that the report starts from.
    Line(Line),
}

/// A file, and a line of it.
type Line = (String, u32);

/// One finding for each cause.
pub fn findings(launch: &Execution, tallies: &[(Loc, Tally)]) -> Vec<Finding> {
    let races: Vec<Race> = tallies.iter().filter_map(|&(_, tally)| Race::new(launch, tally)).collect();
    // A flag is no cure for accesses that also meet those of another work-group.
    let incurable: FxHashSet<_> = races.iter().filter(|race| !race.is_in_one_group()).map(|race| &race.lines).collect();
    let (mut barriers, mut causes) = (FxHashMap::default(), IndexMap::<_, Vec<_>>::new());
    for race in &races {
        let barrier = *barriers.entry(race.pair.between).or_insert_with(|| barrier(launch, race.pair.between));
        let barrier = barrier.filter(|_| !race.is_of_scopes() && !incurable.contains(&race.lines));
        causes
            .entry(barrier.map_or_else(|| Cause::Line(race.lines[0].clone()), Cause::Barrier))
            .or_default()
            .push(race);
    }
    causes.into_iter().map(|(cause, races)| finding(launch, &cause, races)).collect()
}

/// The barrier that was meant to order two accesses.
fn barrier(launch: &Execution, between: Between) -> Option<Loc> {
    let loc = match between {
        Between::Barrier(region) => launch.variant.barrier_before(region),
        Between::SubGroupBarrier(site) => launch.variant.sites[site as usize].loc,
        _ => return None,
    };
    meeting_function(launch, loc).is_some_and(super::groups::is_barrier).then_some(loc)
}

/// Those of the first race, and then the others in the order of the source, each once.
fn accesses(races: &[&Race]) -> Vec<(Loc, String)> {
    let mut rest = BTreeMap::new();
    for race in races {
        for (loc, witness) in race.locs().into_iter().zip([race.pair.own, race.pair.other]) {
            rest.entry(loc).or_insert_with(|| race.label(witness));
        }
    }
    let (first, locs) = (races[0], races[0].locs());
    rest.retain(|loc, _| !locs.contains(loc));
    locs.into_iter().zip([first.pair.own, first.pair.other].map(|it| first.label(it))).chain(rest).collect()
}

fn finding(launch: &Execution, cause: &Cause, mut races: Vec<&Race>) -> Finding {
    // The example is the race that is hardest to mend.
    races.sort_by_key(|race| {
        (
            race.pair.doubt,
            race.is_in_one_group(),
            !race.is_collision,
            race.pair.own.class.kind,
            race.pair.other.class.kind.writes(),
        )
    });
    let (example, linked) = (races[0], &launch.variant.linked);
    let (loc, wording, mut notes) = match *cause {
        Cause::Barrier(barrier) => (barrier, across_barrier(&races), Vec::new()),
        Cause::Line(_) => {
            let Remedy { but, help, place, notes } = remedies::of(example);
            let mut others = accesses(&races);
            let (loc, label) = others.remove(0);
            others.splice(1..1, place);
            others.extend(declared(launch.target(example.object).declared));
            let deed = format!("{}, {but}", example.deed());
            (loc, Wording { rule: Rule::DataRace, deed, label, help, others }, notes)
        }
    };
    let count = races.iter().map(|race| race.count).sum();
    let mut finding =
        wording.finding(&linked.module, &linked.kernel, launch.range, loc, launch.id_of(example.pair.own), count);
    finding.notes.append(&mut notes);
    Finding { severity: if example.pair.doubt.is_some() { Severity::Warning } else { Severity::Error }, ..finding }
}

fn across_barrier(races: &[&Race]) -> Wording {
    let mut lacked: Vec<_> = races.iter().map(|race| race.fence()).collect();
    lacked.sort_unstable();
    lacked.dedup();
    let (flags, memories): (Vec<_>, Vec<_>) = lacked.into_iter().unzip();
    let (flags, others) = (flags.join(" | "), accesses(races));
    Wording {
        rule: Rule::DataRace,
        deed: format!("{}, but the barrier between them lacks `{}`", races[0].deed(), races[0].fence().0),
        label: format!("this barrier does not order {}", memories.join(" or ")),
        help: format!("add `{flags}` to the barrier's flags, with `|`"),
        others,
    }
}

/// An example of the races between two sites.
pub struct Race<'a> {
    pub launch: &'a Execution<'a>,
    pub pair: Pair,
    object: usize,
    offset: u64,
    count: u64,
    /// Both work-items write the element at one place, or update it.
    pub is_collision: bool,
    pub lines: [Line; 2],
}

impl<'a> Race<'a> {
    fn new(launch: &'a Execution<'a>, tally: Tally) -> Option<Race<'a>> {
        let Fault::Race { object, offset, pair } = tally.fault else { return None };
        let module = &launch.variant.linked.module;
        let [own, other] = [pair.own, pair.other].map(|witness| launch.variant.sites[witness.site as usize].loc);
        let is_collision = pair.own.class.kind == Kind::Write
            && match pair.other.class.kind {
                Kind::Write => own == other,
                Kind::Read | Kind::VolatileRead => module.spelling(own) == module.spelling(other),
                _ => false,
            };
        let lines = [own, other].map(|loc| module.locate(loc).map(|at| (at.file, at.line)).unwrap_or_default());
        Some(Race { launch, pair, object, offset, count: tally.count, lines, is_collision })
    }

    /// A kernel that does not see its groups is run in groups of our own choosing.
    pub fn is_in_one_group(&self) -> bool {
        self.pair.between != Between::Groups && self.launch.variant.linked.sees_groups
    }

    pub fn locs(&self) -> [Loc; 2] {
        [self.pair.own, self.pair.other].map(|witness| self.launch.variant.sites[witness.site as usize].loc)
    }

    pub fn kinds(&self) -> [Kind; 2] {
        [self.pair.own.class.kind, self.pair.other.class.kind]
    }

    fn is_of_scopes(&self) -> bool {
        self.pair.doubt == Some(Doubt::UnequalScopes) || self.kinds().iter().all(|kind| kind.is_atomic())
    }

    pub fn target(&self) -> TargetKind {
        self.launch.target(self.object).kind
    }

    /// The flag that orders its memory, and the words for that.
    pub fn fence(&self) -> (&'static str, &'static str) {
        let params = &self.launch.variant.linked.kernel.params;
        match self.target() {
            TargetKind::LocalArgument(_) | TargetKind::Variable(Space::Local) => {
                ("CLK_LOCAL_MEM_FENCE", "local memory")
            }
            TargetKind::Image(index) if matches!(params[index].kind, ParamKind::Image(_, ImageAccess::ReadWrite)) => {
                ("CLK_IMAGE_MEM_FENCE", "images")
            }
            _ => ("CLK_GLOBAL_MEM_FENCE", "global memory"),
        }
    }

    pub fn agent(&self, witness: Witness) -> String {
        match witness.class.kind.is_copy() {
            true if self.pair.between == Between::Groups && witness != self.pair.own => {
                "another work-group's asynchronous copy".to_owned()
            }
            true => "an asynchronous copy".to_owned(),
            false => self.launch.range.work_item(self.launch.id_of(witness)),
        }
    }

    fn label(&self, witness: Witness) -> String {
        format!("{} {} here", self.agent(witness), verb(witness.class.kind))
    }

    fn deed(&self) -> String {
        let [own, other] = self.kinds();
        let overwrites = own == Kind::Write && other == Kind::Write;
        format!(
            "{}{} {}, and {} {} it",
            if own.is_copy() { "has an asynchronous copy that " } else { "" },
            verb(own),
            place(self.launch, self.object, self.offset),
            self.agent(self.pair.other),
            if overwrites { "writes another value to" } else { verb(other) }
        )
    }
}

fn verb(kind: Kind) -> &'static str {
    match (kind.is_atomic(), kind.writes()) {
        (false, true) => "writes",
        (false, false) => "reads",
        (true, true) => "atomically updates",
        (true, false) => "atomically reads",
    }
}

/// The words for a byte of an object, or a pixel if it is an image.
pub fn place(launch: &Execution, object: usize, offset: u64) -> String {
    let target = launch.target(object);
    if let TargetKind::Image(index) = target.kind
        && let Argument::Image(image) = &launch.arguments[index]
        && let ParamKind::Image(kind, _) = launch.variant.linked.kernel.params[index].kind
    {
        return format!("pixel {} of {target}", tuple(&image.pixel_at(kind, offset)));
    }
    format!("offset {offset} of {target}")
}
