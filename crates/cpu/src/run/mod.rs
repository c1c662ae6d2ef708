//! Runs compiled code over the work-groups of a launch.
#![allow(unsafe_code)]

mod faults;
mod float_mode;
mod host;
mod images;
mod pool;
mod report;
mod worker;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::compile::Variant;
use crate::partition::Partition;
use crate::{Argument, LaunchError, Outcome, Range, thread_count};
use faults::Faults;
pub use float_mode::DefaultFloatMode;
use worker::Worker;

/// A launch that takes less than this is over before another thread would have woken.
const WORTH_SHARING: Duration = Duration::from_micros(40);

pub struct Launch<'a> {
    pub variant: &'a Variant,
    pub range: &'a Range,
    pub partition: Partition,
    pub arguments: &'a [Argument],
}

/// What the workers have seen.
#[derive(Default)]
struct Harvest {
    faults: Faults,
    /// Each piece with the number of the first group that it might come from.
    printed: Vec<(u64, Vec<u8>)>,
}

/// Hands out runs of work-groups that shrink as the end nears, so that the threads finish together.
struct Groups {
    next: AtomicU64,
    count: u64,
}

impl Groups {
    fn take(&self) -> Option<std::ops::Range<u64>> {
        let share = |next: u64| ((self.count - next) / (4 * u64::from(thread_count()))).max(1);
        let advance = |next: u64| (next < self.count).then(|| next + share(next));
        let first = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        Some(first..first + share(first))
    }

    fn remain(&self) -> bool {
        self.next.load(Ordering::Relaxed) < self.count
    }
}

impl Launch<'_> {
    /// `pace` remembers how many picoseconds a work-item took the last time, or 0.
    ///
    /// # Safety
    /// The arguments suit the kernel's parameters, and the memory that they name stays valid throughout.
    pub unsafe fn run(&self, pace: &AtomicU64) -> Result<Outcome, LaunchError> {
        let product = |sizes: [u64; 3]| sizes.into_iter().fold(1, u64::saturating_mul);
        let (items, started) = (product(self.range.global), Instant::now());
        let groups = Groups { next: AtomicU64::new(0), count: product(self.partition.groups) };
        let last_pace = pace.load(Ordering::Relaxed);
        let looks_short = last_pace != 0 && u128::from(last_pace) * u128::from(items) / 1000 < WORTH_SHARING.as_nanos();

        let mut worker = Worker::new(self)?;
        let mut threads = 1;
        while (looks_short || groups.count == 1) && started.elapsed() < WORTH_SHARING {
            let Some(run) = groups.take() else { break };
            // SAFETY: as the caller promises.
            unsafe { worker.run(run) };
        }
        let helped = Mutex::new(Vec::new());
        if groups.remain() {
            threads = u64::from(thread_count()).min(groups.count);
            // SAFETY: as the caller promises.
            let drain =
                |worker: &mut Worker| std::iter::from_fn(|| groups.take()).for_each(|run| unsafe { worker.run(run) });
            // A helper that gets no memory leaves the work to the others.
            let help = || {
                if let Some(Ok(mut helper)) = groups.remain().then(|| Worker::new(self)) {
                    drain(&mut helper);
                    helped.lock().push(helper.finish());
                }
            };
            pool::share(threads as usize - 1, help, || drain(&mut worker));
        }
        let picoseconds = started.elapsed().as_nanos() * 1000 * u128::from(threads) / u128::from(items);
        pace.store((picoseconds as u64).max(1), Ordering::Relaxed);
        Ok(self.outcome(worker.finish(), helped.into_inner()))
    }

    fn outcome(&self, mut all: Harvest, others: Vec<Harvest>) -> Outcome {
        for other in others {
            all.faults.merge(other.faults);
            all.printed.extend(other.printed);
        }
        all.printed.sort_by_key(|&(group, _)| group);
        let printed = all.printed.into_iter().flat_map(|(_, text)| text).collect();
        let mut findings = report::findings(self, all.faults);
        findings.extend(images::read_and_written(self));
        Outcome { findings, printed }
    }
}
