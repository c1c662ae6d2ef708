//! One kernel on one device: its plan, and the twins that have been built from it.

use std::sync::Arc;

use clarify_api::sys::cl_kernel;
use clarify_api::{Result, on_large_stack};
use clarify_emit::{Hazards, KERNEL_NAME, Plan, Refusal, Touched, Twin};
use clarify_launch::{ENVIRONMENT, Launch, Range, Window};
use clarify_report::journal;
use parking_lot::Mutex;

use super::arguments::{ForeignExecInfo, Given};
use super::logs::{Log, Record};
use crate::CallSite;
use crate::objects::Object;
use crate::owned::Owned;

/// After this many twins, one with every check serves all further launches.
const MOST_TWINS: usize = 3;
/// For fewer work-items than this, needless checks are cheaper than building again.
const WORTH_FEWER_CHECKS: u64 = 1 << 14;
/// Each is a further argument of the twin.
const MOST_INDIRECT: usize = 16;

pub struct Checked {
    pub plan: Arc<Plan>,
    options: String,
    state: Mutex<State>,
}

/// A failure is kept, so as not to be repeated.
type Built = Result<(Arc<Twin>, Owned), Refusal>;

#[derive(Default)]
struct State {
    twins: Vec<(Hazards, Built)>,
    /// The last launch, and the twin that served it if it needed one.
    last: Option<(Launch<'static>, Option<usize>)>,
}

impl Checked {
    pub fn new(plan: Plan, options: String) -> Self {
        Self { plan: Arc::new(plan), options, state: Mutex::default() }
    }

    fn fits(&self, given: &Given) -> bool {
        given.values.len() == self.plan.parameter_count() && !self.plan.has_foreign_memory(&given.launch)
    }

    pub fn touched(&self, given: &Given, window: Window) -> Option<Vec<Touched>> {
        self.fits(given).then(|| self.plan.touched(&given.launch, window))?
    }

    /// Has `enqueue` launch a twin and give its event, and says whether it did. A launch may need none.
    pub fn launch(
        &self,
        kernel: &Object,
        queue: &Arc<Object>,
        (range, launched): (Range, CallSite),
        enqueue: impl FnOnce(cl_kernel) -> Result<Owned>,
    ) -> Result<bool, Refusal> {
        let given = Given::to(kernel, range)?;
        self.fits(&given).then_some(()).ok_or_else(Given::foreign)?;
        if ForeignExecInfo::is_on(kernel) && self.plan.follows_pointers() {
            return Err(Given::foreign());
        }
        let mut state = self.state.lock();
        if state.last.as_ref().is_none_or(|last| last.0 != given.launch) {
            let chosen = self.choose(&mut state, &given.launch, queue)?;
            state.last = Some((given.launch.clone(), chosen));
        }
        let Some(chosen) = state.last.as_ref().and_then(|last| last.1) else { return Ok(false) };
        let (twin, built) = state.twins[chosen].1.as_ref().map_err(Clone::clone)?;
        let record = Record {
            plan: Arc::clone(&self.plan),
            twin: Arc::clone(twin),
            launch: given.launch.clone(),
            launched,
            created: given
                .values
                .iter()
                .map(|it| it.object().map(|it| it.root().0.created).unwrap_or_default())
                .collect(),
            program_created: kernel.kernel().map(|kernel| kernel.program.created).unwrap_or_default(),
        };
        let launched = Log::fill(record, queue, |log| {
            given.pass_to(built)?;
            self.pass_hidden(twin, built, &given.launch, log)?;
            enqueue(built.handle())
        });
        launched
            .map_err(|error| format!("could not be launched with checks in it (error {})", error.code))
            .map(|()| true)
    }

    fn pass_hidden(&self, twin: &Twin, built: &Owned, launch: &Launch, log: &Owned) -> Result<()> {
        let params = self.plan.parameter_count();
        built.set_handle(params, log.handle())?;
        let told = twin.rooms.iter().copied().chain(params..params + twin.indirect);
        let rooms = told.map(|argument| self.plan.room(launch, argument));
        (params + 1..).zip(rooms).try_for_each(|(at, room)| built.set_bytes(at, bytemuck::bytes_of(&room)))
    }

    fn choose(&self, state: &mut State, launch: &Launch, queue: &Object) -> Result<Option<usize>, Refusal> {
        let needed = self.plan.hazards(launch, ENVIRONMENT.proofs);
        let device = queue.queue().ok_or("is in no queue")?.device();
        if needed.is_empty() {
            return Ok(None);
        } else if self.plan.indirect(launch).len() > MOST_INDIRECT {
            return Err(format!("reaches more than {MOST_INDIRECT} SVM allocations through pointers in memory"));
        }
        let is_full = state.twins.len() >= MOST_TWINS;
        let takes_any = is_full || launch.range.work_items() < WORTH_FEWER_CHECKS;
        if let Some(known) = state.twins.iter().position(|(has, _)| *has == needed || takes_any && has.covers(&needed))
        {
            return Ok(Some(known));
        }
        let hazards = if is_full { self.plan.hazards(launch, false) } else { needed };
        let context = queue.context.as_ref().ok_or("is in no context")?.handle();
        let built = inside(|| self.plan.twin(&hazards)).and_then(|twin| {
            ENVIRONMENT.dump(&format!("{}.twin.cl", self.plan.name()), || &twin.source);
            let built = Owned::kernel(context, device, &twin.source, &self.options, KERNEL_NAME);
            Ok((Arc::new(twin), built.map_err(|error| format!("does not build with checks in it: {}", error.reason))?))
        });
        state.twins.push((hazards, built));
        Ok(Some(state.twins.len() - 1))
    }
}

/// Runs a step of the compiler.
pub fn inside<T: Send>(step: impl FnOnce() -> Result<T, Refusal> + Send) -> Result<T, Refusal> {
    on_large_stack(step).unwrap_or_else(|panic| {
        journal::failure(format!("rewriting a kernel failed inside Clarify: {panic}"));
        Err("made Clarify fail".into())
    })
}
