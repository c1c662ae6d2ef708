//! The text form: `Display` prints a [`Module`](crate::Module) or a [`Function`](crate::Function), and `FromStr`
//! reads it back.
//!
//! ```text
//! g0 = global "table" internal constant size 16 align 8 bytes "0102" pointer 8 g0 1
//! fn0 = function "sqrt" imported -> f32 builtin "sqrt"(float) -> float {
//! b0(v0: f32):
//! }
//! fn1 = function "scale" exported @0 {
//!   s0 = slot "copy" size 4 align 4 @1
//!   c0 = inlined "helper" @5
//! b0(v0 "data": ptr):                ; a comment
//!   v1: i64 = query global_id 0
//!   v2: ptr = offset 4 v0, v1
//!   v3: f32 = load global size 4 align 4 v2 @2 in c0
//!   v4: bool = flt v3, 1.5:f32
//!   branch v4, b1, b2(v3) @3
//! b1:
//!   v5: f32 = call fn0 unwritten@4:f32
//!   jump b2(v5)
//! b2(v6: f32):
//!   store private size 4 align 4 s0, v6 guard 1:i32 mask true
//!   return
//! }
//! kernel "scale" fn1 @0 {
//!   param "data" "float*" pointer global 4 restrict
//! }
//! ```
//!
//! Printing leaves out unreachable blocks and numbers the rest, and their values, in reverse postorder, so the text does
//! not depend on a function's history. Hand-written blocks and values may have any name that begins with `b` and `v`,
//! but a value must be defined above its uses. `@N` is a position, of which only the number is kept.

mod parse_function;
mod parse_module;
mod print_function;
mod print_module;
mod words;

pub(crate) use print_function::Printer;
pub use words::ParseError;
