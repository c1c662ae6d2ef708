//! What an instruction does. No operation traps or has undefined behaviour of its own.

use strum::{Display, EnumString};

use crate::{BinaryOp, CastOp, Check, Collective, CompareOp, Event, FuncRef, Mark, Space, Team, UnaryOp, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Unary(UnaryOp),
    /// Both operands and the result have one type.
    Binary(BinaryOp),
    Compare(CompareOp),
    /// To the type of the result.
    Cast(CastOp),
    /// `[condition, if true, if false]`
    Select,
    /// `a * b + c`, rounded once.
    Fma,
    /// `a * b + c`, rounded once or twice.
    MulAdd,
    /// `[pointer, i64 index]`: the pointer moved by `index * scale` bytes.
    Offset {
        scale: u32,
    },
    /// An `i64` that describes the work-item in a dimension from 0 to 2.
    Query(Query, u8),
    /// `[pointer]`: the results, all of one type, lie one after another.
    Load(Access),
    /// `[pointer, values...]`, laid out as for a load.
    Store(Access),
    /// `[pointer, i32 order, i32 scope, operands...]`: gives the old value, except for a store. The order of a
    /// compare-exchange has that for failure in its second byte.
    Atomic(AtomicOp, Access),
    /// `[i32 flags, i32 order, i32 scope]`
    Fence,
    /// `[i32 flags]`: waits for the work-group. Once checked, it also takes an `i32` that all must agree on.
    Barrier,
    Collective(Collective),
    Call(FuncRef),
    /// A call of an atomic built-in that stays a vendor's, with what it does through its first operand.
    AtomicCall(FuncRef, AtomicOp, Access),
    /// `[value, operands...]`: exists only until checks are added.
    Mark(Mark),
    /// `[bool failed, details...]`: reports the fault if it failed, and goes on.
    Check(Check),
    /// Tells the checkers of something that concerns `bytes` bytes. The guard names the object, if there is one.
    Observe {
        event: Event,
        bytes: u32,
    },
    /// `[i32 object]`: the `i64` distance from an object to the bits that say which of its own are unwritten, or 0 if
    /// it has none.
    ShadowOffset,
    /// `[pointer]`: the `i32` number of an object that allows such an access there, or that of the unknown object.
    Locate {
        bytes: u32,
        reads: bool,
        writes: bool,
    },
    /// These two exist only until [`crate::variables::promote`] runs.
    ReadVar(Var),
    WriteVar(Var),
    Gang(GangOp),
}

impl Op {
    /// Whether the results depend on the operands alone, so that the instruction may be moved, merged or dropped.
    /// An integer division is pure, but may be a fault: see [`BinaryOp::is_division`].
    pub fn is_pure(self) -> bool {
        match self {
            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Cast(_) => true,
            Op::Select | Op::Fma | Op::MulAdd | Op::Offset { .. } | Op::Query(..) => true,
            Op::Mark(_) | Op::ShadowOffset | Op::Locate { .. } => true,
            Op::Gang(op) => !matches!(
                op,
                GangOp::Arrive
                    | GangOp::Yield
                    | GangOp::NoteLoop
                    | GangOp::Save(_)
                    | GangOp::ProbeRead(_)
                    | GangOp::ProbeWrite(_)
            ),
            _ => false,
        }
    }

    /// Whether no work-item gets past it until its whole work-group has come.
    pub fn waits_for_group(self) -> bool {
        matches!(self, Op::Barrier | Op::Collective(Collective::Fold(Team::WorkGroup, ..)))
    }

    /// Whether it reads memory in a way that is meant to see other work-items' stores.
    pub fn is_poll(self) -> bool {
        let is_volatile = matches!(self, Op::Load(access) if access.volatile && access.space != Space::Private);
        is_volatile || matches!(self, Op::Atomic(..)) && self.reads_memory()
    }

    pub fn is_mark(self) -> bool {
        matches!(self, Op::Mark(_))
    }

    pub fn is_declaration(self) -> bool {
        matches!(self, Op::Observe { event: Event::Declare, .. })
    }

    pub fn is_onlooker(self) -> bool {
        matches!(self, Op::Observe { event, .. } if event.is_onlooker())
    }

