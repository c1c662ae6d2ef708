//! The order that release and acquire atomics, or fences around relaxed ones, give to other accesses.
//!
//! Releases are numbered as they happen. A work-item that acquires from a location learns of the releases in its
//! present release sequence, and of all that those releasers knew. Where this errs, it is towards more order, and so
//! never gives a false alarm: a fence passes on what its work-item learns later, and a fence before a barrier counts as
//! one that the whole team makes after it.

use std::ops::Range;

use clarify_ir::ordering::{ACQUIRE, GLOBAL_FENCE, IMAGE_FENCE, LEGACY_SCOPE, LOCAL_FENCE, RELAXED, RELEASE, SEQ_CST};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::group::Group;
use crate::knowledge::{Channel, Known, Style, Team};
use crate::marks::Witness;
use crate::scopes::{Memory, MemoryScope, Scopes};

/// Bounds the memory that a launch's releases take.
const MOST_RELEASES: u64 = 1 << 22;

/// One that has just been made.
#[derive(Clone, Copy)]
pub struct Atomic {
    pub address: u64,
    pub memory: Memory,
    pub order: u32,
    pub scope: u32,
    pub reads: bool,
    pub writes: bool,
}

/// How an earlier access stands to a later one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Unordered,
    /// It would come before it, if scopes need not be equal.
    Doubtful,
    Before,
}

fn acquires(order: u32) -> bool {
    order != RELAXED && order != RELEASE
}

fn releases(order: u32) -> bool {
    order != RELAXED && order != ACQUIRE
}

/// An atomic has no flags.
fn style(flags: u32, order: u32, scope: u32) -> Style {
    let fences_both = !flags & (LOCAL_FENCE | GLOBAL_FENCE) == 0;
    Style { reach: MemoryScope::of(scope), is_legacy: scope == LEGACY_SCOPE, is_seq_cst: order == SEQ_CST, fences_both }
}

/// A release fence, or the release of an atomic itself. It publishes accesses from before these times.
#[derive(Clone, Copy)]
struct Releaser {
    /// The memories whose atomics can carry it.
    flags: u32,
    /// Those of them for which a barrier has followed it.
    handed_on: u32,
    style: Style,
    own: u64,
    copies: u64,
    /// For each memory.
    sub_group: [u64; 2],
    group: [u64; 2],
}

#[derive(Default)]
struct Fences(SmallVec<[Releaser; 1]>);

impl Fences {
    fn add(&mut self, new: Releaser) {
        let Some(old) = self.0.iter_mut().find(|old| (old.flags, old.style) == (new.flags, new.style)) else {
            return self.0.push(new);
        };
        let latest = |a: [u64; 2], b: [u64; 2]| [a[0].max(b[0]), a[1].max(b[1])];
        let (sub_group, group) = (latest(old.sub_group, new.sub_group), latest(old.group, new.group));
        *old = Releaser { own: old.own.max(new.own), copies: old.copies.max(new.copies), sub_group, group, ..new };
    }

    /// Those that a barrier with these flags is the first to follow, as they hold for the rest of its team.
    fn hand_on(&mut self, flags: u32) -> impl Iterator<Item = Releaser> {
        self.0.iter_mut().filter_map(move |fence| {
            let flags = fence.flags & flags & !fence.handed_on;
            fence.handed_on |= flags;
            (flags != 0).then_some(Releaser { flags, handed_on: 0, own: 0, ..*fence })
        })
    }
}

/// What the releases of one channel pass on to an acquire.
#[derive(Clone)]
struct Offer {
    /// The memory of the atomic, the style of the releases, and the reach of the team that made them.
    terms: (Memory, Style, MemoryScope),
    /// Where its release sequence starts.
    first: u64,
    known: [Known; 2],
}

impl Offer {
    fn pass_to(&self, known: &mut [Known; 2], acquirer: Style, scopes: Scopes) {
        let (own, releaser, team) = self.terms;
        let reach = acquirer.reach.within(own);
        // Both scopes hold both work-items just if they are in one team of the narrower.
        if reach.max(releaser.reach) != team {
            return;
        }
        let is_certain = reach == releaser.reach || acquirer.is_legacy || releaser.is_legacy || !scopes.must_be_equal;
        for memory in releaser.memories(acquirer, own) {
            let (known, offered) = (&mut known[memory as usize], &self.known[memory as usize]);
            if is_certain { known.merge(offered) } else { known.merge_in_doubt(offered) }
        }
    }
}

#[derive(Default)]
struct ItemSync {
    known: [Known; 2],
    /// What its atomics have read, which an acquire fence may yet take up.
    read: Vec<Offer>,
    fences: Fences,
}

#[derive(Default)]
pub struct GroupSync {
    items: FxHashMap<u32, ItemSync>,
    /// These two hold for every work-item, since a barrier.
    known: [Known; 2],
    fences: Fences,
}

