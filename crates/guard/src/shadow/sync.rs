//! The order that release and acquire atomics, or fences around relaxed ones, give to other accesses.
//!
//! Releases are numbered as they happen. A work-item that acquires from a location learns of every release made there
//! so far, and of all that those releasers knew. Where this errs, it is towards more order, and so never gives a false
//! alarm: within a group it ignores which memory a fence names, it forgets which locations were involved once there are
//! many, and after a sub-group's barrier it releases the earlier accesses of the whole work-group.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::group::Group;
use super::{ACQUIRE, ALL_FENCES, GLOBAL_FENCE, RELAXED, RELEASE, reaches_other_groups};

const MOST_CHANNELS: usize = 32;
/// Bounds the memory that a launch's releases take.
const MOST_RELEASES: u64 = 1 << 22;

/// An atomic location, and the work-group that a narrow scope confines it to.
type Channel = (u64, Option<u64>);

#[derive(Clone, Default)]
struct Knowledge {
    /// Every release up to this number, wherever it was made.
    all_until: u64,
    until: SmallVec<[(Channel, u64); 2]>,
}

impl Knowledge {
    fn has(&self, channel: Channel, number: u64) -> bool {
        number <= self.all_until || self.until.iter().any(|&(known, until)| known == channel && number <= until)
    }

    fn learn(&mut self, channel: Channel, number: u64) {
        match self.until.iter_mut().find(|(known, _)| *known == channel) {
            Some((_, until)) => *until = number.max(*until),
            None if number > self.all_until => self.until.push((channel, number)),
            None => {}
        }
        if self.until.len() > MOST_CHANNELS {
            self.all_until = self.until.drain(..).map(|(_, until)| until).fold(self.all_until, u64::max);
        }
    }

    fn merge(&mut self, other: &Knowledge) {
        self.all_until = self.all_until.max(other.all_until);
        other.until.iter().for_each(|&(channel, number)| self.learn(channel, number));
    }

    fn is_empty(&self) -> bool {
        self.all_until == 0 && self.until.is_empty()
    }
}

/// What a release publishes: its work-item's accesses before one time, and its group's before another.
#[derive(Clone, Copy)]
struct Published {
    own_before: u64,
    group_before: u64,
    wide: bool,
}

#[derive(Default)]
struct ItemSync {
    known: Knowledge,
    /// Read by relaxed atomics, from narrow and from wide channels, and waiting for an acquire fence.
    pending: [Knowledge; 2],
    fence: Option<Published>,
}

#[derive(Default)]
pub struct GroupSync {
    items: FxHashMap<u32, ItemSync>,
    /// These two hold for every work-item, since the last barrier.
    known: Knowledge,
    fence: Option<Published>,
}

impl GroupSync {
    pub fn pass_barrier(&mut self, time: u64, global_since: u64) {
        for item in self.items.values_mut() {
            self.known.merge(&std::mem::take(&mut item.known));
            // Programs fence in every work-item, meet at a barrier, and let one of them tell the other groups.
            if let Some(fence) = item.fence.take() {
                let group_before = if global_since == time { time } else { fence.own_before.max(fence.group_before) };
                let wide = fence.wide || self.fence.is_some_and(|other| other.wide);
                let group_before = self.fence.map_or(group_before, |other| other.group_before.max(group_before));
                self.fence = Some(Published { own_before: 0, group_before, wide });
            }
        }
    }

    /// These work-items pass a barrier of their own.
    pub fn share(&mut self, members: Range<u32>, time: u64) {
        if self.items.is_empty() {
            return;
        }
        let (mut known, mut wide) = (Knowledge::default(), None);
        for item in members.clone().filter_map(|member| self.items.get(&member)) {
            known.merge(&item.known);
            wide = wide.max(item.fence.map(|fence| fence.wide));
        }
        for member in members {
            let item = self.items.entry(member).or_default();
            item.known.clone_from(&known);
            item.fence = wide.map(|wide| Published { own_before: time, group_before: time, wide });
        }
    }

