//! Chooses how to vectorise a kernel: first by the cost model, and then by timing its launches.
//!
//! Every way gives the same results and findings. Another is compiled only once the kernel has run for as long as that
//! takes, so trying it costs a share of the time that is spent anyway.

use std::time::Duration;

use clarify_launch::Range;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::gang::Estimate;
use crate::layout::partition::Partition;

/// A way that the model takes for so many times slower than the best is not tried.
const HOPELESS: f32 = 6.0;
/// The model errs more often in favour of single work-items.
const BIAS_TO_GANGS: f32 = 1.25;
/// A program that asks for groups of one was written for a CPU, and its work-items' data lie far apart.
const BIAS_TO_SINGLES: f32 = 0.6;
/// A rival must take less than this share of the time.
const CLEAR_WIN: f32 = 0.93;
/// A ratio of times that is no noise, if the launch is not short.
const DECISIVE: f32 = 1.4;
const SHORT_LAUNCH: Duration = Duration::from_millis(1);
/// How often each of two ways is timed otherwise.
const SAMPLES: u32 = 3;
/// The ways meet again once the kernel has run for so many times as long, since its data may have changed.
const REMATCH: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vectorisation {
    /// Work-items run one by one, and each one's own loops and vectors use SIMD.
    Within,
    /// A gang of work-items is so many vectors wide. Several hide latency, and fill vectors of narrow types.
    Across(u32),
}

/// Those that are worth timing, the likeliest first.
pub type Ranking = SmallVec<[Vectorisation; 4]>;

impl Estimate {
    /// `partition` is that for gangs of one vector.
    pub fn rank(&self, partition: &Partition, range: &Range, sees_groups: bool, threads: u32) -> Ranking {
        let (items, groups) = (range.work_items() as f32, partition.groups.map(|it| it as f32).iter().product::<f32>());
        let gangs = groups * partition.arrangement.gangs_in(partition.size) as f32;
        let across = self.gang * gangs / groups.min(threads as f32);
        let within = self.work_item * items / if sees_groups { groups } else { items }.min(threads as f32);

        let vectors = if self.gains_from_doubling { [2, 1, 4] } else { [1, 2, 4] };
        let fits = |&it: &u32| it == 1 || partition.has_room_for(it, range) && (it < 4 || self.is_narrow);
        let mut ranking: Ranking = vectors.into_iter().filter(fits).map(Vectorisation::Across).collect();
        let bias = if range.local == Some([1; 3]) { BIAS_TO_SINGLES } else { BIAS_TO_GANGS };
        match within * bias / across {
            ratio if ratio < 1.0 / HOPELESS => ranking = smallvec::smallvec![Vectorisation::Within],
            ratio if ratio < 1.0 => ranking.insert(0, Vectorisation::Within),
            ratio if ratio < 2.0 || self.gathers_privately => ranking.insert(1, Vectorisation::Within),
            ratio if ratio < HOPELESS => ranking.push(Vectorisation::Within),
            _ => {}
        }
        ranking
    }
}

/// Launches that are alike in their ranking and about alike in size.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Class(Ranking, Option<[u64; 3]>, u32);

impl Class {
    pub fn new(ranking: Ranking, range: &Range) -> Class {
        Class(ranking, range.local, range.work_items().ilog2())
    }
}

/// Of one kernel.
#[derive(Default)]
pub struct Tuner(FxHashMap<Class, Contest>);

/// The best way so far takes turns with one rival at a time. Both are indices into the ranking.
#[derive(Default)]
struct Contest {
    best: usize,
    rival: usize,
    is_rivals_turn: bool,
    /// The least seconds for a work-item that each has taken in this match.
    paces: [Option<f32>; 2],
    samples: u32,
    launches: u64,
    spent: Duration,
    /// What had been spent at the end of the last match, or is to be before the next round of them.
    rested: Duration,
}

