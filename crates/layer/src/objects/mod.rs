//! The program's objects, as a layer can know them over any driver.
//!
//! The table maps the driver's handles to [`Object`]s and counts the program's own references, which the driver's
//! counts do not tell. An object leaves the table with its last reference, and lives on while a child, a kernel's
//! argument or a check holds it. What an object is like is asked of the driver, so one that was made by a call we do
//! not see can be adopted when it is first used.

pub(crate) mod describe;
mod object;
pub(crate) mod svm;
pub(crate) mod table;
pub mod unseen;

pub(crate) use describe::add_command_event;
pub use describe::adopt;
pub use object::{
    Details, Event, Kernel, Kind, Memory, Object, ObjectId, Queue, Released, SetArgument, Standing, States, Svm, Value,
    Variable,
};
pub use svm::{freed_svm_at, held_view_of, quarantined_svm_at, svm_at};
pub use table::{find, held, standing};
