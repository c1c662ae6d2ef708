//! One variant for each built-in, with a [`Row`] that says what it does.

use strum::EnumString;

use super::row::{Effects, Row, Uses};
use super::variants::{AtomicForm, AtomicFunction, Combiner, Packing, Rounding};
use crate::{Extent, Team};

const READ: Uses = Uses::READ;
const WRITE: Uses = Uses::WRITE;
const UNKNOWN: Row = Row::uses(Uses::READ_WRITE, Uses::READ_WRITE);
const OF_WORK_GROUP: Row = UNKNOWN.with(Effects::WORK_GROUP);
const OF_SUB_GROUP: Row = UNKNOWN.with(Effects::SUB_GROUP);

/// A *family* has many spellings, which `spelling` reads. Any other built-in is spelled as its variant is.
macro_rules! builtins {
    (
        families { $($(#[$doc:meta])* $family:ident $(($($field:ty),*))? $(as $pattern:tt)? => $family_row:expr,)* }
        $($($name:ident)+ => $row:expr,)*
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
        #[strum(serialize_all = "snake_case")]
        pub enum Builtin {
            $($(#[$doc])* #[strum(disabled)] $family $(($($field),*))?,)*
            $($($name,)+)*
        }

        impl Builtin {
            pub fn row(self) -> Row {
                match self {
                    $(builtins!(@pattern $family $($pattern)?) => $family_row,)*
                    $($(Builtin::$name)|+ => $row,)*
                }
            }
        }
    };
    (@pattern $family:ident) => { Builtin::$family { .. } };
    (@pattern $family:ident $fields:tt) => { Builtin::$family $fields };
}

builtins! {
    families {
        /// With whether it saturates.
        Convert(bool, Option<Rounding>) => Row::PURE,
        /// With whether each operand's bytes have a sign.
        PackedDot([bool; 2]) => Row::PURE,
        Vload(Packing) => Row::uses(READ, READ),
        Vstore(Packing, Option<Rounding>) => Row::uses(WRITE, WRITE),
        ReadImage => Row::uses(READ, READ),
        WriteImage => Row::uses(WRITE, WRITE),
        Atomic(AtomicFunction, AtomicForm) as (function, form) => of_atomic(function, form),
        Fold(Team, Extent, Combiner) as (team, ..) => of_team(team),
        /// These are only ever run by a vendor's driver.
        OtherQuery => Row::PURE,
        OtherCopy => Row::uses(WRITE, READ),
        OtherOfPipe => Row::uses(Uses::ATOMIC, Uses::READ_WRITE),
        OtherCollective(Team) as (team) => of_team(team),
        Other => UNKNOWN,
    }
    GetWorkDim GetGlobalSize GetGlobalId GetLocalSize GetLocalId GetNumGroups GetGroupId
        GetGlobalOffset GetEnqueuedLocalSize GetGlobalLinearId GetLocalLinearId GetSubGroupSize
        GetMaxSubGroupSize GetNumSubGroups GetEnqueuedNumSubGroups GetSubGroupId
        GetSubGroupLocalId => Row::PURE,
    Acos Acosh Acospi Asin Asinh Asinpi Atan Atan2 Atan2pi Atanh Atanpi Cbrt Ceil Copysign
        Cos Cosh Cospi Erf Erfc Exp Exp2 Exp10 Expm1 Fabs Fdim Floor Fma Fmax Fmin Fmod Hypot
        Ilogb Ldexp Lgamma Log Log2 Log10 Log1p Logb Mad Maxmag Minmag Nan Nextafter Pow Pown
        Powr Remainder Rint Rootn Round Rsqrt Sin Sinh Sinpi Sqrt Tan Tanh Tanpi Tgamma Trunc => Row::PURE,
    HalfCos HalfExp HalfExp2 HalfExp10 HalfLog HalfLog2 HalfLog10 HalfRecip HalfRsqrt
        HalfSin HalfSqrt HalfTan HalfDivide HalfPowr NativeCos NativeExp NativeExp2 NativeExp10
        NativeLog NativeLog2 NativeLog10 NativeRecip NativeRsqrt NativeSin NativeSqrt NativeTan
        NativeDivide NativePowr => Row::PURE,
    Fract Frexp LgammaR Modf Remquo Sincos => Row::uses(WRITE, WRITE),
    Abs AbsDiff AddSat Clz Ctz Hadd Mad24 MadHi MadSat Mul24 MulHi Popcount Rhadd Rotate
        SubSat Upsample BitReverse BitfieldExtractSigned BitfieldExtractUnsigned BitfieldInsert
        DotAccSat => Row::PURE,
    Clamp Degrees Max Min Mix Radians Sign Smoothstep Step Cross Distance Dot Length
        Normalize FastDistance FastLength FastNormalize => Row::PURE,
    All Any Bitselect Select Shuffle Shuffle2 Isequal Isnotequal Isgreater Isgreaterequal
        Isless Islessequal Islessgreater Isordered Isunordered Isfinite Isinf Isnan Isnormal
        Signbit => Row::PURE,
    GetFence ToGlobal ToLocal ToPrivate Prefetch MemFence ReadMemFence WriteMemFence => Row::PURE,
    GetImageWidth GetImageHeight GetImageDepth GetImageDim GetImageArraySize
        GetImageChannelOrder GetImageChannelDataType => Row::PURE,
    AtomicWorkItemFence => Row::PURE.with(Effects::SCOPED),
    Barrier WorkGroupBarrier => OF_WORK_GROUP.with(Effects::BARRIER),
    SubGroupBarrier => OF_SUB_GROUP.with(Effects::BARRIER),
    WorkGroupAll WorkGroupAny WorkGroupBroadcast WaitGroupEvents => OF_WORK_GROUP,
    SubGroupAll SubGroupAny SubGroupBallot SubGroupBroadcast SubGroupShuffle SubGroupShuffleXor
        SubGroupShuffleUp SubGroupShuffleDown SubGroupRotate SubGroupClusteredRotate => OF_SUB_GROUP,
    AsyncWorkGroupCopy AsyncWorkGroupStridedCopy => Row::uses(WRITE, READ),
    Printf => Row::uses(READ, READ).with(Effects::DEMANDS_WRITTEN),
    WritePipe => Row::uses(Uses::ATOMIC, READ),
    EnqueueKernel => UNKNOWN,
}

fn of_team(team: Team) -> Row {
    if team == Team::WorkGroup { OF_WORK_GROUP } else { OF_SUB_GROUP }
}

fn of_atomic(function: AtomicFunction, form: AtomicForm) -> Row {
    let first = match function {
        AtomicFunction::Load => READ,
        AtomicFunction::Init | AtomicFunction::Store | AtomicFunction::FlagClear => WRITE,
        _ => Uses::ATOMIC,
    };
    let row = Row::uses(first, Uses::READ_WRITE);
    if form == AtomicForm::Explicit { row.with(Effects::SCOPED) } else { row }
}
