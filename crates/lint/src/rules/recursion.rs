//! `recursion`. Calls join the graph in the order of the source, so each cycle is found at its last call.

use clarify_front::Diagnostic;
use clarify_front::tree::FunctionId;
use clarify_report::Rule;
use rustc_hash::FxHashMap;

use super::Subject;
use crate::calls::closure;

pub fn check(Subject { tree, calls, .. }: &Subject) -> Vec<Diagnostic> {
    let mut edges = Vec::new();
    for (&caller, uses) in &calls.uses {
        edges.extend(uses.callees.iter().map(|(&callee, &call)| (call, caller, callee)));
    }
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
