//! Turns the faults of a launch into findings: one for each fault, and none for its consequences.

mod bounds;
mod domain;
mod groups;
mod images;
mod races;
mod remedies;
mod setting;
mod uninit;

use clarify_guard::Origin;
use clarify_guard::wording::{Target, TargetKind, Wording, declared};
use clarify_ir::{Fault as Check, Loc, Space};
use clarify_report::{Checks, Finding, Rule};
use rustc_hash::FxHashSet;

use super::Launch;
use super::faults::{Fault, Faults, Tally};
use super::unwritten::Stored;
use crate::memory_map::Record;
use crate::objects::{KnownObject, Memory};
use crate::{Argument, Outcome};

/// What makes two tallies one fault.
#[derive(PartialEq)]
enum Identity {
    Place(Rule, String, u32, u32),
    Divergence,
}

pub fn findings(launch: &Launch, faults: Faults, stored: &Stored) -> Outcome {
    let misuse = images::read_and_written(launch);
    let mut tallies: Vec<_> =
        faults.into_sorted().into_iter().map(|(site, tally)| (place_of(launch, site, &tally), tally)).collect();
    // An image that is given both to read and to write races with itself.
    tallies.retain(|(_, tally)| misuse.is_none() || !is_image_race(launch, tally.fault));
    // There may be a race for each pair of sites, but one on each object has all their consequences.
    let (mut raced, mut suspects) = (FxHashSet::default(), tallies.clone());
    suspects.retain(|(_, it)| if let Fault::Race { object, .. } = it.fault { raced.insert(object) } else { true });
    let causes = tallies.iter().filter(|(loc, tally)| !is_consequence(launch, *loc, tally.fault, &suspects));
    let (unwritten, others): (Vec<_>, Vec<_>) = causes.partition(|(_, tally)| tally.fault.origin().is_some());
    let (races, others): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|(_, it)| matches!(it.fault, Fault::Race { .. }));
    // `a[i] += 1` is a read and a write, but one fault: they are counted apart, and the larger count is given.
    let mut merged: Vec<(Identity, Finding, [u64; 2])> = Vec::new();
    for (loc, tally) in others {
        let finding = finding(launch, loc, &tally);
        let identity = identity(&finding, tally.fault);
        let index = merged.iter().position(|(known, ..)| *known == identity).unwrap_or_else(|| {
            merged.push((identity, finding, [0; 2]));
            merged.len() - 1
        });
        let counts = &mut merged[index].2;
        match tally.fault {
            Fault::Outside(touch) | Fault::Misaligned { touch, .. } if touch.usage == Record::WritableSize => {
                counts[1] += tally.count
            }
            _ => counts[0] += tally.count,
        }
    }
    merged.retain(|(_, finding, _)| launch.variant.checks.contains(group_of(finding.rule)));
    let counted = |(_, finding, [reads, writes]): (_, _, [u64; 2])| Finding { count: reads.max(writes), ..finding };
    let mut outcome = Outcome {
        findings: merged.into_iter().map(counted).chain(races::findings(launch, &races)).chain(misuse).collect(),
        ..Outcome::default()
    };
    uninit::add_findings(launch, &unwritten, stored, &mut outcome);
    outcome
}

fn is_image_race(launch: &Launch, fault: Fault) -> bool {
    matches!(fault, Fault::Race { object, .. } if matches!(target(launch, &launch.object(object)).kind, TargetKind::Image(_)))
}

fn group_of(rule: Rule) -> Checks {
    match rule {
        Rule::DataRace | Rule::BarrierDivergence | Rule::AsyncCopyMisuse | Rule::BuiltinDomain => Checks::RACES,
        _ => Checks::BOUNDS,
    }
}

fn place_of(launch: &Launch, site: u32, tally: &Tally) -> Loc {
    match tally.fault {
        Fault::Diverged { region, .. } => launch.variant.barrier_before(region),
        _ => launch.variant.sites[site as usize].loc,
    }
}

