//! The threads that help with launches. They are ours alone, and sleep when there is nothing to do.

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::thread_count;

/// Large kernels spill many vectors.
const STACK: usize = 64 << 20;

/// Runs `own` here and `help` on up to `helpers` other threads, and waits for them all.
pub fn share(helpers: usize, help: impl Fn() + Sync, own: impl FnOnce()) {
    let Some(pool) = (helpers > 0).then(pool).flatten() else { return own() };
    pool.in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| help()));
        own();
    });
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
