//! Runs passes. Each takes and gives IR that the verifier accepts, which debug builds make sure of.

use std::cell::RefCell;

use crate::analysis::CallGraph;
use crate::{FuncRef, Function, Module, verify_function};

/// One run of a pass, with the text of the code that it was given and gave.
pub struct Step {
    pub pass: &'static str,
    pub before: String,
    pub after: String,
}

thread_local! {
    static TRACE: RefCell<Option<Vec<Step>>> = const { RefCell::new(None) };
}

/// Gives the passes that `compile` runs on this thread.
pub fn trace(compile: impl FnOnce()) -> Vec<Step> {
    TRACE.set(Some(Vec::new()));
    compile();
    TRACE.take().unwrap_or_default()
}

pub fn on_function<T>(name: &'static str, function: &mut Function, pass: impl FnOnce(&mut Function) -> T) -> T {
    let result = traced(name, function, pass, Function::to_string);
    verify(name, function, None);
    result
}

/// For a pass that may change `root` and all that it calls.
pub fn on_module<T>(name: &'static str, module: &mut Module, root: FuncRef, pass: impl FnOnce(&mut Module) -> T) -> T {
    let reached = |module: &Module| CallGraph::new(module, root).order;
    let text =
        |module: &Module| reached(module).into_iter().map(|id| format!("{id} = {}", module.functions[id])).collect();
    let result = traced(name, module, pass, text);
    if cfg!(debug_assertions) {
        reached(module).into_iter().for_each(|id| verify(name, &module.functions[id], Some(module)));
    }
    result
}

fn traced<C, T>(name: &'static str, code: &mut C, pass: impl FnOnce(&mut C) -> T, text: impl Fn(&C) -> String) -> T {
    let before = TRACE.with_borrow(Option::is_some).then(|| text(code));
    let result = pass(code);
    let step = before.map(|before| Step { pass: name, before, after: text(code) });
    TRACE.with_borrow_mut(|steps| steps.as_mut().map(|steps| steps.extend(step)));
    result
}

fn verify(pass: &str, function: &Function, module: Option<&Module>) {
    if cfg!(debug_assertions)
        && let Err(error) = verify_function(function, module)
    {
        panic!("after the pass `{pass}`: {error}");
    }
}
