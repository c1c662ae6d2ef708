//! The names of the rules.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    // Kernel source.
    AccessQualifierOnNonImage,
    InvalidAccessQualifier,
    AccessMismatch,
    OpaqueTypeMisuse,
    LanguageVersion,
    MissingFeature,
    MissingExtension,
    MissingPragma,
    NeedlessPragma,
    UnknownExtension,
    DoubleLiteral,
    VectorConversion,
    VectorSubscript,
    AmbiguousCall,
    AddressSpaceMismatch,
    ProgramScopeVariable,
    LocalVariable,
    ConstantInitializer,
    KernelArgumentType,
    Recursion,
    VariableLengthArray,
    InlineWithoutDefinition,
    VariadicMacro,
    UnsupportedC99,
    ReservedName,
    VendorOnly,
    LocalMemoryLimit,
    ConstantArgumentLimit,
    ConstantMemoryLimit,
    DivergentBarrier,
    PrintfFormat,
    Unsequenced,
    MissingReturn,
    DiscardedValue,
    ConstantOverflow,
    UnsignedComparison,
    InvalidSource,
    // The host's calls.
    UnorderedAccess,
    UnflushedWait,
    MappedAccess,
    HostMemoryInFlight,
    KernelArgRace,
    ArgumentType,
    UseAfterRelease,
    Leak,
    ApiError,
    BlockingInCallback,
    Deadlock,
    ReleaseBeforeUserEvent,
    HostPointerMisuse,
    UnfinishedWork,
    UnacquiredGlObject,
    UnreleasedGlObject,
    // Running kernels.
    OutOfBounds,
    MisalignedAccess,
    BufferFlagViolation,
    ImageMisuse,
    DivisionByZero,
    DataRace,
    BarrierDivergence,
    AsyncCopyMisuse,
    BuiltinDomain,
    UninitializedRead,
    ForwardProgress,
    ConversionOutOfRange,
    SignedOverflow,
    NonFiniteMath,
    NanOrigin,
    RestrictAliasing,
    TypeAliasing,
    DriverDependentResult,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no rule named `{name}`; did you mean `{nearest}`?")]
pub struct UnknownRule {
    pub name: String,
    pub nearest: Rule,
}

impl Rule {
    pub fn named(name: &str) -> Result<Self, UnknownRule> {
        name.parse().map_err(|_| {
            let likeness = |rule: &Rule| strsim::jaro_winkler(name, rule.into());
            let nearest = Rule::iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
            UnknownRule { name: name.to_owned(), nearest: nearest.expect("there are rules") }
        })
    }
}
