//! `--stop`: the first error ends the program, or stops it in its debugger.
#![allow(unsafe_code)]

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs};

use super::{Question, Settings, Stopper};
use crate::{Finding, Severity};

pub(super) static IS_REPLAYER: AtomicBool = AtomicBool::new(false);

/// Other tracers, such as `strace`, would die of a trap.
fn has_debugger() -> bool {
    let tracer = || {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let number = status.lines().find_map(|line| line.strip_prefix("TracerPid:"))?.trim();
        fs::read_to_string(format!("/proc/{number}/comm")).ok()
    };
    tracer().is_some_and(|name| name.contains("gdb") || name.contains("lldb"))
}

/// Whether kernels are to be compiled for a debugger.
pub(super) fn debugs_kernels() -> bool {
    static DEBUGS: LazyLock<bool> =
        LazyLock::new(|| env::var_os("CLARIFY_DEBUG").map_or_else(has_debugger, |it| it != "off"));
    *DEBUGS && !IS_REPLAYER.load(Ordering::Relaxed)
}

pub fn stops_at(finding: &Finding) -> bool {
    finding.severity == Severity::Error && Settings::current().is_some_and(|settings| settings.stops)
}

/// Ends the process if that is due, and says whether its debugger is to stop it instead.
pub(super) fn consider(error: Finding) -> bool {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    let by = match () {
        () if IS_REPLAYER.load(Ordering::Relaxed) => Stopper::Run,
        () if has_debugger() => Stopper::Debugger,
        () => Stopper::Itself,
    };
    let stops = Question::Stops { error, by }.ask().unwrap_or(false);
    if stops && by == Stopper::Itself {
        // SAFETY: neither call has a condition. Exit handlers would wait for the command that is at fault.
        unsafe {
            libc::fflush(stdout);
            libc::_exit(1);
        }
    }
    stops && by == Stopper::Debugger
}

pub(super) fn trap() {
    // SAFETY: the debugger takes the signal, and does not pass it on.
    unsafe { libc::raise(libc::SIGTRAP) };
}
