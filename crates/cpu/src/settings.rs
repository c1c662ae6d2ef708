//! What decides how kernels are compiled and run.

use clarify_launch::ENVIRONMENT;
use clarify_report::Checks;

/// The most work-items in a work-group.
pub const MAX_GROUP_SIZE: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Settings {
    pub checks: Checks,
    /// The work-items in every gang: a power of two up to 64. Without it each kernel gets what suits it. Results do not
    /// depend on it.
    pub width: Option<u32>,
    /// Whether checks that cannot fail are left out. Findings do not depend on it.
    pub proofs: bool,
    /// The device is older than OpenCL 3.1, so that atomics need equal scopes.
    pub equal_scopes: bool,
    pub start: Start,
}

/// Which machine code a kernel starts with. Results do not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    Cheap,
    Good,
    /// Whichever should give the launch's result sooner.
    Either,
}

impl Settings {
    /// At the width that `CLARIFY_WIDTH` names, and with proofs unless `CLARIFY_PROOFS` is `off`.
    pub fn new(checks: Checks) -> Settings {
        let (width, proofs) = (ENVIRONMENT.width.filter(|&width| is_gang_width(width)), ENVIRONMENT.proofs);
        let (width, start) = match width {
            _ if checks.contains(Checks::DEBUG) => (Some(1), Start::Cheap),
            Some(_) => (width, Start::Good),
            None => (width, Start::Either),
        };
        Settings { checks, width, proofs, equal_scopes: true, start }
    }

    /// The work-items in a gang of one vector.
    pub fn usual_width(&self) -> u32 {
        self.width.unwrap_or_else(native_width)
    }
}

/// Whether a gang, and so a sub-group, can have this many work-items.
pub fn is_gang_width(width: u32) -> bool {
    width.is_power_of_two() && width <= 64
}

/// How many 32-bit values the machine's widest vector holds.
pub fn native_width() -> u32 {
    clarify_jit::vector_bits() / 32
}

/// Whether a mask is a bit for each lane, which any instruction can take. If not, it is a vector like any other.
pub fn has_mask_registers() -> bool {
    native_width() == 16
}

/// The threads that share a launch: one for each core, unless `CLARIFY_THREADS` names another number.
pub fn thread_count() -> u32 {
    static COUNT: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    *COUNT.get_or_init(|| ENVIRONMENT.threads.filter(|&count| count > 0).unwrap_or_else(cores))
}
