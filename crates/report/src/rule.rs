//! The names of the rules.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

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
    DivergentBarrier,
    InvalidSource,
    // Running kernels.
    OutOfBounds,
    MisalignedAccess,
    BufferFlagViolation,
    ImageMisuse,
    DivisionByZero,
}
