//! ThreadSanitizer, if the program was built with it. Otherwise all of this does nothing.
//!
//! It sees our calls of `memcpy` and `malloc`, but not the atomics that order them. So all our own work is [`Unseen`], and the layer
//! tells it what each command does to the host's memory.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;

const NO_SYNC: c_uint = 1;

macro_rules! functions {
    ($($name:ident($($param:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct Api {
            $($name: unsafe extern "C" fn($($param),*) $(-> $result)?,)*
        }

        static API: LazyLock<Option<Api>> = LazyLock::new(|| {
            // SAFETY: these are the types that the sanitizers' headers give.
            unsafe {
                Some(Api { $($name: {
                    let address = libc::dlsym(libc::RTLD_DEFAULT, concat!(stringify!($name), "\0").as_ptr().cast());
                    std::mem::transmute::<NonNull<c_void>, unsafe extern "C" fn($($param),*) $(-> $result)?>(NonNull::new(address)?)
                },)* })
            }
        });
    };
}

functions! {
    __tsan_acquire(usize);
    __tsan_release(usize);
    __tsan_read_range_pc(usize, usize, usize);
    __tsan_write_range_pc(usize, usize, usize);
    __tsan_get_current_fiber() -> usize;
    __tsan_create_fiber(c_uint) -> usize;
    __tsan_destroy_fiber(usize);
    __tsan_switch_to_fiber(usize, c_uint);
    __tsan_set_fiber_name(usize, *const c_char);
    AnnotateIgnoreWritesBegin(*const c_char, c_int);
    AnnotateIgnoreWritesEnd(*const c_char, c_int);
    AnnotateIgnoreSyncBegin(*const c_char, c_int);
    AnnotateIgnoreSyncEnd(*const c_char, c_int);
}

thread_local! {
    static IS_UNSEEN: Cell<bool> = const { Cell::new(false) };
}

pub fn is_present() -> bool {
    API.is_some()
}

/// Gives how it was before.
#[inline]
fn set_unseen(is_unseen: bool) -> bool {
    let Some(api) = API.as_ref() else { return false };
    let (before, nowhere) = (IS_UNSEEN.replace(is_unseen), ptr::null());
    let changes = match (before, is_unseen) {
        (false, true) => [api.AnnotateIgnoreWritesBegin, api.AnnotateIgnoreSyncBegin],
        (true, false) => [api.AnnotateIgnoreSyncEnd, api.AnnotateIgnoreWritesEnd],
        _ => return before,
    };
    // SAFETY: each end follows its beginning on this thread, and the place is not read. Ignoring writes ignores reads too.
    changes.into_iter().for_each(|change| unsafe { change(nowhere, 0) });
    before
}

/// While this lives, the sanitizer sees neither this thread's accesses nor its locks.
pub struct Unseen(bool);

impl Unseen {
    #[inline]
    pub fn begin() -> Self {
        Self(set_unseen(true))
    }
}

impl Drop for Unseen {
    #[inline]
    fn drop(&mut self) {
        set_unseen(self.0);
    }
}

/// For a thread of ours.
pub fn unseen<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    move || {
        let _unseen = Unseen::begin();
        work()
    }
}

/// For the program's own code, when we call it.
pub fn seen<T>(work: impl FnOnce() -> T) -> T {
    let _restores = Unseen(set_unseen(false));
    work()
}

/// What happens before a release happens before each later acquire. It goes by its address.
#[derive(Default)]
pub struct Edge(#[expect(dead_code, reason = "it gives the edge an address of its own")] AtomicU64);

impl Edge {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    pub fn release(&self) {
        // SAFETY: the address is only a key.
        API.as_ref().inspect(|api| seen(|| unsafe { (api.__tsan_release)(ptr::from_ref(self).addr()) }));
    }

    pub fn acquire(&self) {
        // SAFETY: likewise.
        API.as_ref().inspect(|api| seen(|| unsafe { (api.__tsan_acquire)(ptr::from_ref(self).addr()) }));
    }
}

/// What the sanitizer takes for a thread of its own: here, a queue.
#[derive(Default)]
pub struct Fiber(Option<usize>);

impl Fiber {
    /// What `work` does comes after all that this thread has done, and before nothing but what acquires an edge from it.
    pub fn run(&mut self, work: impl FnOnce()) {
        let Some(api) = API.as_ref() else { return };
        // SAFETY: only one thread is in the fiber, and it switches back. No stack is switched.
        seen(|| unsafe {
            let own = (api.__tsan_get_current_fiber)();
            let fiber = *self.0.get_or_insert_with(|| (api.__tsan_create_fiber)(0));
            (api.__tsan_set_fiber_name)(fiber, c"OpenCL queue".as_ptr());
            (api.__tsan_switch_to_fiber)(fiber, 0);
            work();
            (api.__tsan_switch_to_fiber)(own, NO_SYNC);
        });
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        // SAFETY: no thread is in it.
        API.as_ref().zip(self.0).inspect(|(api, fiber)| unsafe { (api.__tsan_destroy_fiber)(*fiber) });
    }
}

/// Tells of an access to the program's memory, as if the code that returns to `caller` had made it.
pub fn access(bytes: Range<usize>, writes: bool, caller: usize) {
    let Some(api) = API.as_ref() else { return };
    // SAFETY: it touches only the sanitizer's shadow of memory that a command was given.
    unsafe {
        (if writes { api.__tsan_write_range_pc } else { api.__tsan_read_range_pc })(bytes.start, bytes.len(), caller)
    };
}
