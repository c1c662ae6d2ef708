//! `recursion`. Calls join the graph in the order of the source, so each cycle is found at its last call.

use clarify_front::Diagnostic;
use clarify_front::tree::FunctionId;
use clarify_report::Rule;
use rustc_hash::FxHashMap;

use super::Subject;
use crate::calls::{CallGraph, Uses, closure};

pub fn check(Subject { tree, calls, .. }: &Subject) -> Vec<Diagnostic> {
    let mut edges = Vec::new();
    for (&caller, uses) in &calls.uses {
        edges.extend(uses.callees.iter().map(|(&callee, &call)| (call, caller, callee)));
    }
    let suspects = suspects(calls);
    edges.retain(|(_, _, callee)| suspects.contains_key(callee));
    edges.sort_unstable();
    let mut callers: FxHashMap<FunctionId, Vec<FunctionId>> = FxHashMap::default();
    let mut diagnostics = Vec::new();
    for (call, caller, callee) in edges {
        if closure([caller], |function| callers.get(&function).into_iter().flatten().copied()).contains(&callee) {
            let path = if caller == callee { String::new() } else { format!(" through `{}`", tree[callee].name) };
            let message = format!("`{}` calls itself{path}, and OpenCL C has no recursion", tree[caller].name);
            let warning = Diagnostic::warning(Rule::Recursion, tree[call].span, message);
            diagnostics.push(warning.with_help("use a loop, with an array for a stack if need be"));
        }
        callers.entry(callee).or_default().push(caller);
    }
    diagnostics
}

/// The functions that lead to a cycle: those left when the ones that call nothing are taken away, again and again.
/// Each has the number of its callees that are left.
fn suspects(calls: &CallGraph) -> FxHashMap<FunctionId, usize> {
    let defined = |uses: &Uses| uses.callees.keys().filter(|callee| calls.uses.contains_key(callee)).count();
    let mut left: FxHashMap<_, _> = calls.uses.iter().map(|(&function, uses)| (function, defined(uses))).collect();
    let mut leaves: Vec<_> = left.iter().filter(|&(_, &count)| count == 0).map(|(&function, _)| function).collect();
    while let Some(leaf) = leaves.pop() {
        left.remove(&leaf);
        for caller in calls.callers(leaf) {
            let count = left.entry(caller).or_default();
            *count -= 1;
            leaves.extend((*count == 0).then_some(caller));
        }
    }
    left
}
