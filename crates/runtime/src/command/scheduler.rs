//! Runs ready commands, and the program's event callbacks.
//!
//! Waking a thread takes longer than a small kernel, so two things avoid it. A thread that waits for a command runs
//! that command and its predecessors itself. And while commands keep coming, one worker looks for them every [`TICK`],
//! so an enqueue wakes nobody; a flush does. Once the program is quiet every worker sleeps.
//!
//! Callbacks run on workers only, one at a time: a thread of the program may hold a lock that its callback needs.
//! The locks here are the standard library's, which keep no list of sleepers that a fork could leave stale.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use clarify_api::catch_panic;
use clarify_api::sys::{CL_COMPLETE, cl_int};
use clarify_report::journal;

use super::Event;
use crate::context::Callback;

/// Kernels spread over the cores by themselves. More workers only keep short commands from waiting behind long ones.
const MAX_WORKERS: usize = 4;
const WORKER_STACK: usize = 16 << 20;
const TICK: Duration = Duration::from_millis(1);
const TICKS_BEFORE_SLEEP: u32 = 8;

static STATE: Mutex<State> = Mutex::new(State::new());
static WORK_CAME: Condvar = Condvar::new();
static WORK_ENDED: Condvar = Condvar::new();

pub(super) type Locked = MutexGuard<'static, State>;

pub(super) struct State {
    ready: VecDeque<Arc<Event>>,
    running: Vec<Arc<Event>>,
    callbacks: VecDeque<Callback>,
    in_callback: bool,
    workers: usize,
    idle_workers: usize,
    /// A worker has been woken or started, and has yet to look for work.
    roused: bool,
    /// A worker will look for work within a tick.
    watched: bool,
    ticks_left: u32,
    /// While there is a pause, workers start commands only for the sake of `sleepers`.
    pauses: usize,
    /// Threads that sleep until a command ends.
    sleepers: usize,
}

fn lock() -> Locked {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn submit(commands: impl IntoIterator<Item = Arc<Event>>) {
    lock().submit(commands);
}

pub(super) fn call_back(callback: Callback) {
    let mut state = lock();
    state.callbacks.push_back(callback);
    state.rouse();
}

/// Starts the ready commands now.
pub fn flush() {
    lock().rouse();
}

/// Gives the event's last status.
pub fn wait(target: &Event) -> cl_int {
    let mut state = lock();
    if let Some(index) = state.ready.iter().position(|command| command.leads_to(target)) {
        let first = state.ready.remove(index);
        state = run_chain(state, first, |_, command| command.leads_to(target));
    }
    drop(state);
    let status = target.status();
    if status <= CL_COMPLETE {
        return status;
    }
    let mut state = lock();
    state.sleepers += 1;
    state.rouse();
    drop(state);
    let status = target.sleep_until_ended();
    lock().sleepers -= 1;
    status
}

/// Returns once the condition fails, or no command can change it since none is ready or running.
pub fn wait_while(condition: impl Fn() -> bool) {
    let is_busy = || {
        let state = lock();
        state.has_command() || !state.running.is_empty()
    };
    while condition() && is_busy() {
        flush();
        thread::sleep(TICK / 10);
    }
}

/// Runs `next`, and goes on with a command that it made ready for as long as one is `wanted`.
fn run_chain(mut state: Locked, mut next: Option<Arc<Event>>, wanted: impl Fn(&State, &Event) -> bool) -> Locked {
    // A command is dropped only without the lock, since that may call the program's destructors.
    let mut previous = None;
    while let Some(command) = next {
        state.running.push(command.clone());
        drop(state);
        drop(previous);
        let mut ready = command.run();
        state = lock();
        state.running.retain(|other| !Arc::ptr_eq(other, &command));
        next = ready.iter().position(|command| wanted(&state, command)).map(|index| ready.remove(index));
        if !ready.is_empty() {
            state.submit(ready);
            state.rouse();
        }
        previous = Some(command);
    }
    state.note_progress();
    drop(state);
    drop(previous);
    lock()
}

fn work() {
    let mut state = lock();
    state.roused = false;
    loop {
        if !state.in_callback
            && let Some(callback) = state.callbacks.pop_front()
        {
            state.in_callback = true;
            state.rouse();
            drop(state);
            // A worker that died here would leave every later callback waiting.
            _ = catch_panic(callback);
            state = lock();
            state.in_callback = false;
            state.note_progress();
        } else if state.has_command() {
            let first = state.ready.pop_front();
            state.rouse();
            state = run_chain(state, first, |state, _| state.may_start());
        } else {
            state = idle(state);
        }
    }
}

fn idle(mut state: Locked) -> Locked {
    state.idle_workers += 1;
    if !state.watched && state.ticks_left > 0 {
        state.ticks_left -= 1;
        state.watched = true;
        state = WORK_CAME.wait_timeout(state, TICK).unwrap_or_else(PoisonError::into_inner).0;
        state.watched = false;
    } else {
        state = WORK_CAME.wait(state).unwrap_or_else(PoisonError::into_inner);
    }
    state.idle_workers -= 1;
    state.roused = false;
    state
}

/// Starts no more commands, and gives the running commands and callbacks some time to end.
pub(super) fn pause(patience: Duration) -> Locked {
    let mut state = lock();
    state.pauses += 1;
    let busy = |state: &mut State| !state.running.is_empty() || !state.callbacks.is_empty() || state.in_callback;
    WORK_ENDED.wait_timeout_while(state, patience, busy).unwrap_or_else(PoisonError::into_inner).0
}

impl State {
    const fn new() -> Self {
        Self {
            ready: VecDeque::new(),
            running: Vec::new(),
            callbacks: VecDeque::new(),
            in_callback: false,
            workers: 0,
            idle_workers: 0,
            roused: false,
            watched: false,
            ticks_left: 0,
            pauses: 0,
            sleepers: 0,
        }
    }

    pub(super) fn resume(&mut self) {
        self.pauses -= 1;
        self.rouse();
    }

    /// Only the thread that forked lives on. The commands that the others were running will fail.
    pub(super) fn resume_in_child(&mut self) {
        let mut parent = std::mem::replace(self, Self::new());
        self.ready.extend(parent.running.drain(..).chain(parent.ready.drain(..)));
        self.callbacks = parent.callbacks;
    }

    fn submit(&mut self, commands: impl IntoIterator<Item = Arc<Event>>) {
        self.ready.extend(commands);
        self.ticks_left = TICKS_BEFORE_SLEEP;
        if !self.watched {
            self.rouse();
        }
    }

    fn may_start(&self) -> bool {
        self.pauses == 0 || self.sleepers > 0
    }

    fn has_command(&self) -> bool {
        !self.ready.is_empty() && self.may_start()
    }

    fn note_progress(&self) {
        if self.pauses > 0 {
            WORK_ENDED.notify_all();
        }
    }

    /// Gets a worker to take the work that is waiting, unless all are busy.
    fn rouse(&mut self) {
        let has_callback = !self.in_callback && !self.callbacks.is_empty();
        if self.roused || !(has_callback || self.has_command()) {
            return;
        }
        if self.idle_workers > 0 {
            self.roused = true;
            WORK_CAME.notify_one();
        } else if self.workers < MAX_WORKERS {
            match thread::Builder::new()
                .name("clarify-queue".into())
                .stack_size(WORKER_STACK)
                .spawn(clarify_tsan::unseen(work))
            {
                Ok(_) => (self.workers, self.roused) = (self.workers + 1, true),
                Err(error) => journal::failure(format!("cannot start a thread to run commands: {error}")),
            }
        }
    }
}
