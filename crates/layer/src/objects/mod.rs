//! The program's objects, as a layer can know them over any driver.
//!
//! The table maps the driver's handles to [`Object`]s and counts the program's own references, which the driver's
//! counts do not tell. An object leaves the table with its last reference, and lives on while a child, a kernel's
//! argument or a check holds it. What an object is like is asked of the driver, so one that was made by a call we do
//! not see can be adopted when it is first used.

mod describe;
mod kernel;
mod object;
mod states;
mod svm;
mod table;
mod tracker;
pub mod unseen;

pub use describe::adopt;
pub use kernel::{Argument, Kernel, Value};
pub use object::{Details, Event, Kind, Memory, Object, ObjectId, Queue, Svm, Variable};
pub use svm::{freed_svm_at, held_view_of, quarantined_svm_at, svm_at};
pub use table::{Released, Standing, find, held, standing};
pub use tracker::Tracker;
pub(crate) use tracker::add_command_event;
