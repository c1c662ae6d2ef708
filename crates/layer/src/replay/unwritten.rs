//! Tells the replayer what commands do to memory that may have unwritten bytes. Of all other memory it hears nothing.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use clarify_api::conditions::Rect;
use clarify_api::sys::*;
use clarify_capture::Bytes;
use clarify_capture::spool::{Change, StoreId};
use parking_lot::{Mutex, MutexGuard};

use super::stream;
use crate::chain::beneath;
use crate::command::Work;
use crate::directions::{self, Uses};
use crate::objects::{self, Kind, Object, unseen};
use crate::order::job::{Access, span};
use crate::order::resolve;

/// A region with more rows counts as all the bytes from its first to its last.
const MOST_RUNS: usize = 4096;
const MOST_REMEMBERED: usize = 16;
/// So many reads of a replayed launch's output are told at once, in case the program never exits in order.
const PROMPT_READS: u32 = 4;

/// Kept with a store.
#[derive(Default)]
struct Tracking {
    /// Present if all that writes it is seen.
    id: Option<StoreId>,
    size: u64,
    /// The replayer may know unwritten bytes in it.
    is_doubtful: bool,
    /// Present if those may have been stored by a kernel.
    prompt_reads: Option<u32>,
    /// The replayer knows that these are written.
    written: Vec<Bytes>,
}

impl Tracking {
    fn of(object: &Arc<Object>) -> MutexGuard<'_, Self> {
        object.root().0.state::<Mutex<Self>>().lock()
    }

    fn write(&mut self, bytes: Bytes) {
        let is_known = self.written.iter().any(|known| known.start <= bytes.start && bytes.end <= known.end);
        let Some(id) = self.id.filter(|_| self.is_doubtful && !is_known) else { return };
        if bytes.start == 0 && bytes.end >= self.size {
            (self.is_doubtful, self.prompt_reads) = (false, None);
        }
        self.written.truncate(MOST_REMEMBERED - 1);
        self.written.insert(0, bytes.clone());
        stream::add(Change::Written(id, bytes));
    }

    fn doubt(&mut self) -> Option<StoreId> {
        self.is_doubtful = self.id.is_some();
        self.written.clear();
        self.id
    }

    /// Says whether the replayer should hear of it now.
    fn show(&mut self, rect: Rect) -> bool {
        let (Some(id), Some(left)) = (self.id, &mut self.prompt_reads) else { return false };
        rect.runs().take(MOST_RUNS).for_each(|run| stream::add(Change::Shown(id, wide(run))));
        std::mem::replace(left, left.saturating_sub(1)) > 0
    }
}

impl Drop for Tracking {
    fn drop(&mut self) {
        self.write(0..u64::MAX);
    }
}

fn wide(bytes: std::ops::Range<usize>) -> Bytes {
    bytes.start as u64..bytes.end as u64
}

pub fn id_of(root: &Object) -> StoreId {
    2 * root.id.number + u64::from(root.kind() == Kind::Svm)
}

pub fn is_tracked(root: &Arc<Object>) -> bool {
    Tracking::of(root).id.is_some() && unseen::commands().is_none()
}

/// For a new object.
pub fn track(object: &Arc<Object>) {
    let flags = object.memory().map(|it| it.flags).or(object.svm().map(|it| it.flags)).unwrap_or(0);
    if flags & (CL_MEM_USE_HOST_PTR | CL_MEM_SVM_FINE_GRAIN_BUFFER) == 0 && object.root().0.id == object.id {
        let mut tracking = Tracking::of(object);
        (tracking.id, tracking.size) = (Some(id_of(object)), span(object).end as u64);
        if flags & CL_MEM_COPY_HOST_PTR == 0 {
            tracking.doubt().inspect(|&id| stream::add(Change::Unwritten(id, 0..tracking.size)));
        }
    }
    stream::flush_if_long();
}

pub fn take_as_written(object: &Arc<Object>) {
    Tracking::of(object).write(wide(span(object)));
}

/// For an output of a launch that is replayed.
pub fn leave_to_replayer(object: &Arc<Object>) {
    let mut tracking = Tracking::of(object);
    tracking.prompt_reads = tracking.doubt().map(|_| PROMPT_READS);
}

