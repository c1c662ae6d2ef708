//! Brings the journal up to date, so that a test or a notebook's cell is blamed for its own findings.

use std::thread;
use std::time::{Duration, Instant};

use crate::owned::Owned;
use crate::{chain, objects};

const PATIENCE: Duration = Duration::from_secs(30);

/// The rules of order learn nothing from this wait, so it hides no fault. A released queue takes no marker, so the
/// device is asked too.
pub fn settle(device_is_busy: fn() -> bool) {
    let (held, began) = (objects::held(), Instant::now());
    let is_unset = |it: &objects::Object| {
        it.event().is_some_and(|event| event.is_user) && !Owned::retained_event(it.handle()).has_ended()
    };
    let queues = held.iter().filter(|object| object.queue().is_some());
    if !held.iter().any(|object| is_unset(object)) {
        let markers: Vec<_> = queues.flat_map(|queue| Owned::marker(queue.handle())).collect();
        while (!markers.iter().all(Owned::has_ended) || device_is_busy()) && began.elapsed() < PATIENCE {
            thread::sleep(Duration::from_micros(200));
        }
    }
    chain::checks().iter().for_each(|check| check.settle());
}
