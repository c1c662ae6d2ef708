//! `deadlock`: the host waits for a user event that nothing is left to set.
//!
//! A wait that may never end is listed here while it lasts, and a thread of ours looks at the list from time to time.
//! It exists only while there are such waits. It ends the process only on proof: the event's last reference is gone,
//! or no callback is due and no thread of the program can run.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use clarify_api::Result;
use clarify_report::{Rule, Severity, journal};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::graph::{Caller, Gate, Needs};
use super::threads::{Switches, Thread};
use super::unflushed::Suspicions;
use crate::Report;

const TICK: Duration = Duration::from_millis(100);
/// How many looks must agree that every thread is in such a wait.
const LOOKS_IF_BLOCKED: u32 = 3;
/// And how many if some are parked elsewhere, where a signal's handler could still wake them.
const LOOKS_IF_PARKED: u32 = 30;
/// When a wait that is not proven endless gets a warning.
const STALL: Duration = Duration::from_secs(10);
const WOULD_HANG: &str = "Clarify ended the process, which would have hung";

#[derive(Default)]
pub struct Watch {
    pub suspicions: Suspicions,
    /// Waits that will end, after which their threads may do anything.
    hopeful_waits: AtomicUsize,
    /// Callbacks that are running, or registered with an event that is behind no user event.
    due_callbacks: AtomicUsize,
    /// The driver's threads may run code of the program at a time that we cannot tell.
    hidden_code: AtomicBool,
    /// A user event has been given an error, so commands may end without their other events.
    cancelled: AtomicBool,
    lists: Mutex<Lists>,
}

#[derive(Default)]
struct Lists {
    waits: Vec<Wait>,
    /// What the other callbacks are behind, by its address.
    gated_callbacks: FxHashMap<usize, Arc<Needs>>,
    watched: bool,
}

struct Wait {
    thread: Thread,
    origin: Caller,
    needs: Needs,
    since: Instant,
    warned: bool,
}

/// The threads of a process in which nothing can happen. The waiting ones have no count.
type Standstill = Vec<(Thread, Option<Switches>)>;

/// A callback that has not returned yet.
pub struct Expected(Arc<Watch>, Option<Arc<Needs>>);

impl Expected {
    pub fn begin(&mut self) {
        if let Some(needs) = self.1.take() {
            self.0.due_callbacks.fetch_add(1, Ordering::SeqCst);
            self.0.lists.lock().gated_callbacks.remove(&Arc::as_ptr(&needs).addr());
        }
    }
}