fn named_by(flags: u32) -> impl Iterator<Item = usize> {
    Memory::BOTH.into_iter().filter(move |memory| flags & memory.flag() != 0).map(|memory| memory as usize)
}

impl GroupSync {
    pub fn pass_barrier(&mut self, flags: u32, time: u64) {
        for item in self.items.values_mut() {
            named_by(flags).for_each(|memory| self.known[memory].merge(&std::mem::take(&mut item.known[memory])));
            // Programs fence in every work-item, meet at a barrier, and let one of them tell the other groups.
            for mut fence in item.fences.hand_on(flags) {
                named_by(flags).for_each(|memory| fence.group[memory] = time);
                self.fences.add(Releaser { sub_group: [0; 2], ..fence });
            }
        }
    }

    /// These work-items pass a barrier of their own.
    pub fn share(&mut self, members: Range<u32>, flags: u32, time: u64) {
        if self.items.is_empty() {
            return;
        }
        let (mut known, mut fences) = (<[Known; 2]>::default(), Fences::default());
        for member in members.clone() {
            let item = self.items.entry(member).or_default();
            named_by(flags).for_each(|memory| known[memory].merge(&item.known[memory]));
            for mut fence in item.fences.hand_on(flags) {
                named_by(flags).for_each(|memory| fence.sub_group[memory] = time);
                fences.add(fence);
            }
        }
        for member in members {
            let item = self.items.entry(member).or_default();
            named_by(flags).for_each(|memory| item.known[memory].clone_from(&known[memory]));
            fences.0.iter().for_each(|&fence| item.fences.add(fence));
        }
    }

    fn known_to(&self, item: u32, memory: Memory) -> impl Iterator<Item = &Known> + Clone {
        let own = self.items.get(&item).map(|item| &item.known);
        own.into_iter().chain([&self.known]).map(move |known| &known[memory as usize])
    }

    pub fn knows_anything(&self, item: u32, memory: Memory) -> bool {
        self.known_to(item, memory).any(|known| !known.is_empty())
    }
}

impl Group {
    fn release_now(&mut self, item: u32, flags: u32, style: Style) -> Releaser {
        self.time += 1;
        let [sub_group, group] = [self.sub_groups.fenced(item), self.fenced]
            .map(|fenced| [fenced.since(GLOBAL_FENCE | IMAGE_FENCE), fenced.since(LOCAL_FENCE)]);
        Releaser { flags, handed_on: 0, style, own: self.time, copies: self.waited, sub_group, group }
    }

    pub(crate) fn fence(&mut self, item: u32, flags: u32, order: u32, scope: u32, scopes: Scopes) {
        if flags & IMAGE_FENCE != 0 {
            self.pixels.fence(item..item + 1);
        }
        let style = style(flags, order, scope);
        let released = releases(order).then(|| self.release_now(item, flags, style));
        let item = self.sync.items.entry(item).or_default();
        released.into_iter().for_each(|fence| item.fences.add(fence));
        let named = item.read.iter().filter(|offer| acquires(order) && flags & offer.terms.0.flag() != 0);
        named.for_each(|offer| offer.pass_to(&mut item.known, style, scopes));
    }

    /// The teams of a work-item, from the `widest` to the narrowest that a scope of the launch can mean.
    fn teams(
        &self,
        item: u32,
        widest: MemoryScope,
        scopes: Scopes,
    ) -> impl Iterator<Item = (MemoryScope, Team)> + use<> {
        let sub_group = Team::SubGroup(self.number, self.sub_groups.index(item) as u32);
        [
            (MemoryScope::Device, Team::Launch),
            (MemoryScope::WorkGroup, Team::Group(self.number)),
            (MemoryScope::SubGroup, sub_group),
        ]
        .into_iter()
        .filter(move |&(reach, _)| widest <= reach && reach <= scopes.narrowest.max(widest))
    }
}

/// The release sequence that an atomic location is in.
#[derive(Clone, Copy, Default)]
struct Sequence {
    /// It has the location's releases with these numbers.
    first: u64,
    last: u64,
    /// Who made the last.
    releaser: Option<Team>,
}

#[derive(Clone, Copy, PartialEq)]
struct Release {
    before: u64,
    address: u64,
    style: Style,
    sub_group: u32,
    /// Where its release sequence starts.
    first: u64,
}

/// The releases of a launch.
#[derive(Default)]
pub struct Releases {
    count: u64,
    sequences: FxHashMap<u64, Sequence>,
    offers: FxHashMap<(u64, Team), SmallVec<[Offer; 1]>>,
    /// By whose accesses they publish, with their numbers.
    made: FxHashMap<(Team, Memory), Vec<(Release, u64)>>,
}