    pub fn access(self) -> Option<Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::AtomicCall(.., access) => Some(access),
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::AtomicCall(.., access) => Some(access),
            _ => None,
        }
    }

    pub fn reads_memory(self) -> bool {
        matches!(self, Op::Load(_))
            || matches!(self, Op::Atomic(op, _) | Op::AtomicCall(_, op, _) if op != AtomicOp::Store)
    }

    pub fn writes_memory(self) -> bool {
        matches!(self, Op::Store(_))
            || matches!(self, Op::Atomic(op, _) | Op::AtomicCall(_, op, _) if op != AtomicOp::Load)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// The bytes that must lie inside the object. A 3-vector has the size of four components.
    pub size: u32,
    /// The alignment that the source demands. The address may lack it: that is a fault, but the access is made.
    pub align: u32,
    pub volatile: bool,
    /// Known not to be a fault, as in the built-in library's own tables.
    pub trusted: bool,
    /// Of a scalar whose type the rules of aliasing hold it to. Set only for the `values` checks.
    pub typed: bool,
    /// So many bytes at its end are of a union whose member may leave them unused, and need not have been written.
    pub spare: u8,
    /// So many bytes after it are padding, and count as written once it is.
    pub padding: u8,
}

impl Access {
    /// Of one aligned value, which the compiler knows to be there.
    pub const fn trusted(space: Space, size: u32) -> Access {
        Access { space, size, align: size, volatile: false, trusted: true, typed: false, spare: 0, padding: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Query {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    LocalSize,
    EnqueuedLocalSize,
    NumGroups,
    GlobalOffset,
    /// This and those that follow are the same in every dimension.
    WorkDim,
    SubGroupId,
    SubGroupLocalId,
    /// A power of two. Only the last sub-group of a work-group is smaller.
    MaxSubGroupSize,
    /// The addresses of all the work-group's local memory.
    LocalMemoryStart,
    LocalMemorySize,
    /// The address of an `i32` that is not 0 while the host keeps a flaw: see [`Event::KeepFlaw`].
    KeptFlaws,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum AtomicOp {
    /// No operand.
    Load,
    /// No result.
    Store,
    Exchange,
    /// Operands `[expected, desired]`.
    CompareExchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    MinS,
    MinU,
    MaxS,
    MaxU,
}

impl AtomicOp {
    /// The operation that combines the old value with the operand.
    pub fn combining(self) -> Option<BinaryOp> {
        Some(match self {
            AtomicOp::Load | AtomicOp::Store | AtomicOp::Exchange | AtomicOp::CompareExchange => return None,
            AtomicOp::Add => BinaryOp::Add,
            AtomicOp::Sub => BinaryOp::Sub,
            AtomicOp::And => BinaryOp::And,
            AtomicOp::Or => BinaryOp::Or,
            AtomicOp::Xor => BinaryOp::Xor,
            AtomicOp::MinS => BinaryOp::MinS,
            AtomicOp::MinU => BinaryOp::MinU,
            AtomicOp::MaxS => BinaryOp::MaxS,
            AtomicOp::MaxU => BinaryOp::MaxU,
        })
    }
}

/// Operations of code that runs a gang of work-items in step. Only a back end creates them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GangOp {
    /// Whether this work-item entered the function.
    Entered,
    /// `[bool]`: whether it holds for any work-item of the gang.
    Any,
    /// The work-item's place in its gang, as an `i64`.
    Lane,
    /// `[i32]`: extends an index by its sign. It does not wrap between the first lane and any that uses it.
    Index,
    /// One of the numbered `i64` values that say which gang this is.
    Position(u32),
    /// What lies at this offset in the block that describes the launch and its arguments.
    Argument(u32),
    /// `[pointer]`: checks a read or a write against its guard without making it, and gives whether it may be made.
    ProbeRead(Access),
    ProbeWrite(Access),
    /// `[bool absent, i32 signature]`: notes who is missing at the barrier that follows.
    Arrive,
    /// Lets the other gangs of the work-group run, as far as they can without passing a barrier.
    Yield,
    /// Leaves word that the gang is in the loop at this place, in case the launch never ends.
    NoteLoop,
    /// `[value]`: keeps a value across a barrier, in a numbered cell.
    Save(u32),
    /// What the cell held when the function began.
    Restore(u32),
}
