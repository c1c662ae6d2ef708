//! What an instruction does. No operation traps or has undefined behaviour of its own.

use strum::{Display, EnumString};

use crate::{Collective, FuncRef, Space, Team, Var};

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
    /// `[bool failed, details...]`: reports the fault if it failed, and goes on.
    Check(Fault),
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
            Op::ShadowOffset | Op::Locate { .. } => true,
            Op::Gang(op) => !matches!(
                op,
                GangOp::Arrive | GangOp::Yield | GangOp::Save(_) | GangOp::ProbeRead(_) | GangOp::ProbeWrite(_)
            ),
            _ => false,
        }
    }

    /// Whether no work-item gets past it until its whole work-group has come.
    pub fn waits_for_group(self) -> bool {
        matches!(self, Op::Barrier | Op::Collective(Collective::Fold(Team::WorkGroup, ..)))
    }

    pub fn is_declaration(self) -> bool {
        matches!(self, Op::Observe { event: Event::Declare, .. })
    }

    pub fn access(self) -> Option<Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => Some(access),
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => Some(access),
            _ => None,
        }
    }

    pub fn reads_memory(self) -> bool {
        matches!(self, Op::Load(_)) || matches!(self, Op::Atomic(op, _) if op != AtomicOp::Store)
    }

    pub fn writes_memory(self) -> bool {
        matches!(self, Op::Store(_)) || matches!(self, Op::Atomic(op, _) if op != AtomicOp::Load)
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
    /// So many bytes at its end are of a union whose member may leave them unused, and need not have been written.
    pub spare: u8,
    /// So many bytes after it are padding, and count as written once it is.
    pub padding: u8,
}

impl Access {
    /// Of one aligned value, which the compiler knows to be there.
    pub const fn trusted(space: Space, size: u32) -> Access {
        Access { space, size, align: size, volatile: false, trusted: true, spare: 0, padding: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum UnaryOp {
    Fneg,
    Fabs,
    Sqrt,
    /// `1 / sqrt`, to within 2 ulp.
    Rsqrt,
    Floor,
    Ceil,
    Ftrunc,
    Rint,
    /// The counts of zeros give the width for 0.
    Clz,
    Ctz,
    Popcount,
    ByteSwap,
    BitReverse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    MulHiS,
    MulHiU,
    /// A division by zero, or of the least value by -1, divides by 1 instead.
    DivS,
    DivU,
    RemS,
    RemU,
    /// The three bitwise operations also take `Bool`.
    And,
    Or,
    Xor,
    /// Shifts and rotations take their count modulo the width.
    Shl,
    ShrS,
    ShrU,
    RotateLeft,
    MinS,
    MinU,
    MaxS,
    MaxU,
    AddSatS,
    AddSatU,
    SubSatS,
    SubSatU,
    Fadd,
    Fsub,
    Fmul,
    Fdiv,
    /// These two prefer a number to a NaN.
    Fmin,
    Fmax,
    CopySign,
}

impl BinaryOp {
    /// An integer division. Until checks are added it must stay where it is, unless its divisor is a harmless constant.
    pub fn is_division(self) -> bool {
        matches!(self, BinaryOp::DivS | BinaryOp::DivU | BinaryOp::RemS | BinaryOp::RemU)
    }
}

/// Integer comparisons also take pointers. Of the floating-point ones, `Fne` and `Unordered` hold for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CompareOp {
    Eq,
    Ne,
    LtS,
    LeS,
    LtU,
    LeU,
    Feq,
    Fne,
    Flt,
    Fle,
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CastOp {
    /// To a narrower integer, but not to `Bool`.
    Trunc,
    /// From a narrower integer or `Bool`.
    Zext,
    Sext,
    /// Conversions to floating point round to nearest even.
    FloatResize,
    SignedToFloat,
    UnsignedToFloat,
    /// Towards zero; some value if out of range.
    FloatToSigned,
    FloatToUnsigned,
    /// Between types of one width, `Ptr` and `I64` included.
    Bitcast,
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

/// What a [`Op::Check`] reports, with its details. Those of an image fault begin with the image's pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    DivisionByZero,
    /// The least value divided by -1.
    DivisionOverflow,
    /// `[image, i32 x, i32 y, i32 z]`
    ImageReadOutside,
    ImageWriteOutside,
    /// `[image]`: the function does not suit the channel type.
    ImageChannelType,
    /// `[image]`
    ImageLinearInteger,
    /// `[image]`: a repeating sampler without normalized coordinates.
    ImageRepeatUnnormalized,
    /// `[image]`: the image's flags do not let kernels read it, or write it.
    ImageNotReadable,
    ImageNotWritable,
    /// `[i32 origin]`: a value that was never written decides a branch.
    UnwrittenBranch,
    UnwrittenAddress,
    UnwrittenPrinted,
    /// `[i32 origin, pointer, i32 object, the unwritten bits of each component...]`, after a store to global memory.
    UnwrittenStored,
    /// `[i32 sub-group local id]`: that work-item has not come to a function of the sub-group.
    SubGroupIncomplete,
    /// `[i32 sub-group local id]`: that work-item gives the sub-group's barrier other flags.
    SubGroupFlags,
    /// `[i64 id, i64 another's id]`: the work-items ask a broadcast for different sources.
    BroadcastDiffers,
    /// `[i64 id, i64 size]`: the source of a broadcast is not in the group.
    BroadcastOutside,
    /// `[i32 order]`: the order does not suit an atomic load, a store, or the failure of a compare-exchange.
    LoadOrder,
    StoreOrder,
    FailureOrder,
}

impl Fault {
    pub fn is_unwritten(self) -> bool {
        matches!(
            self,
            Fault::UnwrittenBranch | Fault::UnwrittenAddress | Fault::UnwrittenPrinted | Fault::UnwrittenStored
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    /// `[slot address]`: the declaration of a variable is reached, and what it held no longer counts.
    Declare,
    /// `[pointer]`, for the launch's footprint.
    TouchRead,
    TouchWrite,
    TouchAtomic,
    /// `[pointer]`: an access that might race.
    Read,
    VolatileRead,
    /// It only seeds a compare-exchange retry loop.
    Seed,
    /// It is part of an asynchronous copy.
    CopyRead,
    /// `[pointer, values...]`
    Write,
    CopyWrite,
    /// `[pointer, i32 scope, i32 writes]`
    Atomic,
    /// `[pointer]`: comes before an atomic that might order other accesses.
    BeginAtomic,
    /// `[pointer, i32 scope, i32 writes, i32 reads, i32 order]`: comes after it.
    EndAtomic,
    /// `[pointer]`: a work-item might read a pixel that it wrote.
    PixelRead,
    PixelWrite,
    /// `[i32 flags, i32 order, i32 scope]`
    Fence,
    /// `[i32 flags]`: the sub-group passes a barrier.
    SubGroupBarrier,
    /// `[target, i64 its step, source, i64 its step, i64 count, i64 event]`: gives the `i64` event to wait for.
    Copy,
    /// `[i64 count]`: the whole group has come to wait for so many events.
    BeginWait,
    /// `[i64 event, i64 its index]`
    Wait,
}

impl Event {
    pub fn is_touch(self) -> bool {
        matches!(self, Event::TouchRead | Event::TouchWrite | Event::TouchAtomic)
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
    /// `[value]`: keeps a value across a barrier, in a numbered cell.
    Save(u32),
    /// What the cell held when the function began.
    Restore(u32),
}
