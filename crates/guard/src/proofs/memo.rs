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
pub struct Memo<T = Needs>(Mutex<Kept<T>>);

#[derive(Default)]
struct Kept<T> {
    /// The latest first.
    answers: VecDeque<(Premises, Arc<T>)>,
    spent: Duration,
    saved: Duration,
}

impl<T> Memo<T> {
    pub fn get(&self, launch: Bindings, prove: impl FnOnce() -> (Premises, T)) -> Arc<T> {
        let mut kept = self.0.lock();
        kept.find(launch).unwrap_or_else(|| kept.add(prove))
    }

    /// `None` if the launches differ so often that proofs take longer than the checks would. A proof saves `saving` for
    /// each thousand work-items.
    pub fn get_if_it_pays(
        &self,
        launch: Bindings,
        saving: Duration,
        prove: impl FnOnce() -> (Premises, T),
    ) -> Option<Arc<T>> {
        let (mut kept, items) = (self.0.lock(), launch.geometry.work_items());
        kept.saved += saving * u32::try_from(items / 1000).unwrap_or(u32::MAX);
        kept.find(launch).or_else(|| (kept.spent < kept.saved + ALLOWANCE).then(|| kept.add(prove)))
    }
}

impl<T> Kept<T> {
    fn find(&self, launch: Bindings) -> Option<Arc<T>> {
        self.answers.iter().find(|(premises, _)| premises.hold_for(launch)).map(|(_, answer)| answer.clone())
    }

    fn add(&mut self, prove: impl FnOnce() -> (Premises, T)) -> Arc<T> {
        let started = Instant::now();
        let (premises, answer) = prove();
        self.spent += started.elapsed();
        self.answers.truncate(MOST_KEPT - 1);
        self.answers.push_front((premises, Arc::new(answer)));
        self.answers[0].1.clone()
    }
}
