//! Tests of the IR, all of which feed in text.

mod link;
mod text;
mod verify;

use clarify_ir::Module;

/// Reads a module that must be valid.
fn module(text: &str) -> Module {
    let module = text.parse().unwrap_or_else(|error| panic!("{error}"));
    clarify_ir::verify(&module).unwrap_or_else(|error| panic!("{error}"));
    module
}