/// What one launch took.
pub struct Timing {
    pub work_items: u64,
    pub ran: Duration,
    /// How long its code once took to compile.
    pub compiled: Duration,
}

impl Tuner {
    pub fn choose(&self, class: &Class) -> Vectorisation {
        class.0[self.0.get(class).map_or(0, |it| if it.is_rivals_turn { it.rival } else { it.best })]
    }

    pub fn record(&mut self, class: Class, used: Vectorisation, timing: Timing) {
        if let (ways @ 2.., Some(used)) = (class.0.len(), class.0.iter().position(|&way| way == used)) {
            self.0
                .entry(class)
                .or_insert_with(|| Contest { rival: 1, ..Contest::default() })
                .record(ways, used, timing);
        }
    }
}

impl Contest {
    fn record(&mut self, ways: usize, used: usize, Timing { work_items, ran, compiled }: Timing) {
        (self.spent, self.launches) = (self.spent + ran, self.launches + 1);
        let pace = ran.as_secs_f32() / work_items as f32;
        let least = |earlier: Option<f32>| Some(earlier.map_or(pace, |earlier| earlier.min(pace)));
        if used == self.best {
            // The first launch also pays for the first touch of its memory.
            self.is_rivals_turn = self.launches > 1 && self.spent >= self.rested + compiled;
            self.paces[0] = least(self.paces[0].filter(|_| self.is_rivals_turn));
        } else if used == self.rival && self.is_rivals_turn {
            (self.paces[1], self.samples, self.is_rivals_turn) = (least(self.paces[1]), self.samples + 1, false);
            let ratio = self.paces[1].zip(self.paces[0]).map_or(1.0, |(rival, best)| rival / best);
            if self.samples == SAMPLES || ran > SHORT_LAUNCH && ratio.max(1.0 / ratio) > DECISIVE {
                self.end_match(ways, ratio < CLEAR_WIN);
            }
        }
    }

    fn end_match(&mut self, ways: usize, is_won: bool) {
        self.best = if is_won { self.rival } else { self.best };
        let mut others = (0..ways).filter(|&way| way != self.best);
        let next = others.clone().find(|&way| way > self.rival);
        self.rested = self.spent * if next.is_some() { 1 } else { REMATCH };
        (self.rival, self.paces, self.samples) = (next.or(others.next()).unwrap_or(0), [None; 2], 0);
    }
}

#[cfg(test)]
mod tests {
    use super::Vectorisation::{Across, Within};
    use super::*;

    /// The way that each launch takes, given the milliseconds of a launch in each way and of a compilation.
    fn ways(launches: usize, compiled: u64, ran: impl Fn(Vectorisation) -> u64) -> Vec<Vectorisation> {
        let (mut tuner, class) = (Tuner::default(), Class(smallvec::smallvec![Across(1), Within, Across(2)], None, 0));
        let launch = |_| {
            let way = tuner.choose(&class);
            let [ran, compiled] = [ran(way), compiled].map(Duration::from_millis);
            tuner.record(class.clone(), way, Timing { work_items: 1, ran, compiled });
            way
        };
        (0..launches).map(launch).collect()
    }

    #[test]
    fn no_rival_is_compiled_until_the_kernel_has_run_for_as_long() {
        assert_eq!(ways(11, 100, |_| 10).iter().position(|&way| way != Across(1)), Some(10));
    }

    #[test]
    fn the_fastest_way_takes_nearly_all_launches() {
        for fastest in [Across(1), Within, Across(2)] {
            let taken = ways(1000, 20, |way| if way == fastest { 10 } else { 12 });
            assert!(taken.iter().filter(|&&way| way == fastest).count() > 970, "{fastest:?}");
        }
    }

    #[test]
    fn a_much_slower_rival_runs_once_in_a_round() {
        let taken = ways(100, 20, |way| if way == Within { 100 } else { 10 });
        assert_eq!(taken.iter().filter(|&&way| way == Within).count(), 1);
    }
}
