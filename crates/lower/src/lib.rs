//! From the typed tree to SSA, one function at a time, as calls reach them.
//!
//! Faults are judged on what this produces, so it follows the source: one load or store for each access, with the size
//! and alignment of its type and the place of its expression. Scalars and vectors whose address is never taken live
//! in variables, which [`clarify_ir::variables::promote`] then turns into values; everything else lives in a slot.

mod access;
mod aggregate;
mod arithmetic;
mod body;
mod call;
mod convert;
mod debug;
mod expr;
mod kernel;
mod lvalue;
mod stmt;
mod symbols;
mod types;

use clarify_front::Unit;
use clarify_front::tree::{Linkage, Storage};

use clarify_ir::Module;
use clarify_report::Checks;
use symbols::Symbols;

/// Lowers all that another unit could use. The unit must be free of errors. What only the source can tell a check is
/// kept for these `checks`.
pub fn lower(unit: &Unit, checks: Checks) -> Module {
    let mut symbols = Symbols::new(unit, checks);
    for (id, variable) in &unit.tree.variables {
        if matches!(variable.storage, Storage::Static { linkage: Linkage::External, data: Some(_) }) {
            symbols.global(id);
        }
    }
    for (id, function) in &unit.tree.functions {
        if function.body.is_some() && function.linkage != Linkage::Internal {
            symbols.function(id);
        }
    }
    finish(symbols)
}

/// Lowers only what the kernels use, for a unit that is a whole program. That may be a small part of it.
pub fn lower_kernels(unit: &Unit, checks: Checks) -> Module {
    finish(Symbols::new(unit, checks))
}

fn finish(mut symbols: Symbols) -> Module {
    for (id, _) in symbols.tree.kernels() {
        let kernel = kernel::describe(&mut symbols, id);
        symbols.module.kernels.push(kernel);
    }
    while let Some((id, reference)) = symbols.undefined.pop_front() {
        let mut function = symbols.module.functions[reference].clone();
        body::define(&mut symbols, id, &mut function);
        symbols.module.functions[reference] = function;
    }
    symbols.into_module()
}
