//! An error code together with the condition that caused it.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

use crate::RawHandle;
use crate::sys::cl_int;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: cl_int,
    /// Which condition failed, with the values.
    pub reason: String,
    pub(crate) object: usize,
}

thread_local! {
    static LAST_FAILURE: Cell<Option<Error>> = const { Cell::new(None) };
}

impl Error {
    #[cold]
    pub fn new(code: cl_int, reason: impl Into<String>) -> Self {
        Self { code, reason: reason.into(), object: 0 }
    }

    /// The same condition, for a call that the specification gives another code.
    pub fn with_code(self, code: cl_int) -> Self {
        Self { code, ..self }
    }

    /// Makes the call return `object` although it failed, as a link does so that its log can be read.
    pub fn with_object(self, object: RawHandle) -> Self {
        Self { object: object.expose_provenance(), ..self }
    }

    /// What the call returns in spite of failing, which is mostly null.
    pub fn object(&self) -> RawHandle {
        std::ptr::with_exposed_provenance_mut(self.object)
    }

    pub(crate) fn into_last_failure(self) -> cl_int {
        let code = self.code;
        // Exit handlers make calls after the thread's storage is gone.
        let _ = LAST_FAILURE.try_with(|last| last.set(Some(self)));
        code
    }
}

/// Why this thread's latest failed call failed, if that has not been taken yet.
pub fn take_last_failure() -> Option<Error> {
    LAST_FAILURE.try_with(Cell::take).ok().flatten()
}

/// Tells `record` of every panic in this library from now on, whatever thread it is on and whoever catches it.
pub fn record_panics(record: fn(&str)) {
    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            record(&panic.to_string().replace('\n', " "));
            print(panic);
        }));
    });
}

/// Runs `body`, giving the message of its panic if it has one. Every way into Clarify leads through here, so this also hides
/// its work from ThreadSanitizer.
pub fn catch_panic<T>(body: impl FnOnce() -> T) -> std::result::Result<T, String> {
    let _unseen = clarify_tsan::Unseen::begin();
    panic::catch_unwind(AssertUnwindSafe(body)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        text.unwrap_or("a panic without a message").to_owned()
    })
}

/// As [`catch_panic`], on a thread with room for a compiler. The program's threads may have little stack to spare.
pub fn on_large_stack<T: Send>(job: impl FnOnce() -> T + Send) -> std::result::Result<T, String> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("clarify-build".into()).stack_size(256 << 20);
        let compiler = builder.spawn_scoped(scope, || catch_panic(job)).map_err(|error| error.to_string())?;
        compiler.join().expect("the thread catches its panics")
    })
}

/// An [`Error`] with a formatted reason.
#[macro_export]
macro_rules! error {
    ($code:expr, $($reason:tt)+) => {
        $crate::Error::new($code, format!($($reason)+))
    };
}

/// Returns an [`Error`].
#[macro_export]
macro_rules! fail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::fail!($($error)+);
        }
    };
}
