//! Tells the built-in device which reads the layer makes for itself. They show the program nothing, so they are no use of
//! an unwritten value.

use std::cell::Cell;

thread_local!(static ARE_ON: Cell<bool> = const { Cell::new(false) });

pub fn enqueue<T>(reads: impl FnOnce() -> T) -> T {
    ARE_ON.set(true);
    let result = reads();
    ARE_ON.set(false);
    result
}

pub fn are_on() -> bool {
    ARE_ON.get()
}
