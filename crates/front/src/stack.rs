//! Recursion as deep as the source asks for, on any thread's stack.

/// The most stack that the work between two calls of [`with_stack`] may use.
const HEADROOM: usize = 256 << 10;
const SEGMENT: usize = 4 << 20;

/// Runs one level of a recursion over user-made structure, first growing the stack if little is left.
#[inline]
pub fn with_stack<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(HEADROOM, SEGMENT, level)
}
