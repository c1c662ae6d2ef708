//! Sorts the data races of a launch by their cause, and puts them into words.

use clarify_guard::shadow::{Between, Doubt, Kind, Witness};
use clarify_guard::wording::{TargetKind, tuple};
use clarify_ir::{ImageAccess, Loc, Module, ParamKind, Place, Space};
use clarify_report::{Finding, Rule, Severity};

use super::groups::meeting_function;
use super::remedies::{self, Remedy};
use super::{Wording, declared, target};
use crate::Argument;
use crate::run::Launch;
use crate::run::faults::{Fault, Pair, Tally};

/// The races that one change would mend have this in common.
#[derive(PartialEq)]
enum Cause {
    /// It lacks a flag.
    Barrier(Loc),
    Lines([(String, u32); 2]),
}

/// One finding for each cause.
pub fn findings(launch: &Launch, tallies: &[(Loc, Tally)]) -> Vec<Finding> {
    let races: Vec<Race> = tallies.iter().filter_map(|&(_, tally)| Race::new(launch, tally)).collect();
    let mut causes: Vec<(Cause, Vec<&Race>)> = Vec::new();
    for race in &races {
        // A flag is no cure for accesses that also meet those of another work-group.
        let is_curable = || !races.iter().any(|other| other.lines == race.lines && !other.is_in_one_group());
        let cause = race.barrier().filter(|_| is_curable()).map_or(Cause::Lines(race.lines.clone()), Cause::Barrier);
        match causes.iter_mut().find(|(known, _)| *known == cause) {
            Some((_, alike)) => alike.push(race),
            None => causes.push((cause, vec![race])),
        }
    }
    causes.into_iter().map(|(cause, races)| finding(launch, &cause, races)).collect()
}

fn finding(launch: &Launch, cause: &Cause, mut races: Vec<&Race>) -> Finding {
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
        Cause::Lines(_) => {
            let [(loc, label), other] = example.accesses();
            let Remedy { but, help, place, notes } = remedies::of(example);
            let others = [other].into_iter().chain(place).chain(declared(launch.object(example.object).declared));
            let deed = format!("{}, {but}", example.deed());
            (loc, Wording { rule: Rule::DataRace, deed, label, help, others: others.collect() }, notes)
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
    let (flags, mut others) = (flags.join(" | "), Vec::from(races[0].accesses()));
    let mut rest: Vec<_> = races.iter().flat_map(|race| race.accesses()).collect();
    rest.retain(|(loc, _)| others.iter().all(|(shown, _)| shown != loc));
    rest.sort_by_key(|&(loc, _)| loc);
    rest.dedup_by_key(|&mut (loc, _)| loc);
    others.extend(rest);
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
    pub launch: &'a Launch<'a>,
    pub pair: Pair,
    object: usize,
    offset: u64,
    count: u64,
    /// Both work-items write the element at one place, or update it.
    pub is_collision: bool,
    /// Of the two accesses, sorted. A collision has that of its write twice.
    pub lines: [(String, u32); 2],
}

impl<'a> Race<'a> {
    fn new(launch: &'a Launch<'a>, tally: Tally) -> Option<Race<'a>> {
        let Fault::Race { object, offset, pair } = tally.fault else { return None };
        let module = &launch.variant.linked.module;
        let [own, other] = [pair.own, pair.other].map(|witness| launch.variant.sites[witness.site as usize].loc);
        let is_collision = pair.own.class.kind == Kind::Write
            && match pair.other.class.kind {
                Kind::Write => own == other,
                Kind::Read | Kind::VolatileRead => spelling(module, own).eq(spelling(module, other)),
                _ => false,
            };
        let line = |loc| module.locate(loc).map(|at| (at.file, at.line)).unwrap_or_default();
        let mut lines = [own, if is_collision { own } else { other }].map(line);
        lines.sort();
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

    /// The barrier that was meant to order the accesses.
    fn barrier(&self) -> Option<Loc> {
        let loc = match self.pair.between {
            _ if self.pair.doubt == Some(Doubt::UnequalScopes) || self.kinds().iter().all(|it| it.is_atomic()) => {
                return None;
            }
            Between::Barrier(region) => self.launch.variant.barrier_before(region),
            Between::SubGroupBarrier(site) => self.launch.variant.sites[site as usize].loc,
            _ => return None,
        };
        meeting_function(self.launch, loc).is_some_and(|name| name.ends_with("barrier")).then_some(loc)
    }

    pub fn target(&self) -> TargetKind {
        target(self.launch, &self.launch.object(self.object)).kind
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

    fn accesses(&self) -> [(Loc, String); 2] {
        let label = |witness: Witness| format!("{} {} here", self.agent(witness), verb(witness.class.kind));
        let [own, other] = self.locs();
        [(own, label(self.pair.own)), (other, label(self.pair.other))]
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

/// The text at a place, and that of each use of a macro that led there.
fn spelling(module: &Module, loc: Loc) -> impl Iterator<Item = &[u8]> {
    module.places.get(loc).into_iter().flat_map(|Place { sources, span }| {
        sources.uses(*span).filter_map(|span| sources.bytes(span)).map(|(file, range)| &file.bytes[range])
    })
}

/// The words for a byte of an object, or a pixel if it is an image.
pub fn place(launch: &Launch, object: usize, offset: u64) -> String {
    let target = target(launch, &launch.object(object));
    if let TargetKind::Image(index) = target.kind
        && let Argument::Image(image) = &launch.arguments[index]
        && let ParamKind::Image(kind, _) = launch.variant.linked.kernel.params[index].kind
    {
        return format!("pixel {} of {target}", tuple(&image.pixel_at(kind, offset)));
    }
    format!("offset {offset} of {target}")
}
