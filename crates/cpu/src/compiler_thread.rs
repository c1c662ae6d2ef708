//! Compiles on a thread of its own, and keeps compilations apart from forks.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::sync::{Once, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, mpsc};
use std::time::Duration;
use std::{mem, process, thread};

use crate::LaunchError;
use crate::run::DefaultFloatMode;

/// LLVM recurses over the code, and the program's own threads may have little stack.
const STACK: usize = 256 << 20;
/// A longer silence looks like a hang.
const PATIENCE: Duration = Duration::from_secs(2);

/// Held for reading while a launch finds or compiles its code. It is the standard library's, which keeps no list of
/// sleepers that a fork could leave stale.
static COMPILING: RwLock<()> = RwLock::new(());

pub fn hold_off_forks() -> RwLockReadGuard<'static, ()> {
    COMPILING.read().unwrap_or_else(PoisonError::into_inner)
}

/// Waits for the compilations that have begun, and starts none while the result lives. A fork needs that: its child
/// would wait for ever on the locks that a compilation holds.
pub fn pause_compiling() -> RwLockWriteGuard<'static, ()> {
    COMPILING.write().unwrap_or_else(PoisonError::into_inner)
}

/// Opens LLVM in the background, while the program makes its buffers. A failure is left for the first launch to tell.
pub fn warm_up() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let work = || {
            let _compiling = hold_off_forks();
            _ = clarify_jit::warm_up();
        };
        _ = WARMING_UP.try_with(|it| {
            it.0.set(builder().spawn(clarify_tsan::unseen(work)).ok().map(|thread| (process::id(), thread)))
        });
    });
}

thread_local! {
    static WARMING_UP: WarmingUp = const { WarmingUp(Cell::new(None)) };
}

/// An exit must not run LLVM's destructors while LLVM starts. The exiting thread's own destructors precede them all.
struct WarmingUp(Cell<Option<(u32, thread::JoinHandle<()>)>>);

impl Drop for WarmingUp {
    fn drop(&mut self) {
        match self.0.take() {
            Some((owner, thread)) if owner == process::id() => _ = thread.join(),
            // A forked child has no such thread.
            other => mem::forget(other),
        }
    }
}

fn builder() -> thread::Builder {
    thread::Builder::new().name("clarify-compile".into()).stack_size(STACK)
}

pub fn run<T: Send>(kernel: &str, work: impl FnOnce() -> Result<T, LaunchError> + Send) -> Result<T, LaunchError> {
    let tell = || {
        if io::stderr().is_terminal() {
            _ = writeln!(io::stderr(), "clarify: compiling kernel `{kernel}`");
        }
    };
    run_or_tell(PATIENCE, tell, work)
}

fn run_or_tell<T: Send>(
    patience: Duration,
    tell: impl FnOnce(),
    work: impl FnOnce() -> Result<T, LaunchError> + Send,
) -> Result<T, LaunchError> {
    let (busy, ended) = mpsc::channel::<()>();
    let work = move || {
        let _held = (clarify_tsan::Unseen::begin(), busy, DefaultFloatMode::enter());
        work()
    };
    thread::scope(|scope| {
        let thread = builder().spawn_scoped(scope, work).map_err(|e| LaunchError::OutOfResources(e.to_string()))?;
        if ended.recv_timeout(patience) == Err(mpsc::RecvTimeoutError::Timeout) {
            tell();
        }
        thread.join().unwrap_or_else(|panic| Err(LaunchError::from_panic("the kernel compiler", &*panic)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_compilation_that_outlasts_patience_is_told_of() {
        let (tell, told) = mpsc::channel();
        assert_eq!(run_or_tell(Duration::ZERO, || tell.send(7).unwrap(), move || Ok(told.recv())).unwrap(), Ok(7));
        assert_eq!(run_or_tell(Duration::MAX, || panic!("it was quick"), || Ok(8)).unwrap(), 8);
    }
}
