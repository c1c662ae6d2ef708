//! `divergent-barrier`: a barrier that only some work-items of a group reach.
//!
//! Each function that leads to a barrier is run on abstract values, which say only whether they come from a
//! work-item's id. It works on the tree, so that it needs no lowering and also judges a source with errors. Whatever it
//! cannot follow (memory, pointers to variables, backward `goto`) counts as uniform: it misses rather than cries wolf.

mod flow;
mod places;
mod state;
mod values;

use std::collections::BTreeMap;

use clarify_front::Diagnostic;
use clarify_front::tree::{BuiltinId, ExprId, ExprKind, FunctionId, StmtId, StmtKind, Tree};
use clarify_report::Rule;
use rustc_hash::{FxHashMap, FxHashSet};

use self::flow::Walker;
use self::state::{Control, Variation};
use super::Subject;
use crate::walk::expressions;

/// What the walks of all functions share.
struct Program<'a> {
    tree: &'a Tree,
    /// The functions that lead to a barrier.
    synchronizing: FxHashSet<FunctionId>,
    /// How each function's result varies, in terms of its parameters.
    results: FxHashMap<FunctionId, Variation>,
    divergent_calls: BTreeMap<ExprId, Control>,
}

pub fn check(Subject { tree, calls, .. }: &Subject) -> Vec<Diagnostic> {
    let synchronizing = calls.leading_to(|uses| uses.builtins.iter().any(|&builtin| is_collective(tree, builtin)));
    let mut program = Program { tree, synchronizing, results: FxHashMap::default(), divergent_calls: BTreeMap::new() };
    for (id, function) in tree.functions.iter() {
        if let Some(body) = function.body.as_ref().filter(|_| program.synchronizing.contains(&id)) {
            let statements = program.up_to_last_barrier(body);
            Walker::new(&mut program, function).run(statements);
        }
    }
    program.divergent_calls.iter().filter_map(|(&call, control)| warning(tree, call, control)).collect()
}

impl<'a> Program<'a> {
    fn synchronizes(&self, expr: ExprId) -> bool {
        match self.tree[expr].kind {
            ExprKind::Call { function, .. } => self.synchronizing.contains(&function),
            ExprKind::BuiltinCall { builtin, .. } => is_collective(self.tree, builtin),
            _ => false,
        }
    }

    /// Often most of a kernel comes after its barriers, and that part cannot matter.
    fn up_to_last_barrier(&self, body: &'a StmtId) -> &'a [StmtId] {
        let StmtKind::Block(statements) = &self.tree[*body].kind else { return std::slice::from_ref(body) };
        let last = statements.iter().rposition(|&stmt| expressions(self.tree, stmt).any(|it| self.synchronizes(it)));
        &statements[..last.map_or(0, |last| last + 1)]
    }

    fn result_of(&mut self, id: FunctionId) -> Variation {
        if let Some(&known) = self.results.get(&id) {
            return known;
        }
        // What a recursive call sees.
        self.results.insert(id, Variation::UNIFORM);
        let function = &self.tree[id];
        let result = Walker::new(self, function).run(function.body.as_slice());
        self.results.insert(id, result);
        result
    }
}

/// Whether all work-items of a group must call it together.
fn is_collective(tree: &Tree, builtin: BuiltinId) -> bool {
    let name = &*tree[builtin].name;
    matches!(name, "barrier" | "wait_group_events")
        || name.trim_start_matches("async_").trim_start_matches("intel_").starts_with("work_group_")
}

fn warning(tree: &Tree, call: ExprId, control: &Control) -> Option<Diagnostic> {
    let message = match tree[call].kind {
        ExprKind::Call { function, .. } => {
            format!("`{}` waits for the whole work-group, but only some work-items may call it", tree[function].name)
        }
        ExprKind::BuiltinCall { builtin, .. } => {
            format!("all work-items of a group must reach this `{}`, but only some may", tree[builtin].name)
        }
        _ => return None,
    };
    let warning = Diagnostic::warning(Rule::DivergentBarrier, tree[call].span, message)
        .with_note(control.condition, "this condition can differ between the work-items of a group")
        .with_note(control.variation.id?, "it comes from this id");
    Some(warning.with_help("let every work-item reach it, and put only the work around it under the condition"))
}
