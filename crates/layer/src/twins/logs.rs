//! The buffers in which twins log their faults.
//!
//! A log is read through a queue of our own, and only once its launches have ended, so neither the program's threads
//! nor its queues ever wait for one. Equal launches of one in-order queue share a log.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, Once};

use clarify_api::{Result, error};
use clarify_emit::{Plan, Twin};
use clarify_launch::{HostCall, Launch, add_host_calls};
use clarify_report::journal;
use parking_lot::Mutex;

use crate::objects::{Object, ObjectId};
use crate::owned::Owned;
use crate::{CallSite, exit};

/// How many of the latest logs are looked through for one to share.
const SHARED_WITHIN: usize = 16;
/// A program that never waits has its logs read whenever it has this many more.
const READ_EVERY: usize = 256;
/// The counts in a log have 32 bits.
const MOST_ITEMS: u64 = 1 << 31;

static UNREAD: Mutex<Vec<Log>> = Mutex::new(Vec::new());
static WATCHES_EXIT: Once = Once::new();

/// What a log is read with.
pub struct Record {
    pub plan: Arc<Plan>,
    pub twin: Arc<Twin>,
    pub launch: Launch<'static>,
    pub launched: CallSite,
    /// For each argument.
    pub created: Vec<CallSite>,
    pub program_created: CallSite,
}

pub struct Log {
    record: Record,
    buffer: Owned,
    pool: Arc<LogPool>,
    queue: ObjectId,
    /// Of the last launch.
    event: Owned,
    items: u64,
}

/// What the logs of one context and device share.
struct LogPool {
    reader: Owned,
    /// Logs with nothing in them, and their sizes.
    blank: Mutex<Vec<(usize, Owned)>>,
}

/// Kept with each context, by device.
#[derive(Default)]
struct LogPools(Mutex<HashMap<usize, Arc<LogPool>>>);

/// Lets go of all that would keep the context alive.
pub fn close(context: &Object) {
    let _released = std::mem::take(&mut *context.state::<LogPools>().0.lock());
}

impl Log {
    /// `enqueue` launches the twin with this buffer, and gives its event.
    pub fn fill(record: Record, queue: &Object, enqueue: impl FnOnce(&Owned) -> Result<Owned>) -> Result<()> {
        let items = record.launch.range.global.iter().product();
        let (log, outcome) = match Log::shareable(&record, queue) {
            Some(mut log) => {
                let outcome = enqueue(&log.buffer).map(|event| (log.event, log.items) = (event, log.items + items));
                (log, outcome)
            }
            None => {
                let (pool, buffer) = blank(queue, record.twin.log_bytes())?;
                (Log { event: enqueue(&buffer)?, record, buffer, pool, queue: queue.id, items }, Ok(()))
            }
        };
        WATCHES_EXIT.call_once(|| exit::before_driver(read_last));
        let mut unread = UNREAD.lock();
        unread.push(log);
        if unread.len().is_multiple_of(READ_EVERY) {
            drop(unread);
            read_finished();
        }
        outcome
    }

    fn shareable(record: &Record, queue: &Object) -> Option<Log> {
        let is_alike = |log: &Log| {
            let (own, other) = (&log.record.launch, &record.launch);
            Arc::ptr_eq(&log.record.twin, &record.twin)
                && log.queue == queue.id
                && log.items < MOST_ITEMS
                && own.reads_like(other)
        };
        let mut unread = UNREAD.lock();
        let from_end = unread.iter().rev().take(SHARED_WITHIN).position(is_alike)?;
        let at = unread.len() - 1 - from_end;
        (!queue.queue()?.is_out_of_order()).then(|| unread.remove(at))
    }

    fn read(self) {
        let Record { plan, twin, launch, launched, created, program_created } = &self.record;
        let Ok(bytes) = self.pool.reader.read(&self.buffer, twin.log_bytes()) else {
            return journal::not_checked(format!("bounds: the log of kernel `{}` could not be read", plan.name()));
        };
        let findings = plan.findings(twin, launch, &bytes);
        if findings.is_empty() {
            self.pool.blank.lock().push((twin.log_bytes(), self.buffer));
        }
        let site_of = |call| match call {
            HostCall::Launch => Some(launched),
            HostCall::Creation(index) => created.get(index),
            HostCall::ProgramCreation => Some(program_created),
        };
        for mut found in findings {
            add_host_calls(&mut found, |call| site_of(call)?.known_location());
            journal::finding_in(found, &[plan.name().to_owned()], &[]);
        }
    }
}

fn blank(queue: &Object, size: usize) -> Result<(Arc<LogPool>, Owned)> {
    let place = queue.context.as_ref().zip(queue.queue());
    let (context, queue) =
        place.ok_or_else(|| error!(clarify_api::sys::CL_INVALID_COMMAND_QUEUE, "it has no context"))?;
    let mut pools = context.state::<LogPools>().0.lock();
    let pool = Arc::clone(match pools.entry(queue.device().addr()) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => place.insert(Arc::new(LogPool {
            reader: Owned::queue(context.handle(), queue.device())?,
            blank: Mutex::default(),
        })),
    });
    let kept = pool.blank.lock().extract_if(.., |(room, _)| *room >= size).next();
    Ok((pool, kept.map_or_else(|| Owned::zeroed_buffer(context.handle(), size), |(_, buffer)| Ok(buffer))?))
}

pub fn read_finished() {
    let logs = std::mem::take(&mut *UNREAD.lock());
    let (ended, running): (Vec<_>, Vec<_>) = logs.into_iter().partition(|log| log.event.has_ended());
    UNREAD.lock().splice(..0, running);
    ended.into_iter().for_each(Log::read);
}

fn read_last() {
    read_finished();
    for log in UNREAD.lock().iter() {
        journal::not_checked(format!("bounds: kernel `{}` had not ended at exit", log.record.plan.name()));
    }
}
