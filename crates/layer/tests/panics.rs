//! A process of its own, since a failure is remembered until its end.
#![allow(unsafe_code)]

use std::thread;

use clarify_api::EMPTY_TABLE;
use clarify_layer::{Beneath, stack};
use clarify_report::journal;

#[test]
fn a_panic_that_nobody_asks_about_is_a_failure() {
    // SAFETY: the table has no entries.
    stack(Vec::new(), unsafe { Beneath::new(EMPTY_TABLE) });
    assert!(!journal::has_failed());
    _ = thread::spawn(|| panic!("a bug in a check")).join();
    assert!(journal::has_failed());
}
