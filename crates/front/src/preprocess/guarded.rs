//! Finds the uses of `__builtin_*` functions that a test with `__has_builtin` makes portable.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Preprocessor;
use crate::{Span, Symbol, TextKind, Token};

/// A source that asks more often than this has its later tests passed over, so that looking them up stays cheap.
const MOST_GUARDS: usize = 256;

#[derive(Default)]
pub(super) struct Guards {
    /// What the condition that is being read has asked about.
    asked: Vec<Symbol>,
    /// For each built-in, the offsets of the conditionals that test it. One that has not ended runs to the greatest.
    ranges: FxHashMap<Symbol, Vec<Range<u32>>>,
    /// Those that are yet to end: how deep each is, its built-in, and its index in `ranges`.
    open: Vec<(usize, Symbol, usize)>,
    count: usize,
    /// For a built-in whose absence the source has dealt with, the index of the first token after that.
    assured_from: FxHashMap<Symbol, usize>,
}

impl Guards {
    pub(super) fn ask(&mut self, operand: &[Token]) {
        self.asked.extend(operand.first().map(|name| name.symbol));
    }
}

impl Preprocessor<'_> {
    /// After the condition of the innermost conditional has been read.
    pub(super) fn open_guards(&mut self, directive: Span, condition: &[Token]) {
        let mut asked = std::mem::take(&mut self.guards.asked);
        // What follows `#if !__has_builtin` has a stand-in, or is never reached.
        if condition.first().is_some_and(|&first| self.spelling(first) == "!") {
            for &builtin in &asked {
                self.guards.assured_from.entry(builtin).or_insert(self.output.tokens.len());
            }
        }
        // A macro that is defined under a test stands for that test.
        for definition in condition.iter().filter_map(|token| self.macros.get(token.symbol)) {
            asked.extend(self.guards.ranges.keys().filter(|&&builtin| self.is_guarded(builtin, definition.name)));
        }
        for builtin in asked.into_iter().take(MOST_GUARDS - self.guards.count) {
            let ranges = self.guards.ranges.entry(builtin).or_default();
            self.guards.open.push((self.conditionals.len(), builtin, ranges.len()));
            ranges.push(directive.start..u32::MAX);
            self.guards.count += 1;
        }
    }

    /// At the `#endif` of the innermost conditional.
    pub(super) fn close_guards(&mut self, endif: Span) {
        let (depth, Guards { open, ranges, .. }) = (self.conditionals.len(), &mut self.guards);
        while let Some((_, builtin, index)) = open.pop_if(|guard| guard.0 >= depth) {
            ranges.entry(builtin).or_default()[index].end = endif.start;
        }
    }

    pub(super) fn guarded_builtins(&self) -> FxHashSet<Span> {
        let is_portable = |&(index, token): &(usize, &Token)| {
            self.guards.assured_from.get(&token.symbol).is_some_and(|&first| index >= first)
                || self.is_guarded(token.symbol, token.span)
        };
        self.output.tokens.iter().enumerate().filter(is_portable).map(|(_, token)| token.span).collect()
    }

    /// Whether the span, a use of a macro that it came through, or an `#include` that brought it in, is under a test.
    fn is_guarded(&self, builtin: Symbol, span: Span) -> bool {
        let Some(ranges) = self.guards.ranges.get(&builtin) else { return false };
        let sources = &self.output.sources;
        let includer = |&span: &Span| match sources.bytes(span)?.0.origin {
            TextKind::Included(directive) => Some(directive),
            _ => None,
        };
        let mut places = sources.uses(span).flat_map(|span| std::iter::successors(Some(span), includer));
        places.any(|place| ranges.iter().any(|range| range.contains(&place.start)))
    }
}
