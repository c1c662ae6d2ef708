//! A variant's machine code: cheap at first if the kernel is huge or its launch is small, and better once it proves hot.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use clarify_guard::Objects;
use clarify_jit::{Effort, Loaded};
use clarify_report::Checks;
use parking_lot::Mutex;

use super::dump::Dump;
use crate::codegen::{self, DebugPlan, ENTRY_SYMBOL, FrameLayout, Generated, Plan};
use crate::gang::GangCode;
use crate::layout::memory_map::ArgumentLayout;
use crate::layout::objects::KnownObject;
use crate::layout::partition::Arrangement;
use crate::{LaunchError, Start, compiler_thread};

/// About what LLVM takes to make good code of a thousand bytes of text.
const COMPILING_PACE: Duration = Duration::from_millis(1);
/// Cheap code is not worth a second compilation of less text.
const SMALL_TEXT: usize = 48 << 10;
/// From here on, compiling takes seconds.
const COSTLY_TEXT: usize = 1 << 20;
/// A launch is small if it takes less than the time of compiling it well, divided by this.
const SHORT_SHARE: u32 = 32;
/// Code is hot once it has run for the time of compiling it well, divided by this.
const HOT_SHARE: u32 = 4;
/// So is code that is not costly, at this launch.
const HOT_LAUNCH: u32 = 8;
/// Cheap code keeps each value in a place of its own on the stack: at most this much for a byte of text.
const STACK_FOR_TEXT: usize = 8;
/// The program's own threads may have little.
const LEAST_STACK: usize = 512 << 10;

/// What a [`Plan`] is made of.
pub struct Blueprint {
    pub code: GangCode,
    pub objects: Objects,
    pub arguments: ArgumentLayout,
    pub known: Vec<KnownObject>,
    pub frame: FrameLayout,
    pub arrangement: Arrangement,
    pub checks: Checks,
    pub streamed: Vec<u32>,
    pub dump: Dump,
    pub debug: Option<DebugPlan>,
    /// The kernel's.
    pub name: String,
}

impl Blueprint {
    pub fn plan(&self, is_shielded: bool) -> Plan<'_> {
        let Blueprint { code, objects, arguments, known, frame, arrangement, checks, streamed, .. } = self;
        Plan {
            code,
            objects,
            arguments,
            known,
            frame,
            arrangement,
            checks: *checks,
            streamed,
            is_shielded,
            debug: self.debug.as_ref(),
        }
    }

    fn full_effort(&self) -> Effort {
        if self.arrangement.width == 1 { Effort::Vectorise } else { Effort::Tidy }
    }

    fn translate(&self, text: &str, effort: Effort) -> Result<Loaded, LaunchError> {
        self.dump.file("ll", || text);
        let compile = |text| clarify_jit::compile(text, effort).map_err(LaunchError::Internal);
        let mut object_file = compile(text)?;
        if codegen::needs_shield(&object_file) {
            object_file = compile(&codegen::generate(self.plan(true)).text)?;
        }
        self.dump.file("o", || &object_file);
        Loaded::new(&object_file, ENTRY_SYMBOL)
            .inspect(|it| it.name_for_perf(&self.name))
            .map_err(LaunchError::Internal)
    }
}

pub struct MachineCode {
    cheap: Option<Loaded>,
    good: OnceLock<Loaded>,
    /// Until good code is being made.
    warming: Mutex<Option<Warming>>,
    text_bytes: usize,
}

struct Warming {
    blueprint: Blueprint,
    ran: Duration,
    launches: u32,
}

impl MachineCode {
    /// `expected` is how long the launch should take with good code.
    pub fn new(
        blueprint: Blueprint,
        expected: Duration,
        start: Start,
    ) -> Result<(MachineCode, Generated), LaunchError> {
        let generated = codegen::generate(blueprint.plan(false));
        let (text, (cheap, good, warming)) = (&generated.text, Default::default());
        let mut code = MachineCode { cheap, good, warming, text_bytes: text.len() };
        let is_cheap = match start {
            Start::Cheap => true,
            Start::Good => false,
            Start::Either => {
                (code.is_costly() || text.len() > SMALL_TEXT && expected < code.compile_time() / SHORT_SHARE)
                    && !clarify_jit::is_cached(text, blueprint.full_effort())
            }
        };
        if is_cheap {
            code.cheap = Some(blueprint.translate(text, Effort::Least)?);
            // Good code would lose what a debugger needs.
            let may_warm = blueprint.debug.is_none();
            code.warming = Mutex::new(may_warm.then_some(Warming { blueprint, ran: Duration::ZERO, launches: 0 }));
        } else {
            code.good = blueprint.translate(text, blueprint.full_effort())?.into();
        }
        Ok((code, generated))
    }

    /// That of the best code so far. It stays valid when better code comes.
    pub fn address(&self) -> usize {
        self.good.get().or(self.cheap.as_ref()).expect("it was compiled one way or the other").address
    }

    pub fn is_good(&self) -> bool {
        self.good.get().is_some()
    }

    pub fn is_costly(&self) -> bool {
        self.text_bytes > COSTLY_TEXT
    }

    /// About how long good code takes to make.
    pub fn compile_time(&self) -> Duration {
        COMPILING_PACE * (self.text_bytes / 1000) as u32 + 10 * COMPILING_PACE
    }

    /// What running it may take.
    pub fn stack_bytes(&self) -> usize {
        LEAST_STACK + if self.is_good() { 0 } else { STACK_FOR_TEXT * self.text_bytes }
    }

    /// Counts the time that cheap code has run since then, and compiles good code if that makes it hot. Other threads go
    /// on meanwhile. If that fails, the cheap code stays.
    pub fn warm(&self, kernel: &str, since: Instant, ends_launch: bool) {
        let is_hot = |warming: &mut Warming| {
            warming.ran += since.elapsed();
            warming.launches += u32::from(ends_launch);
            // After a launch's last group, it is not yet known that the code will run again.
            !ends_launch
                && (warming.ran > self.compile_time() / HOT_SHARE
                    || warming.launches >= HOT_LAUNCH && !self.is_costly())
        };
        let Some(Warming { blueprint, .. }) = self.warming.lock().take_if(is_hot) else { return };
        let _compiling = compiler_thread::hold_off_forks();
        let compile = || blueprint.translate(&codegen::generate(blueprint.plan(false)).text, blueprint.full_effort());
        _ = compiler_thread::run(kernel, compile).map(|good| self.good.set(good));
    }
}
