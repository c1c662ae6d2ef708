//! `release-before-user-event`: an object loses its last reference while a command waits for an unset user event.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clarify_api::RawHandle;
use clarify_report::Rule;
use parking_lot::Mutex;

use super::graph::{Caller, Gate};
use crate::{CallSite, Report, objects};

/// The unset user events that commands wait for, until each has had its finding.
#[derive(Default)]
pub struct Awaited {
    any: AtomicBool,
    gates: Mutex<Vec<Arc<Gate>>>,
}

impl Awaited {
    pub fn add(&self, gate: &Arc<Gate>, waiter: Caller) {
        if gate.waiter.set(waiter).is_ok() {
            let mut gates = self.gates.lock();
            if gates.len() == gates.capacity() {
                gates.retain(|gate| gate.is_shut());
                // Room for as many again keeps the sweeps rare.
                let shut = gates.len();
                gates.reserve(shut);
            }
            gates.push(gate.clone());
            self.any.store(true, Ordering::Relaxed);
        }
    }

    pub fn releasing(&self, handle: RawHandle, site: CallSite) {
        if !self.any.load(Ordering::Relaxed) {
            return;
        }
        let Some(object) = objects::find(handle).filter(|object| object.references() == 1 && !object.is_adopted())
        else {
            return;
        };
        let gates = std::mem::take(&mut *self.gates.lock());
        self.any.store(false, Ordering::Relaxed);
        let mut shut = gates.iter().filter(|gate| gate.is_shut());
        let Some((event, waiter)) = shut.find_map(|gate| Some((gate.name(), gate.waiter.get()?))) else { return };
        let message = format!("{object} is released while a command waits for {event}, which is not set");
        Report::warning(Rule::ReleaseBeforeUserEvent, message)
            .at(site, "this is its last reference")
            .at(waiter.site, format!("this {} waits for the event", waiter.call))
            .note("a driver may wait for its commands in a release, which would then never return")
            .help("call clSetUserEventStatus before the release")
            .send();
    }
}