fn is_divergence(fault: Fault) -> bool {
    matches!(
        fault,
        Fault::Diverged { .. } | Fault::Failed { fault: Check::SubGroupIncomplete | Check::SubGroupFlags, .. }
    )
}

fn is_broadcast(fault: Fault) -> bool {
    matches!(fault, Fault::Failed { fault: Check::BroadcastDiffers | Check::BroadcastOutside, .. })
}

fn identity(finding: &Finding, fault: Fault) -> Identity {
    match fault {
        _ if is_divergence(fault) => Identity::Divergence,
        _ => {
            let main = finding.locations.first().cloned().unwrap_or_default();
            Identity::Place(finding.rule, main.file, main.line, main.column)
        }
    }
}

fn is_consequence(launch: &Launch, loc: Loc, fault: Fault, all: &[(Loc, Tally)]) -> bool {
    let loc_of = |site: u32| launch.variant.sites[site as usize].loc;
    let origin = fault.origin();
    all.iter().any(|&(cause_at, Tally { fault: cause, .. })| match (cause, fault) {
        (_, Fault::Race { .. } | Fault::Copy(_)) if is_divergence(cause) => true,
        _ if origin.is_some() && (is_divergence(cause) || matches!(cause, Fault::Copy(_))) => true,
        _ if matches!(origin, Some(Origin::Shuffle(_))) && is_broadcast(cause) => true,
        _ if is_broadcast(fault) && is_divergence(cause) => true,
        (Fault::Copy(copy), Fault::Race { pair, .. }) => [loc, loc_of(pair.other.site)].contains(&loc_of(copy.site())),
        (Fault::Race { object, .. }, _) => origin == Some(Origin::Object(object as u32)),
        // An unwritten coordinate is the fault, and not the value that it happens to have.
        (Fault::Unwritten { check, .. }, Fault::Failed { .. }) => check != Check::UnwrittenStored && cause_at == loc,
        _ => false,
    })
}

fn finding(launch: &Launch, loc: Loc, tally: &Tally) -> Finding {
    let linked = &launch.variant.linked;
    let wording = match tally.fault {
        Fault::Outside(touch) => bounds::described(launch, touch).outside(),
        Fault::Forbidden { touch, reads } => bounds::described(launch, touch).forbidden(reads),
        Fault::Misaligned { touch, align, address } => bounds::described(launch, touch).misaligned(align, address),
        Fault::Failed { fault, details } => bounds::failed(launch, loc, fault, details),
        Fault::Race { .. } => unreachable!("races are sorted by their cause"),
        Fault::OwnPixel { object, offset, written } => images::own_pixel(launch, object, offset, written),
        Fault::Diverged { other, how, .. } => groups::divergence(launch, loc, other, how),
        Fault::Copy(fault) => groups::copy(launch, fault),
        Fault::Unwritten { .. } => unreachable!("they are gathered by origin"),
    };
    wording.finding(&linked.module, &linked.kernel, launch.range, loc, tally.item, tally.count)
}

fn target(launch: &Launch, object: &KnownObject) -> Target {
    let (kind, size) = match object.memory {
        Memory::None | Memory::ArgumentShadow(_) | Memory::ArgumentTags(_) => (TargetKind::Null, 0),
        Memory::Unknown => (TargetKind::Wild, 0),
        Memory::Argument(index) => match launch.arguments[index] {
            Argument::Buffer(buffer) if index >= launch.variant.linked.kernel.params.len() => {
                (TargetKind::Indirect, buffer.size)
            }
            Argument::Buffer(buffer) => (TargetKind::Buffer(index, buffer.offset), buffer.size),
            Argument::Local(size) => (TargetKind::LocalArgument(index), size),
            Argument::Image(_) => (TargetKind::Image(index), 0),
            _ => (TargetKind::NullArgument(index), 0),
        },
        Memory::Static { space, size, .. } => (TargetKind::Variable(space), size),
        Memory::Local { size, .. } => (TargetKind::Variable(Space::Local), size),
        Memory::Private { size, .. } => (TargetKind::Variable(Space::Private), size),
    };
    Target { kind, name: object.name.clone(), size, declared: object.declared }
}
