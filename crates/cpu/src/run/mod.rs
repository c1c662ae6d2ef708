//! Runs compiled code over the work-groups of a launch.
#![allow(unsafe_code)]

mod faults;
mod float_mode;
mod groups;
mod host;
mod pool;
mod printf;
mod report;
mod worker;
mod zeros;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use clarify_guard::Origin;
use clarify_ir::Loc;
use clarify_launch::{Argument, Range, Target};
use clarify_report::Checks;
use clarify_report::journal::RunningKernel;
use clarify_report::journal::stats::{Counts, Heading};
use clarify_shadow::{Detector, Touched, Witness};
use parking_lot::Mutex;

use crate::codegen::{Site, SiteKind};
use crate::compile::Variant;
use crate::layout::objects::Storage;
use crate::layout::partition::Partition;
use crate::{Footprint, LaunchError, Outcome, ProvideShadow, thread_count};
use faults::Faults;
use groups::Groups;
use worker::Worker;

pub use float_mode::DefaultFloatMode;
pub use groups::Portion;
pub use zeros::skip_zeros;

/// A launch that takes less than this is over before another thread would have woken.
const WORTH_SHARING: Duration = Duration::from_micros(40);

/// A launch, with the code and the work-groups that were chosen for it.
pub struct Execution<'a> {
    pub variant: &'a Variant,
    pub range: &'a Range,
    pub partition: Partition,
    pub arguments: &'a [Argument],
    pub provide_shadow: ProvideShadow<'a>,
}

/// What the workers have seen.
#[derive(Default)]
struct Observations {
    faults: Faults,
    /// Each piece with the number of the first group that it might come from.
    printed: Vec<(u64, Vec<u8>)>,
    /// Read, written, and written atomically.
    touched: [Touched; 3],
    /// Some accesses were not judged, since their site had raced too often.
    has_unwatched: bool,
    stored: host::unwritten::Stored,
    /// For `--stats`: one for each site, once anything is counted.
    counts: Vec<Counts>,
    /// A check has failed, so neither the results nor the findings can be trusted.
    failure: Option<LaunchError>,
}