/// For a launch that is not replayed.
pub fn assume_outputs_written(object: &Object) {
    let Some(kernel) = object.kernel() else { return };
    let directions = directions::of(object, beneath());
    let may_write = |uses: Uses| !(uses - Uses::READ).is_empty();
    for (index, argument) in kernel.lock_arguments().iter().enumerate() {
        let output =
            argument.as_ref().and_then(|it| it.value.object()).filter(|_| may_write(directions.argument(index)));
        output.into_iter().for_each(take_as_written);
    }
    // Pointers in memory may also lead into an argument.
    if may_write(directions.indirect) {
        let is_svm = |object: &&Arc<Object>| object.root().0.svm().is_some();
        kernel
            .lock_arguments()
            .iter()
            .flatten()
            .filter_map(|it| it.value.object())
            .filter(is_svm)
            .for_each(take_as_written);
        let everywhere = kernel.reaches_all_usm.load(Ordering::Relaxed);
        if everywhere { objects::svm::allocations() } else { kernel.indirect() }.iter().for_each(take_as_written);
    }
    stream::flush_if_long();
}

/// For a command other than a launch. If it `is_gated`, it may run after later ones.
pub fn note(work: Work<'_>, is_gated: bool) {
    let discards = matches!(work, Work::Migrate { discards: true, .. } | Work::MigrateSvm { discards: true, .. });
    let matters = matches!(work, Work::Transfer { .. } | Work::Fill(_) | Work::Map(..) | Work::Native(_)) || discards;
    let Some(effect) = matters.then(|| resolve::effect(work)).flatten() else { return };
    match (work, effect.accesses()) {
        (Work::Transfer { .. }, [_, to]) if is_gated => write(to),
        (Work::Transfer { .. }, [from, to]) => copy(from, to),
        (Work::Map(_, flags), [access]) => {
            (flags & CL_MAP_WRITE_INVALIDATE_REGION == 0 && !is_gated).then(|| show(access));
            (flags & !CL_MAP_READ != 0).then(|| write(access));
        }
        (_, accesses) if discards && !is_gated => accesses.iter().for_each(discard),
        (_, accesses) => accesses.iter().for_each(write),
    }
    stream::flush_if_long();
}

fn has_few_runs(rect: Rect) -> bool {
    rect.runs().nth(MOST_RUNS).is_none()
}

fn write(access: &Access) {
    match access.object.as_ref().map(Tracking::of).filter(|tracking| tracking.is_doubtful) {
        Some(mut tracking) if has_few_runs(access.bytes) => access.bytes.runs().for_each(|it| tracking.write(wide(it))),
        Some(mut tracking) => tracking.write(wide(access.bytes.span())),
        None => {}
    }
}

fn discard(access: &Access) {
    let id = access.object.as_ref().and_then(|object| Tracking::of(object).doubt());
    id.inspect(|&id| stream::add(Change::Unwritten(id, wide(access.bytes.span()))));
}

fn show(access: &Access) {
    if access.object.as_ref().is_some_and(|object| Tracking::of(object).show(access.bytes)) {
        stream::flush();
    }
}

fn copy(from: &Access, to: &Access) {
    let source = from.object.as_ref().map(Tracking::of).filter(|it| it.is_doubtful).map(|it| (it.id, it.prompt_reads));
    let target = to.object.as_ref().filter(|object| is_tracked(object));
    let is_unbroken = from.bytes.unbroken().is_some() && to.bytes.unbroken().is_some();
    match (source, target) {
        (Some((Some(source), reads)), Some(target)) if is_unbroken || from.bytes.rows().nth(MOST_RUNS).is_none() => {
            let mut tracking = Tracking::of(target);
            let Some(target) = tracking.doubt() else { return };
            tracking.prompt_reads = tracking.prompt_reads.max(reads);
            let rows = |rect: Rect| if is_unbroken { vec![rect.span()] } else { rect.rows().collect() };
            for (from, to) in rows(from.bytes).into_iter().zip(rows(to.bytes)) {
                stream::add(Change::Copied(source, wide(from), target, to.start as u64));
            }
        }
        (_, Some(_)) => write(to),
        (_, None) => show(from),
    }
}
