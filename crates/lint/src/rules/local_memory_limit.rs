//! `local-memory-limit`: a kernel's `local` variables, laid out in order, against the device's memory.

use clarify_front::Diagnostic;
use clarify_front::tree::{Function, Storage, Tree};
use clarify_report::Rule;

use super::Subject;

pub fn check(Subject { tree, limits, .. }: &Subject) -> Vec<Diagnostic> {
    tree.kernels().filter_map(|(_, kernel)| excess(tree, kernel, limits.local_memory)).collect()
}

fn excess(tree: &Tree, kernel: &Function, limit: u64) -> Option<Diagnostic> {
    let (mut total, mut culprit) = (0u64, None);
    for variable in kernel.locals.iter().map(|&id| &tree[id]).filter(|it| matches!(it.storage, Storage::WorkGroup)) {
        total = total.next_multiple_of(variable.align.max(1)) + tree.types.size(variable.ty);
        culprit = culprit.or((total > limit).then_some(variable.span));
    }
    let message =
        format!("the `local` variables of `{}` take {total} bytes, and the device has only {limit}", kernel.name);
    let help = "make them smaller, or take a `local` pointer that the host sizes by `CL_DEVICE_LOCAL_MEM_SIZE`";
    Some(Diagnostic::warning(Rule::LocalMemoryLimit, culprit?, message).with_help(help))
}
