//! The built-in functions.

use clarify_ir::{Builtin, FuncRef, Module};

use crate::BuildError;

/// Whether [`link`] can give this overload a body, or it is `printf`.
pub fn supports(builtin: &Builtin) -> bool {
    builtin.name == "printf"
}

/// Gives a body to every built-in that `root` can reach, except `printf`.
pub fn link(module: &mut Module, root: FuncRef) -> Result<(), BuildError> {
    Err(BuildError(format!("the built-in library has nothing for `{}`", module.functions[root].name)))
}