impl Releases {
    /// Fails if there are too many to remember.
    pub fn synchronise(&mut self, group: &mut Group, item: u32, atomic: Atomic, scopes: Scopes) -> bool {
        if atomic.reads {
            self.acquire(group, item, atomic, scopes);
        } else if let Some(sequence) = self.sequences.get_mut(&atomic.address)
            && sequence.releaser != Some(Team::Item(group.number, item))
        {
            sequence.first = sequence.last + 1;
        }
        if atomic.writes {
            let Atomic { memory, order, scope, .. } = atomic;
            let own = releases(order).then(|| group.release_now(item, memory.flag(), style(0, order, scope)));
            let fences = group.sync.items.get(&item).into_iter().flat_map(|item| &item.fences.0);
            let releasers = fences.chain(&group.sync.fences.0).chain(&own).filter(|it| it.flags & memory.flag() != 0);
            releasers.for_each(|releaser| self.release(group, item, atomic, releaser, scopes));
        }
        self.count < MOST_RELEASES
    }

    fn acquire(&self, group: &mut Group, item: u32, atomic: Atomic, scopes: Scopes) {
        let Some(sequence) = self.sequences.get(&atomic.address) else { return };
        let teams = group.teams(item, atomic.memory.reach(), scopes);
        let offers = teams.filter_map(|(_, team)| self.offers.get(&(atomic.address, team))).flatten();
        for offer in offers.filter(|offer| offer.first == sequence.first) {
            let item = group.sync.items.entry(item).or_default();
            if acquires(atomic.order) {
                offer.pass_to(&mut item.known, style(0, atomic.order, atomic.scope), scopes);
            }
            match item.read.iter_mut().find(|read| read.terms == offer.terms) {
                Some(read) => read.known.iter_mut().zip(&offer.known).for_each(|(read, new)| read.merge(new)),
                None => item.read.push(offer.clone()),
            }
        }
    }

    fn release(&mut self, group: &Group, item: u32, atomic: Atomic, releaser: &Releaser, scopes: Scopes) {
        let (address, own) = (atomic.address, Team::Item(group.number, item));
        let style = Style { reach: releaser.style.reach.within(atomic.memory), ..releaser.style };
        self.count += 1;
        let sequence = self.sequences.entry(address).or_default();
        (sequence.last, sequence.releaser) = (self.count, Some(own));
        let first = sequence.first;

        for (reach, team) in group.teams(item, style.reach, scopes) {
            let (offers, terms) = (self.offers.entry((address, team)).or_default(), (atomic.memory, style, reach));
            offers.retain(|offer| offer.first == first);
            let index = offers.iter().position(|offer| offer.terms == terms).unwrap_or_else(|| {
                offers.push(Offer { terms, first, known: Default::default() });
                offers.len() - 1
            });
            for memory in style.memories(style, atomic.memory) {
                let offered = &mut offers[index].known[memory as usize];
                offered.certain.learn(Channel { address, style, team }, first, self.count);
                group.sync.known_to(item, memory).for_each(|known| offered.merge(known));
            }
        }

        let sub_group = group.sub_groups.index(item) as u32;
        for memory in style.memories(style, atomic.memory) {
            let published = [
                (own, releaser.own),
                (Team::SubGroup(group.number, sub_group), releaser.sub_group[memory as usize]),
                (Team::Group(group.number), releaser.group[memory as usize]),
                (Team::Copiers(group.number), releaser.copies),
            ];
            for (whose, before) in published.into_iter().filter(|&(_, before)| before > 0) {
                let release = Release { before, address, style, sub_group, first };
                let made = self.made.entry((whose, memory)).or_default();
                if made.iter().rev().take(2).all(|(last, _)| *last != release) {
                    made.push((release, self.count));
                }
            }
        }
    }

    /// Of an access that was made at some time, and in some sub-group, to what a work-item does now.
    pub fn order(&self, earlier: (Witness, u64, u32), memory: Memory, sync: &GroupSync, item: u32) -> Order {
        let (Witness { class, group, item: theirs, .. }, time, sub_group) = earlier;
        let members = [Team::Item(group, theirs), Team::SubGroup(group, sub_group), Team::Group(group)];
        let whose = if class.kind.is_copy() { &[Team::Copiers(group)][..] } else { &members };
        let made = whose.iter().filter_map(|&whose| self.made.get(&(whose, memory))).flat_map(|made| made.iter().rev());
        let (mut order, known) = (Order::Unordered, sync.known_to(item, memory));
        for &(release, number) in made.filter(|(release, _)| time < release.before) {
            let teams = [Team::Launch, Team::Group(group), Team::SubGroup(group, release.sub_group)];
            let carries =
                |it: &Channel| (it.address, it.style) == (release.address, release.style) && teams.contains(&it.team);
            if known.clone().any(|known| known.certain.has(number, carries)) {
                return Order::Before;
            } else if known.clone().any(|known| known.doubtful.has(number, carries)) {
                order = Order::Doubtful;
            }
        }
        order
    }
}