impl Execution<'_> {
    /// `pace` remembers how many picoseconds a work-item took the last time, or 0.
    ///
    /// # Safety
    /// The arguments suit the kernel's parameters, and the memory that they name stays valid throughout.
    pub unsafe fn run(&self, portion: Portion, pace: &AtomicU64) -> Result<Outcome, LaunchError> {
        let product = |sizes: [u64; 3]| sizes.into_iter().fold(1, u64::saturating_mul);
        let (items, started) = (product(self.range.global), Instant::now());
        let is_serial = self.judges_waits() || self.is_debugged();
        let groups = Groups::new(&self.partition, self.range.global, portion, is_serial);
        let last_pace = pace.load(Ordering::Relaxed);
        let looks_short = last_pace != 0 && u128::from(last_pace) * u128::from(items) / 1000 < WORTH_SHARING.as_nanos();

        let (sites, scopes) = (&self.variant.sites, self.variant.scopes);
        let scopes = scopes.filter(|_| sites.iter().any(Site::is_watched));
        let detector = scopes.map(|scopes| {
            let buffers: Vec<_> = self.arguments.iter().filter_map(Argument::addresses).collect();
            let [size, count] = [self.partition.size, self.partition.groups].map(product);
            Box::new(Detector::new(sites.len(), size, count, scopes, &buffers))
        });
        let detector = detector.as_deref();
        let mut worker = Worker::new(self, detector)?;
        let mut threads = 1;
        let (code, name) = (&self.variant.code, &self.variant.linked.kernel.name);
        let mut counted = started;
        // The launching thread keeps the time, and makes better code while the others go on.
        let mut advance = |worker: &mut Worker| {
            if !code.is_good() && groups.remain() {
                code.warm(name, std::mem::replace(&mut counted, Instant::now()), false);
            }
            let run = if is_serial { groups.take_one() } else { groups.take(!code.is_good()) };
            // SAFETY: as the caller promises.
            run.map(|run| unsafe { worker.run(run) }).is_some()
        };
        while is_serial && !worker.is_stuck() && advance(&mut worker) {}
        while !is_serial
            && (looks_short || groups.count == 1)
            && started.elapsed() < WORTH_SHARING
            && advance(&mut worker)
        {}
        let helped = Mutex::new(Vec::new());
        if !is_serial && groups.remain() {
            threads = u64::from(thread_count()).min(groups.count);
            // A helper that gets no memory leaves the work to the others.
            let help = || {
                if let Some(Ok(mut helper)) = groups.remain().then(|| Worker::new(self, detector)) {
                    // SAFETY: as the caller promises.
                    std::iter::from_fn(|| groups.take(!code.is_good())).for_each(|run| unsafe { helper.run(run) });
                    helped.lock().push(helper.finish());
                }
            };
            let help = || stacker::maybe_grow(code.stack_bytes(), 2 * code.stack_bytes(), help);
            pool::share(threads as usize - 1, help, || while advance(&mut worker) {});
        }
        if !code.is_good() {
            code.warm(name, counted, true);
        }
        let picoseconds = started.elapsed().as_nanos() * 1000 * u128::from(threads) / u128::from(items);
        pace.store((picoseconds as u64).max(1), Ordering::Relaxed);
        let mut outcome = self.outcome(worker.finish(), helped.into_inner())?;
        if detector.is_some_and(Detector::gave_up) {
            outcome.not_checked.push(format!("races in kernel `{name}`: there was no room to remember its accesses"));
        }
        Ok(Outcome { took: started.elapsed(), is_partial: !groups.have_all_run(), ..outcome })
    }

    /// If so, the groups run one at a time, so that the verdict is the same on any number of cores. A kernel may rightly
    /// wait for the host on memory that they share.
    fn judges_waits(&self) -> bool {
        self.variant.linked.sees_sub_groups
            && self.variant.sites.iter().any(Site::is_wait)
            && !self.arguments.iter().filter_map(Argument::buffer).any(|buffer| buffer.is_fine_grained)
    }

    fn is_debugged(&self) -> bool {
        self.variant.checks.contains(Checks::DEBUG)
    }

    fn record_stats(&self, counts: &[Vec<Counts>]) {
        let Variant { linked, sites, arrangement, sheet, .. } = self.variant;
        let is_counting = |site: &Site| matches!(site.kind, SiteKind::Observe { event, .. } if event.is_onlooker());
        let counting = || sites.iter().enumerate().filter(|(_, site)| is_counting(site));
        let locate =
            |loc| linked.module.locate(loc).or_else(|| linked.module.locate(linked.kernel.loc)).unwrap_or_default();
        let heading = || Heading {
            kernel: linked.kernel.name.clone(),
            declared: locate(linked.kernel.loc),
            warp: arrangement.width,
            places: counting().map(|(_, site)| locate(site.loc)).collect(),
        };
        let rows = counting().map(|(number, _)| counts.iter().filter_map(|of_worker| of_worker.get(number)).sum());
        sheet.add_launch(heading, self.range.work_items(), rows);
    }

    /// For the journal, which says what was running if the process dies.
    fn describe(&self) -> RunningKernel {
        let linked = &self.variant.linked;
        let loops = (1..).zip(&self.variant.sites).filter(|(_, site)| matches!(site.kind, SiteKind::Loop));
        let loops = loops.filter_map(|(number, site)| Some((number, linked.module.locate(site.loc)?)));
        RunningKernel { name: linked.kernel.name.clone(), loops: loops.collect() }
    }

    /// The buffers that are for no parameter. As objects, they are numbered after those of the variant.
    fn indirect(&self) -> &[Argument] {
        &self.arguments[self.variant.linked.kernel.params.len()..]
    }

    fn storage(&self, object: usize) -> Storage {
        let indirect = || self.variant.linked.kernel.params.len() + object - self.variant.objects.len();
        self.variant.objects.get(object).map_or_else(|| Storage::Argument(indirect()), |known| known.storage)
    }

    fn target(&self, object: usize) -> Target {
        match self.storage(object) {
            Storage::Argument(index) => Target::of_argument(&self.variant.linked.kernel, self.arguments, index),
            _ => self.variant.objects[object].described.clone(),
        }
    }

    /// The place in the source that unwritten bits come from.
    fn declaration_of(&self, origin: Origin) -> Loc {
        match origin {
            Origin::Store(_) => Loc::NONE,
            Origin::Object(number) => self.target(number as usize).declared,
            Origin::Variable(loc) | Origin::Shuffle(loc) => loc,
        }
    }

    /// From the id of a group, and a linear id within it.
    fn global_id(&self, group: [u64; 3], item: u32) -> [u64; 3] {
        let ([across, down, _], item) = (self.partition.size_of(group, self.range), u64::from(item));
        let local = [item % across, item / across % down, item / across / down];
        std::array::from_fn(|d| self.range.offset[d] + group[d] * self.partition.size[d] + local[d])
    }

    fn id_of(&self, witness: Witness) -> [u64; 3] {
        let [across, down, _] = self.partition.groups;
        self.global_id(
            [witness.group % across, witness.group / across % down, witness.group / across / down],
            witness.item,
        )
    }

    fn outcome(&self, mut all: Observations, others: Vec<Observations>) -> Result<Outcome, LaunchError> {
        let mut counts = vec![all.counts];
        for other in others {
            counts.push(other.counts);
            all.faults.merge(other.faults);
            all.has_unwatched |= other.has_unwatched;
            all.stored.merge(other.stored);
            all.failure = all.failure.or(other.failure);
            all.printed.extend(other.printed);
            all.touched.iter_mut().zip(other.touched).for_each(|(all, other)| all.merge(other));
        }
        if let Some(failure) = all.failure {
            return Err(failure);
        }
        self.variant.checks.contains(Checks::STATS).then(|| self.record_stats(&counts));
        all.printed.sort_by_key(|&(group, _)| group);
        let printed = all.printed.into_iter().flat_map(|(_, text)| text).collect();
        let [read, written, updated] = all.touched.map(|touched| touched.ranges());
        let kernel = &self.variant.linked.kernel.name;
        let unwatched = || format!("further races in kernel `{kernel}` at places that had raced thousands of times");
        Ok(Outcome {
            not_checked: all.has_unwatched.then(unwatched).into_iter().collect(),
            printed,
            footprint: Footprint { read, written, updated },
            ..report::findings(self, all.faults, &all.stored)
        })
    }
}
