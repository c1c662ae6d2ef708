//! `unflushed-wait`: the host blocks on a command of another queue that nothing has flushed.
//!
//! Another thread may flush during the wait. On a driver that submits eagerly the wait can be over before that thread
//! gets there, so the verdict must not rest on time: it goes by which thread flushes the queue first.

use std::sync::atomic::{AtomicBool, Ordering};

use clarify_report::Rule;
use parking_lot::Mutex;

use super::graph::{Caller, Pending};
use super::threads;
use crate::Report;
use crate::site::thread_number;

#[derive(Default)]
pub struct Suspicions {
    any: AtomicBool,
    open: Mutex<Vec<Suspicion>>,
}

struct Suspicion {
    wait: Caller,
    thread: u32,
    command: Pending,
    times: u64,
}

impl Suspicions {
    /// This thread is about to block on `command`.
    pub fn raise(&self, wait: Caller, command: &Pending) {
        let new = Suspicion { wait, thread: thread_number(), command: command.clone(), times: 1 };
        let mut open = self.open.lock();
        let same = |old: &&mut Suspicion| {
            (old.wait.site, old.thread, old.command.queue) == (wait.site, new.thread, command.queue)
        };
        if let Some(old) = open.iter_mut().find(same) {
            old.times += 1;
        } else if open.iter().any(|old| old.thread == new.thread && old.command.is_same(command)) {
            // One missing flush is one finding.
        } else if threads::is_alone() {
            new.report();
        } else {
            open.push(new);
            self.any.store(true, Ordering::Relaxed);
        }
    }

    /// This thread has flushed a queue: too late if it is the one that waited, and in time if it is another.
    pub fn flushed(&self) {
        if self.any.load(Ordering::Relaxed) {
            let mut open = self.open.lock();
            let settled = open.extract_if(.., |suspicion| suspicion.command.is_flushed());
            settled.filter(|suspicion| suspicion.thread == thread_number()).for_each(Suspicion::report);
            self.any.store(!open.is_empty(), Ordering::Relaxed);
        }
    }

    /// No flush is going to come.
    pub fn confirm(&self) {
        self.open.lock().drain(..).for_each(Suspicion::report);
    }
}

impl Suspicion {
    fn report(self) {
        let (Caller { call, site }, queue) = (self.command.origin, self.command.queue.number);
        let message = format!("{} waits for a command of queue {queue}, which has not been flushed", self.wait.call);
        Report::warning(Rule::UnflushedWait, message)
            .at(self.wait.site, "the host blocks here")
            .at(site, format!("this {call} need not start until queue {queue} is flushed"))
            .note(
                "a wait flushes only its own queues, and never ends on a driver that holds commands back until a flush",
            )
            .help(format!("call clFlush on queue {queue} before the wait"))
            .times(self.times)
            .send();
        self.command.count_as_flushed();
    }
}
