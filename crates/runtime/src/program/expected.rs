//! Compiles side by side the kernels whose first launches are waiting in queues.
//!
//! The work is part of whichever of these launches runs first, so an exit or a fork waits for it as for any command.

use std::thread;

use parking_lot::Mutex;

type Compilation = Box<dyn FnOnce() + Send>;

static EXPECTED: Mutex<Vec<Compilation>> = Mutex::new(Vec::new());

pub fn expect(compilation: impl FnOnce() + Send + 'static) {
    EXPECTED.lock().push(Box::new(compilation));
}

/// What is not compiled here is compiled by its launch, which knows its arguments better.
pub fn compile_all() {
    let compilations = std::mem::take(&mut *EXPECTED.lock());
    let threads = compilations.len().min(clarify_cpu::thread_count() as usize);
    let waiting = Mutex::new(compilations.into_iter());
    let work = || std::iter::from_fn(|| waiting.lock().next()).for_each(|compile| compile());
    if threads > 1 {
        thread::scope(|scope| {
            (0..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, clarify_tsan::unseen(work)))
        });
    }
}
