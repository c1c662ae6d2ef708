//! What each name means at the current point.
//!
//! A vector indexed by symbol holds the innermost meaning, so a lookup is one load. Closing a scope puts back the
//! meanings that its declarations hid.

use crate::syntax::{TagKind, WrittenType};
use crate::tree::VariableId;
use crate::types::{Scalar, Type};
use crate::{Span, Symbol};

#[derive(Clone, Copy, Debug)]
pub enum Entity {
    Variable(VariableId),
    /// Any number of overloads.
    Function,
    Typedef(WrittenType),
    Enumerator(u64, Scalar),
}

#[derive(Clone, Copy, Debug)]
pub struct Tag {
    pub kind: TagKind,
    pub ty: Type,
    pub is_defined: bool,
}

#[derive(Clone, Copy)]
pub struct Binding<T> {
    pub meaning: T,
    pub span: Span,
    depth: u32,
}

pub struct NameSpace<T> {
    bindings: Vec<Option<Binding<T>>>,
    hidden: Vec<(Symbol, Option<Binding<T>>)>,
    /// For each open scope, the length of `hidden` when it was opened.
    marks: Vec<usize>,
}

impl<T: Copy> NameSpace<T> {
    fn new(symbols: usize) -> Self {
        Self { bindings: vec![None; symbols], hidden: Vec::new(), marks: Vec::new() }
    }

    pub fn visible(&self, symbol: Symbol) -> Option<Binding<T>> {
        self.bindings[symbol.index()]
    }

    pub fn in_this_scope(&self, symbol: Symbol) -> Option<Binding<T>> {
        self.visible(symbol).filter(|binding| binding.depth as usize == self.marks.len())
    }

    pub fn bind(&mut self, symbol: Symbol, meaning: T, span: Span) {
        let old = self.bindings[symbol.index()].replace(Binding { meaning, span, depth: self.marks.len() as u32 });
        if !self.marks.is_empty() {
            self.hidden.push((symbol, old));
        }
    }

    fn open(&mut self) {
        self.marks.push(self.hidden.len());
    }

    fn close(&mut self) {
        let mark = self.marks.pop().unwrap_or_default();
        for (symbol, old) in self.hidden.drain(mark..).rev() {
            self.bindings[symbol.index()] = old;
        }
    }
}

pub struct Scopes {
    pub ordinary: NameSpace<Entity>,
    pub tags: NameSpace<Tag>,
}

impl Scopes {
    pub fn new(symbols: usize) -> Self {
        Self { ordinary: NameSpace::new(symbols), tags: NameSpace::new(symbols) }
    }

    pub fn get(&self, symbol: Symbol) -> Option<Entity> {
        self.ordinary.visible(symbol).map(|binding| binding.meaning)
    }

    pub fn open(&mut self) {
        self.ordinary.open();
        self.tags.open();
    }

    pub fn close(&mut self) {
        self.ordinary.close();
        self.tags.close();
    }

    pub fn at_program_scope(&self) -> bool {
        self.ordinary.marks.is_empty()
    }

    /// In the outermost block of a function.
    pub fn at_function_scope(&self) -> bool {
        self.ordinary.marks.len() == 1
    }
}
