//! The OpenCL C front end: source to typed tree.

pub mod builtins;
mod diagnostic;
mod language;
mod lexer;
pub mod limits;
mod log;
mod options;
mod preprocess;
mod source;
mod stack;
mod symbol;
mod token;
pub mod tree;
pub mod types;

pub use diagnostic::{Diagnostic, Edit, Note};
pub use language::*;
pub use log::{BuildLog, build_log};
pub use options::{MacroOption, Options, OptionsError, Switches};
pub use preprocess::{NoIncludes, Preprocessed, Resolver, predefined_macro_needs, preprocess};
pub use source::{MacroStep, Origin, SourceFile, SourceMap, Span};
pub use stack::with_stack;
pub use symbol::{Interner, Symbol};
pub use token::{Pragma, Token, TokenKind};
