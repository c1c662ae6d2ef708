//! Keeps what a proof found, for later launches with the same premises.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clarify_solver::{Bindings, Premises};
use parking_lot::Mutex;

use super::Needs;

const MOST_KEPT: usize = 16;
/// The time that proofs may take beyond what they save: about that of compiling code which needs none.
const ALLOWANCE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Memo(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    /// The latest first.
    answers: VecDeque<(Premises, Arc<Needs>)>,
    spent: Duration,
    saved: Duration,
}

impl Memo {
    pub fn get(&self, launch: Bindings, prove: impl FnOnce() -> (Premises, Needs)) -> Arc<Needs> {
        let mut kept = self.0.lock();
        kept.find(launch).unwrap_or_else(|| kept.add(prove))
    }

    /// `None` if the launches differ so often that proofs take longer than the checks would. A proof saves `saving` for
    /// each thousand work-items.
    pub fn get_if_it_pays(
        &self,
        launch: Bindings,
        saving: Duration,
        prove: impl FnOnce() -> (Premises, Needs),
    ) -> Option<Arc<Needs>> {
        let (mut kept, items) = (self.0.lock(), launch.geometry.work_items());
        kept.saved += saving * u32::try_from(items / 1000).unwrap_or(u32::MAX);
        kept.find(launch).or_else(|| (kept.spent < kept.saved + ALLOWANCE).then(|| kept.add(prove)))
    }
}

impl Kept {
    fn find(&self, launch: Bindings) -> Option<Arc<Needs>> {
        self.answers.iter().find(|(premises, _)| premises.hold_for(launch)).map(|(_, needs)| needs.clone())
    }

    fn add(&mut self, prove: impl FnOnce() -> (Premises, Needs)) -> Arc<Needs> {
        let started = Instant::now();
        let (premises, needs) = prove();
        self.spent += started.elapsed();
        self.answers.truncate(MOST_KEPT - 1);
        self.answers.push_front((premises, Arc::new(needs)));
        self.answers[0].1.clone()
    }
}
