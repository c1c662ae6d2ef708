//! Whether a command waits for a user event, so that a call which may choose to block can do so without a deadlock.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::Event;

/// The user events of the contexts that share with OpenGL. Some may have been set since.
static GATES: Mutex<Vec<Weak<Event>>> = Mutex::new(Vec::new());

pub fn add(event: &Arc<Event>) {
    let mut gates = GATES.lock();
    if gates.len() == gates.capacity() {
        gates.retain(|gate| gate.strong_count() > 0);
    }
    gates.push(Arc::downgrade(event));
}

pub fn hold_back(command: &Arc<Event>) -> bool {
    let mut unseen: Vec<_> = GATES.lock().iter().filter_map(Weak::upgrade).collect();
    let mut seen = FxHashSet::default();
    while let Some(event) = unseen.pop() {
        if seen.insert(Arc::as_ptr(&event)) {
            unseen.extend(event.state.lock().dependents.iter().map(|(dependent, _)| dependent.clone()));
        }
    }
    seen.contains(&Arc::as_ptr(command))
}
