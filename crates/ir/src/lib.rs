//! SSA for one work-item.
//!
//! The IR is scalar: an OpenCL vector is one value for each component, so loads, stores and calls have several
//! operands or results. Structs and arrays live in [`Slot`]s until a pass promotes them. Blocks take parameters in
//! place of phi instructions, and have no order but the one that their edges give.

pub mod analysis;
mod builder;
mod builtin;
mod collective;
mod function;
mod idioms;
mod kernel;
mod link;
mod lower;
mod module;
mod op;
pub mod opt;
mod text;
mod types;
pub mod variables;
mod verify;

pub use builder::Builder;
pub use builtin::{Builtin, ImageAccess, ImageKind, Number, SourceType};
pub use collective::{Collective, Extent, Team};
pub use function::{
    Block, BlockData, Edge, Function, Inlining, Inst, InstData, Slot, SlotData, Terminator, Unroll, Value, ValueDef,
    Values, Var,
};
pub use kernel::{Kernel, Param, ParamKind};
pub use link::{LinkError, link, source_name};
pub use lower::{lower, lower_kernels};
pub use module::{FuncRef, Global, GlobalData, Linkage, Loc, Module, Place, Relocation};
pub use op::{Access, AtomicOp, BinaryOp, CastOp, CompareOp, Event, Fault, GangOp, Op, Query, UnaryOp};
pub use text::ParseError;
pub use types::{Space, Type};
pub use verify::{VerifyError, verify, verify_function};