    pub fn knows_anything(&self, item: u32) -> bool {
        !self.known.is_empty() || self.items.get(&item).is_some_and(|item| !item.known.is_empty())
    }
}

fn acquires(order: u32) -> bool {
    order != RELAXED && order != RELEASE
}

fn releases(order: u32) -> bool {
    order != RELAXED && order != ACQUIRE
}

impl Group {
    fn publish_now(&mut self, item: u32, scope: u32) -> Published {
        self.time += 1;
        let group_before = self.sub_groups.fenced(item).since(ALL_FENCES).max(self.fenced.since(GLOBAL_FENCE));
        Published { own_before: self.time, group_before, wide: reaches_other_groups(scope) }
    }

    pub fn fence(&mut self, item: u32, order: u32, scope: u32) {
        let published = releases(order).then(|| self.publish_now(item, scope));
        let item = self.sync.items.entry(item).or_default();
        item.fence = published.or(item.fence);
        let visible = if !acquires(order) { 0 } else { 1 + usize::from(reaches_other_groups(scope)) };
        item.pending[..visible].iter_mut().for_each(|pending| item.known.merge(&std::mem::take(pending)));
    }
}

struct Release {
    before: u64,
    channel: Channel,
    number: u64,
}

/// The releases of a launch.
#[derive(Default)]
pub struct Releases {
    count: u64,
    channels: FxHashMap<Channel, Knowledge>,
    /// By group, and by the work-item whose accesses they publish, or `None` for those of them all.
    made: FxHashMap<(u64, Option<u32>), Vec<Release>>,
}

impl Releases {
    /// Fails if there are too many to remember.
    pub fn release(&mut self, group: &mut Group, item: u32, address: u64, order: u32, scope: u32) -> bool {
        let own = group.sync.items.get(&item).and_then(|item| item.fence);
        let published = if releases(order) { Some(group.publish_now(item, scope)) } else { own.or(group.sync.fence) };
        let Some(published) = published else { return true };
        self.count += 1;
        let wide = published.wide && reaches_other_groups(scope);
        for channel in [(address, Some(group.number))].into_iter().chain(wide.then_some((address, None))) {
            let carried = self.channels.entry(channel).or_default();
            carried.learn(channel, self.count);
            carried.merge(&group.sync.known);
            group.sync.items.get(&item).into_iter().for_each(|item| carried.merge(&item.known));
            for (whose, before) in [(Some(item), published.own_before), (None, published.group_before)] {
                let made = self.made.entry((group.number, whose)).or_default();
                if before > 0 && made.iter().rev().take(2).all(|last| (last.before, last.channel) != (before, channel))
                {
                    made.push(Release { before, channel, number: self.count });
                }
            }
        }
        self.count < MOST_RELEASES
    }

    pub fn acquire(&self, group: &mut Group, item: u32, address: u64, order: u32, scope: u32) {
        let channels = [(address, Some(group.number)), (address, None)];
        for (wide, channel) in channels.iter().enumerate().take(1 + usize::from(reaches_other_groups(scope))) {
            if let Some(carried) = self.channels.get(channel) {
                let item = group.sync.items.entry(item).or_default();
                if acquires(order) { item.known.merge(carried) } else { item.pending[wide].merge(carried) }
            }
        }
    }

    /// Whether an access that another work-item made at some time comes before what `item` does now.
    pub fn orders(&self, (their_group, their_item): (u64, u32), time: u64, group: &GroupSync, item: u32) -> bool {
        let own = group.items.get(&item).map(|item| &item.known);
        let made = [Some(their_item), None].into_iter().filter_map(|whose| self.made.get(&(their_group, whose)));
        let mut since = made.flat_map(|made| made.iter().rev().take_while(|release| time < release.before));
        since.any(|r| own.into_iter().chain([&group.known]).any(|known| known.has(r.channel, r.number)))
    }
}
