//! Hands out the work-groups of a launch to its threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use clarify_launch::Window;

use crate::layout::partition::Partition;
use crate::thread_count;

/// How much of a launch to run. OpenCL orders no groups, so any of them may rightly come first.
#[derive(Clone, Copy, Default)]
pub struct Portion<'a> {
    /// If there are any, only the groups that lie wholly in one.
    pub windows: &'a [Window],
    /// No group begins after so long.
    pub time: Option<Duration>,
}

pub struct Groups {
    next: AtomicU64,
    pub count: u64,
    /// The linear numbers of those to run, unless all are.
    chosen: Option<Vec<u64>>,
    deadline: Option<Instant>,
}

impl Groups {
    /// If groups may wait for earlier ones, none runs without all of those.
    pub fn new(partition: &Partition, global: [u64; 3], portion: Portion, may_wait: bool) -> Groups {
        let chosen = (!portion.windows.is_empty()).then(|| {
            let mut numbers: Vec<_> = portion.windows.iter().flat_map(|it| within(partition, global, *it)).collect();
            numbers.sort_unstable();
            numbers.dedup();
            (0..).zip(numbers).filter(|&(at, number)| !may_wait || at == number).map(|(_, number)| number).collect()
        });
        let all = partition.groups.into_iter().fold(1, u64::saturating_mul);
        let count = chosen.as_ref().map_or(all, |chosen: &Vec<u64>| chosen.len() as u64);
        Groups { next: AtomicU64::new(0), count, chosen, deadline: portion.time.map(|time| Instant::now() + time) }
    }

    /// Runs shrink as the end nears, so that the threads finish together. Cheap code takes short ones, so that good code
    /// can soon take over.
    pub fn take(&self, is_short: bool) -> Option<Range<u64>> {
        if self.chosen.is_some() || self.deadline.is_some() {
            return self.take_one();
        }
        let parts = u64::from(thread_count()) * if is_short { 256 } else { 4 };
        let share = |next: u64| ((self.count - next) / parts).max(1);
        let advance = |next: u64| (next < self.count).then(|| next + share(next));
        let first = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        Some(first..first + share(first))
    }

    pub fn take_one(&self) -> Option<Range<u64>> {
        if self.deadline.is_some_and(|deadline| deadline < Instant::now() && self.next.load(Ordering::Relaxed) > 0) {
            return None;
        }
        let at = Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < self.count)?;
        let number = self.chosen.as_ref().map_or(at, |chosen| chosen[at as usize]);
        Some(number..number + 1)
    }

    pub fn remain(&self) -> bool {
        self.next.load(Ordering::Relaxed) < self.count
    }

    pub fn have_all_run(&self) -> bool {
        self.chosen.is_none() && !self.remain()
    }
}

fn within(partition: &Partition, global: [u64; 3], window: Window) -> impl Iterator<Item = u64> {
    let Partition { size, groups, .. } = *partition;
    let [x, y, z] = std::array::from_fn(|d| {
        window.first[d].div_ceil(size[d])..if window.end[d] == global[d] { groups[d] } else { window.end[d] / size[d] }
    });
    let rows = z.flat_map(move |z| y.clone().map(move |y| (z * groups[1] + y) * groups[0]));
    rows.flat_map(move |row| row + x.start..row + x.end)
}
