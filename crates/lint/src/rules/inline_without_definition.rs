//! `inline-without-definition`: in C99, plain `inline` leaves nothing for a call to link to.

use std::collections::BTreeSet;

use clarify_front::tree::{Function, Linkage};
use clarify_front::{Diagnostic, Version};
use clarify_report::Rule;

use super::Subject;

pub fn check(Subject { tree, calls, oldest_language, is_optimised, .. }: &Subject) -> Vec<Diagnostic> {
    let called: BTreeSet<_> = calls.uses.values().flat_map(|uses| uses.callees.keys()).collect();
    let functions = called.into_iter().map(|&id| &tree[id]);
    let faulty = functions.filter(|function| function.linkage == Linkage::Inline && function.body.is_some());
    // An optimising compiler inlines these calls, and so nothing goes wrong.
    faulty.map(|it| Diagnostic { is_pedantic: *is_optimised, ..warning(it, *oldest_language) }).collect()
}

fn warning(function: &Function, language: Version) -> Diagnostic {
    let message = format!("`{}` is only `inline`, so it links only if every call is inlined", function.name);
    let (help, replacement) = if language >= Version::V1_2 {
        ("make it `static inline`", "static inline")
    } else {
        ("delete `inline`: there is no `static` before OpenCL C 1.2", "")
    };
    let warning = Diagnostic::warning(Rule::InlineWithoutDefinition, function.span, message).with_help(help);
    // Other functions may use the macro together with `static` or `extern`.
    if function.inline_keywords.iter().any(|keyword| keyword.is_from_macro()) {
        return warning;
    }
    function.inline_keywords.iter().fold(warning, |warning, &keyword| warning.with_fix(keyword, replacement))
}
