//! Facts about a function or module, kept in side tables. None of them survives a change to the edges.

mod calls;
mod cfg;
mod dominators;
mod flow;
mod loops;
mod post_dominators;
mod uses;

pub use calls::CallGraph;
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use flow::Flow;
pub use loops::{Loop, LoopData, Loops};
pub use post_dominators::PostDominators;
pub use uses::{ArgumentUses, VariableUse};
