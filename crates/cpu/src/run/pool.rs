//! The threads that help with launches. They are ours alone, and sleep when there is nothing to do.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::thread_count;

/// Large kernels spill many vectors.
const STACK: usize = 64 << 20;
/// A thread waits so long before it sleeps, since falling asleep and waking take about as long.
const LINGER: Duration = Duration::from_micros(100);

thread_local! {
    static IS_LINGERING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `own` here and `help` on up to `helpers` other threads, and waits for them all.
pub fn share(helpers: usize, help: impl Fn() + Sync, own: impl FnOnce()) {
    let Some(pool) = (helpers > 0).then(pool).flatten() else { return own() };
    let busy = AtomicUsize::new(helpers);
    let help = || {
        help();
        busy.fetch_sub(1, Ordering::Relaxed);
        if !IS_LINGERING.get() {
            rayon_core::spawn(linger);
        }
    };
    pool.in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| help()));
        own();
        let done = Instant::now();
        while busy.load(Ordering::Relaxed) > 0 && done.elapsed() < LINGER {
            std::thread::yield_now();
        }
    });
}

/// Keeps a helper awake for as long as launches follow each other closely.
fn linger() {
    if IS_LINGERING.replace(true) {
        return;
    }
    let mut helped = Instant::now();
    while helped.elapsed() < LINGER {
        match rayon_core::yield_now() {
            Some(Yield::Executed) => helped = Instant::now(),
            _ => std::thread::yield_now(),
        }
    }
    IS_LINGERING.set(false);
}

/// A forked child has none of its parent's threads, and so starts a pool of its own.
fn pool() -> Option<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let (mut current, process) = (POOL.lock(), std::process::id());
    if current.is_none_or(|(owner, _)| owner != process) {
        let builder = ThreadPoolBuilder::new().num_threads(thread_count() as usize - 1).stack_size(STACK);
        let builder = builder.start_handler(|_| std::mem::forget(clarify_tsan::Unseen::begin()));
        let pool = builder.thread_name(|index| format!("clarify-{index}")).build().ok()?;
        *current = Some((process, Box::leak(Box::new(pool))));
    }
    current.map(|(_, pool)| pool)
}