impl Drop for Expected {
    fn drop(&mut self) {
        self.begin();
        self.0.due_callbacks.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Watch {
    /// Blocks by calling `wait`, which ends when `needs` are met.
    pub fn during<T>(self: &Arc<Self>, origin: Caller, needs: &Needs, wait: impl FnOnce() -> Result<T>) -> Result<T> {
        let is_free = needs.shut_gates().next().is_none() && !needs.may_have_more_gates();
        if is_free && needs.commands.iter().all(|command| command.is_flushed()) {
            self.hopeful_waits.fetch_add(1, Ordering::SeqCst);
            let result = wait();
            self.hopeful_waits.fetch_sub(1, Ordering::SeqCst);
            return result;
        }
        let thread = Thread::current();
        let mut lists = self.lists.lock();
        lists.waits.push(Wait { thread, origin, needs: needs.clone(), since: Instant::now(), warned: false });
        if !lists.watched {
            let watch = self.clone();
            lists.watched = thread::Builder::new()
                .name("clarify-watch".into())
                .spawn(clarify_tsan::unseen(move || watch.keep()))
                .is_ok();
            if !lists.watched {
                journal::not_checked("deadlock: no thread could be started to watch the waits");
            }
        }
        drop(lists);
        let result = wait();
        let ended = self.lists.lock().waits.extract_if(.., |wait| wait.thread == thread).last();
        // Some drivers take the last release of a user event for its completion.
        if let Some(wait) = ended.filter(|_| result.is_ok() && !self.cancelled.load(Ordering::Relaxed)) {
            wait.end_if_abandoned(
                "this driver let the wait end, but the specification has it hang, so Clarify ended the process",
            );
        }
        result
    }

    /// Notes a callback of an event that has these needs.
    pub fn expect_callback(self: &Arc<Self>, needs: &Needs) -> Expected {
        let gated = needs.shut_gates().next().map(|_| Arc::new(needs.clone()));
        match &gated {
            Some(needs) => _ = self.lists.lock().gated_callbacks.insert(Arc::as_ptr(needs).addr(), needs.clone()),
            None => _ = self.due_callbacks.fetch_add(1, Ordering::SeqCst),
        }
        Expected(self.clone(), gated)
    }

    pub fn expect_hidden_code(&self) {
        self.hidden_code.store(true, Ordering::Relaxed);
    }

    pub fn note_cancellation(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    fn keep(&self) {
        let (mut last, mut looks) = (None, 0);
        loop {
            thread::sleep(TICK);
            let mut lists = self.lists.lock();
            if lists.waits.is_empty() {
                lists.watched = false;
                return;
            }
            lists
                .waits
                .iter()
                .filter(|wait| wait.since.elapsed() > TICK)
                .for_each(|wait| wait.end_if_abandoned(WOULD_HANG));
            let now = self.standstill(&lists);
            let is_new = lists.waits.iter().any(|wait| wait.since.elapsed() < TICK);
            looks = if now == last && !is_new { looks + 1 } else { 0 };
            if let Some(threads) = &now {
                let parked = threads.iter().any(|(_, switches)| switches.is_some());
                if looks >= if parked { LOOKS_IF_PARKED } else { LOOKS_IF_BLOCKED } {
                    end_standstill(&lists.waits);
                }
            }
            last = now;
            self.warn_of_stalls(&mut lists.waits);
        }
    }

    fn standstill(&self, lists: &Lists) -> Option<Standstill> {
        let is_gated = |needs: &Needs| needs.shut_gates().next().is_some();
        let hope = !self.is_idle()
            || !lists.waits.iter().all(|wait| is_gated(&wait.needs))
            || !lists.gated_callbacks.values().all(|needs| is_gated(needs));
        let all = if hope { return None } else { Thread::all()? };
        let hidden_code = self.hidden_code.load(Ordering::Relaxed);
        let (mut threads, mut driver_is_busy) = (Standstill::new(), false);
        for &thread in all.iter().filter(|&&thread| thread != Thread::current()) {
            if lists.waits.iter().any(|wait| wait.thread == thread) {
                threads.push((thread, None));
            } else if hidden_code || thread.is_the_programs() {
                threads.push((thread, Some(thread.parked(&all)?)));
            } else {
                driver_is_busy |= thread.is_running();
            }
        }
        // A parked thread may be inside the driver, as during a build.
        let parked = threads.iter().any(|(_, switches)| switches.is_some());
        (!(parked && driver_is_busy)).then_some(threads)
    }

    fn warn_of_stalls(&self, waits: &mut [Wait]) {
        for wait in waits.iter_mut().filter(|wait| wait.since.elapsed() > STALL) {
            if mem::replace(&mut wait.warned, true) {
                continue;
            }
            match wait.needs.shut_gates().next() {
                Some(gate) if self.is_idle() => {
                    let why = format!("which is still not set after {} seconds", STALL.as_secs());
                    wait.report(Severity::Warning, gate, &why).note("another thread could still set it").send();
                }
                Some(_) => wait.warned = false,
                None => {
                    if wait.needs.may_have_more_gates() {
                        journal::not_checked("deadlock: a long wait depends on too many user events to follow");
                    }
                    self.suspicions.confirm();
                }
            }
        }
    }

    /// Whether no work that we know of could lead to a user event being set.
    fn is_idle(&self) -> bool {
        self.hopeful_waits.load(Ordering::SeqCst) + self.due_callbacks.load(Ordering::SeqCst) == 0
    }
}

impl Wait {
    fn end_if_abandoned(&self, note: &str) {
        if let Some((gate, &released)) = self.needs.shut_gates().find_map(|gate| Some((gate, gate.released.get()?))) {
            let report = self.report(Severity::Error, gate, "which was released without being set");
            let help = "call clSetUserEventStatus before releasing the event";
            end_run(report.at(released, "its last reference is released here").note(note).help(help));
        }
    }

    fn report(&self, severity: Severity, gate: &Gate, why: &str) -> Report {
        let (Caller { call, site }, event) = (self.origin, gate.name());
        let mut report = Report::new(Rule::Deadlock, severity, format!("{call} waits for {event}, {why}"))
            .at(site, "the host blocks here");
        if let Some(waiter) = gate.waiter.get().filter(|waiter| waiter.site != site) {
            report = report.at(waiter.site, format!("this {} waits for the event", waiter.call));
        }
        report
            .at(gate.created, format!("{event} was created here"))
            .help("call clSetUserEventStatus before the wait, or from another thread")
    }
}

fn end_standstill(waits: &[Wait]) {
    let Some((first, others)) = waits.split_first() else { return };
    let Some(gate) = first.needs.shut_gates().next() else { return };
    let report = first.report(Severity::Error, gate, "which no thread or callback is left to set").note(WOULD_HANG);
    end_run(others.iter().fold(report, |report, other| report.at(other.origin.site, "another thread blocks here")));
}

fn end_run(report: Report) -> ! {
    report.send();
    // On another thread, since a blocked one may hold a stream's lock.
    let (flushed, done) = std::sync::mpsc::channel();
    // SAFETY: a null stream means all of them.
    let _ = thread::Builder::new().spawn(move || flushed.send(unsafe { libc::fflush(ptr::null_mut()) }));
    let _ = done.recv_timeout(TICK * 10);
    // SAFETY: the call has no preconditions. Exit handlers would only block as well.
    unsafe { libc::_exit(1) }
}
