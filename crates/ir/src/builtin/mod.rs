//! The built-in functions: what each is, what it does, and the types of its overloads.

mod overload;
mod row;
mod spelling;
mod table;
mod variants;

pub use overload::{ImageAccess, ImageKind, Number, Overload, SourceType};
pub use row::{Effects, Row, Uses};
pub use table::Builtin;
pub use variants::{AtomicForm, AtomicFunction, Combiner, Packing, Rounding};
