//! The largest inputs that the front end takes. Anything larger gets an error that names the limit.

/// Bytes of source, counting a file each time it is read.
pub const SOURCE_BYTES: usize = 64 << 20;
/// Tokens after macro expansion.
pub const EXPANDED_TOKENS: usize = 16_000_000;
pub const INCLUDE_DEPTH: usize = 200;
/// Levels of brackets, statements, conditional directives or macro calls in arguments.
pub const NESTING: usize = 1024;
/// Terms in one expression.
pub const EXPRESSION_TERMS: usize = 100_000;
/// Bytes in the private variables of one function.
pub const PRIVATE_BYTES: u64 = 64 << 20;
/// Bytes in the `constant` and `global` variables of one translation unit.
pub const STATIC_BYTES: u64 = 256 << 20;
/// Bytes in any type.
pub const TYPE_BYTES: u64 = 1 << 40;
/// Elements that the `[first ... last]` designators of one initialiser fill.
pub const RANGE_ELEMENTS: u64 = 1 << 20;
