//! What a debugger needs to know of a source: its scopes, variables and types.

use rustc_hash::FxHashMap;

use crate::Number;

/// Scopes and types go by their indices, and positions by those of their [`Source`](crate::Source).
#[derive(Default)]
pub struct DebugInfo {
    /// The scope of each position.
    pub scopes: Vec<u32>,
    /// The scope around each, unless it is that of a function's parameters.
    pub parents: FxHashMap<u32, u32>,
    /// By the position of their declarations.
    pub variables: FxHashMap<usize, Variable>,
    pub types: Vec<DebugType>,
}

pub struct Variable {
    pub name: String,
    pub ty: usize,
    /// Its place among its function's parameters, from 1, or else 0.
    pub parameter: u32,
}

pub struct DebugType {
    pub name: String,
    pub size: u64,
    pub kind: DebugKind,
}

pub enum DebugKind {
    Number(Number),
    /// To `void`, if it has no type.
    Pointer(Option<usize>),
    Array(usize, u64),
    /// A struct, a union or a vector: the name, offset and type of each member.
    Record(Vec<(String, u64, usize)>),
}
