//! SSA for one work-item.
//!
//! The IR is scalar: an OpenCL vector is one value for each component, so loads, stores and calls have several
//! operands or results. Structs and arrays live in [`Slot`]s until a pass promotes them. Blocks take parameters in
//! place of phi instructions, and have no order but the one that their edges give.

pub mod analysis;
mod arithmetic;
mod builder;
mod builtin;
mod check;
mod collective;
mod debug;
mod entities;
mod function;
mod idioms;
mod kernel;
mod link;
mod mark;
mod module;
mod op;
pub mod ordering;
pub mod pass;
mod position;
mod text;
mod types;
pub mod variables;
mod verify;

pub use arithmetic::{BinaryOp, CastOp, CompareOp, UnaryOp};
pub use builder::Builder;
pub use builtin::{
    AtomicForm, AtomicFunction, Builtin, Combiner, Effects, ImageAccess, ImageKind, Number, Overload, Packing,
    Rounding, Row, SourceType, Uses,
};
pub use check::{Check, Event};
pub use collective::{Collective, Extent, Team};
pub use debug::{DebugInfo, DebugKind, DebugType, Variable};
pub use entities::{Block, FuncRef, Global, Inst, Slot, Value, Values, Var};
pub use function::{BlockData, Edge, Function, Inlining, InstData, Linkage, SlotData, Terminator, Unroll, ValueDef};
pub use kernel::{Kernel, Param, ParamKind};
pub use link::{LinkError, OVERLOAD_MARK, link, source_name};
pub use mark::Mark;
pub use module::{GlobalData, Module, Relocation};
pub use op::{Access, AtomicOp, GangOp, Op, Query};
pub use position::{InlinedCall, InlinedCallData, Loc, Position, PositionData, Source};
pub use text::ParseError;
pub use types::{Space, Type};
pub use verify::{VerifyError, verify, verify_function};
