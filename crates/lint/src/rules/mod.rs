//! The rules that need a whole translation unit, one a file. All others are the front end's.

mod constant_argument_limit;
mod divergent_barrier;
mod inline_without_definition;
mod local_memory_limit;
mod recursion;

use clarify_front::tree::Tree;
use clarify_front::{Diagnostic, Limits, Switches, Version};
use clarify_report::Rule;

use crate::Request;
use crate::calls::CallGraph;

/// What a rule looks at.
struct Subject<'a> {
    tree: &'a Tree,
    calls: CallGraph,
    limits: &'a Limits,
    /// A fix must suit every checked profile.
    oldest_language: Version,
    is_optimised: bool,
}

pub fn check(tree: &Tree, limits: &Limits, request: &Request) -> Vec<Diagnostic> {
    let oldest_language = request.languages().min().unwrap_or(Version::V1_0);
    let is_optimised = !request.options.switches.contains(Switches::OPT_DISABLE);
    let subject = Subject { tree, calls: CallGraph::new(tree), limits, oldest_language, is_optimised };
    let mut diagnostics = recursion::check(&subject);
    diagnostics.extend(inline_without_definition::check(&subject));
    diagnostics.extend(local_memory_limit::check(&subject));
    diagnostics.extend(constant_argument_limit::check(&subject));
    if !request.allowed.contains(&Rule::DivergentBarrier) {
        diagnostics.extend(divergent_barrier::check(&subject));
    }
    diagnostics
}
