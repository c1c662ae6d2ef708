//! What a command needs before it can complete: flushes, and user events.
//!
//! A flush covers a prefix of its queue, so only the latest needed command of each queue is kept, and whatever has
//! been flushed or set is dropped at the next merge. The state does not grow with the number of commands.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::CallSite;
use crate::command::{Command, Events, Work};
use crate::objects::{Object, ObjectId};

/// A call of the program, as a report names it.
#[derive(Clone, Copy)]
pub struct Caller {
    pub call: &'static str,
    pub site: CallSite,
}

/// A command that may not have been flushed.
#[derive(Clone)]
pub struct Pending {
    pub queue: ObjectId,
    pub origin: Caller,
    number: u64,
    /// How many commands of its queue have been flushed.
    flushed: Arc<AtomicU64>,
}

impl Pending {
    pub fn is_flushed(&self) -> bool {
        self.flushed.load(Ordering::Relaxed) >= self.number
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.queue, self.number) == (other.queue, other.number)
    }

    pub fn count_as_flushed(&self) {
        self.flushed.fetch_max(self.number, Ordering::Relaxed);
    }
}

/// How many user events have not been set.
static SHUT_GATES: AtomicU64 = AtomicU64::new(0);

/// A user event.
pub struct Gate {
    pub id: ObjectId,
    pub created: CallSite,
    set: AtomicBool,
    /// The first command that named it in a wait list.
    pub waiter: OnceLock<Caller>,
    /// Where its last reference was released.
    pub released: OnceLock<CallSite>,
}

impl Gate {
    pub fn is_shut(&self) -> bool {
        !self.set.load(Ordering::Acquire)
    }

    pub fn open(&self) {
        if !self.set.swap(true, Ordering::Release) {
            SHUT_GATES.fetch_sub(1, Ordering::Relaxed);
        }
    }

    pub fn name(&self) -> String {
        format!("user event {}", self.id.number)
    }
}

#[derive(Clone, Default)]
pub struct Needs {
    pub commands: SmallVec<[Pending; 1]>,
    /// Only the first few and the latest: one is enough to hold a command up.
    pub gates: Vec<Arc<Gate>>,
    /// Some were left out, which may be unset for as long as any user event is.
    lacks_gates: bool,
}

impl Needs {
    const GATES: usize = 16;

    pub fn add(&mut self, other: &Self) {
        self.commands.retain(|command| !command.is_flushed());
        other.commands.iter().filter(|command| !command.is_flushed()).for_each(|command| self.add_command(command));
        self.gates.retain(|gate| gate.is_shut());
        other.shut_gates().for_each(|gate| self.add_gate(gate));
        self.lacks_gates = self.may_have_more_gates() || other.may_have_more_gates();
    }

    fn add_gate(&mut self, gate: &Arc<Gate>) {
        if self.gates.iter().all(|known| known.id != gate.id) {
            self.lacks_gates |= self.gates.len() == Self::GATES;
            self.gates.truncate(Self::GATES - 1);
            self.gates.push(gate.clone());
        }
    }

    fn add_command(&mut self, command: &Pending) {
        match self.commands.iter_mut().find(|known| known.queue == command.queue) {
            Some(known) => {
                if known.number < command.number {
                    (known.number, known.origin) = (command.number, command.origin);
                }
            }
            None => self.commands.push(command.clone()),
        }
    }

    pub fn may_have_more_gates(&self) -> bool {
        self.lacks_gates && SHUT_GATES.load(Ordering::Relaxed) > 0
    }

    pub fn shut_gates(&self) -> impl Iterator<Item = &Arc<Gate>> {
        self.gates.iter().filter(|gate| gate.is_shut())
    }

    /// What is known to have run has been submitted, whoever did that.
    pub fn count_as_flushed(&self) {
        self.commands.iter().for_each(Pending::count_as_flushed);
    }
}

/// Kept with each event that we saw being made.
#[derive(Default)]
pub struct EventNeeds(pub OnceLock<Needs>);

impl EventNeeds {
    pub fn of(event: &Object) -> Option<&Needs> {
        event.state::<Self>().0.get()
    }

    /// Makes `event` a gate.
    pub fn of_user_event(event: &Object) {
        SHUT_GATES.fetch_add(1, Ordering::Relaxed);
        let (set, waiter, released) = Default::default();
        let gate = Arc::new(Gate { id: event.id, created: event.created, set, waiter, released });
        event.state::<Self>().0.get_or_init(|| Needs { gates: vec![gate], ..Needs::default() });
    }

    pub fn gate(event: &Object) -> Option<&Arc<Gate>> {
        event.event().filter(|event| event.is_user).and_then(|_| Self::of(event)?.gates.first())
    }
}

/// Kept with each queue.
#[derive(Default)]
pub struct QueueNeeds {
    flushed: Arc<AtomicU64>,
    tail: Mutex<Tail>,
}

#[derive(Default)]
struct Tail {
    commands: u64,
    all: Needs,
    /// What the barriers of an out-of-order queue need.
    barriers: Needs,
    /// All the user events in its commands' wait lists, from the oldest that may be unset.
    gates: VecDeque<Arc<Gate>>,
}

impl Tail {
    /// What all its commands need. If their own wait lists have an unset user event, one is among that.
    fn all(&mut self) -> &Needs {
        while self.gates.pop_front_if(|gate| !gate.is_shut()).is_some() {}
        self.gates.front().inspect(|gate| self.all.add_gate(gate));
        &self.all
    }
}

impl QueueNeeds {
    pub fn flush(&self) {
        self.flushed.fetch_max(self.tail.lock().commands, Ordering::Relaxed);
    }

    pub fn of_all(&self) -> Needs {
        self.tail.lock().all().clone()
    }

    /// What a command needs of its wait list, which is `awaited`, and of the commands before it.
    pub fn before(&self, queue: &Object, command: &Command<'_>, awaited: &Events) -> Needs {
        let mut tail = self.tail.lock();
        let mut needs = if command.position(queue).after_earlier { tail.all() } else { &tail.barriers }.clone();
        drop(tail);
        awaited.iter().filter_map(|event| EventNeeds::of(event)).for_each(|listed| needs.add(listed));
        needs
    }

    /// Notes that a command that the driver has taken waits for `gate`.
    pub fn hold(&self, gate: &Arc<Gate>) {
        let gates = &mut self.tail.lock().gates;
        while gates.pop_front_if(|gate| !gate.is_shut()).is_some() {}
        gates.push_back(gate.clone());
    }

    /// Enters a command that the driver has taken, and adds it to its own `needs`.
    pub fn enter(&self, queue: &Object, command: &Command<'_>, origin: Caller, needs: &mut Needs) {
        let mut tail = self.tail.lock();
        tail.commands += 1;
        if !command.blocking {
            let flushed = self.flushed.clone();
            needs.add_command(&Pending { queue: queue.id, origin, number: tail.commands, flushed });
        }
        tail.all.add(needs);
        if matches!(command.work, Work::Barrier) {
            tail.barriers.add(needs);
        }
    }
}
