//! Spellings, stored once each.

use lasso::{Capacity, Key, Rodeo, Spur};
use rustc_hash::FxBuildHasher;

/// An interned spelling. The default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(Spur);

impl Symbol {
    /// Symbols are numbered densely from zero, so a vector makes a table of them.
    pub fn index(self) -> usize {
        self.0.into_usize()
    }
}

#[derive(Clone)]
pub struct Interner(Rodeo<Spur, FxBuildHasher>);

impl Default for Interner {
    fn default() -> Self {
        let mut strings = Rodeo::with_capacity_and_hasher(Capacity::for_strings(1024), FxBuildHasher);
        strings.get_or_intern_static("");
        Self(strings)
    }
}

impl Interner {
    pub fn intern(&mut self, text: &str) -> Symbol {
        Symbol(self.0.get_or_intern(text))
    }

    /// The symbol for a spelling, if it has been seen.
    pub fn get(&self, text: &str) -> Option<Symbol> {
        self.0.get(text).map(Symbol)
    }

    pub fn resolve(&self, symbol: Symbol) -> &str {
        self.0.resolve(&symbol.0)
    }

    /// Every symbol, in the order of their indices.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Symbol, &str)> {
        self.0.iter().map(|(key, text)| (Symbol(key), text))
    }
}

impl std::ops::Index<Symbol> for Interner {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        self.resolve(symbol)
    }
}

impl std::fmt::Debug for Interner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.strings()).finish()
    }
}
