//! A quick first look at local memory, which spares the detector the work-groups that have no race there.
//!
//! Between two barriers, a word is harmless if one work-item has it to itself, or if all use it in one way that is no
//! plain write. The first access that is not clearly so closes the sieve, and the detector is given what went before.

use super::marks::Kind;

/// Stands for any two work-items.
const SEVERAL: u16 = u16::MAX;

/// An access to whole words.
#[derive(Clone, Copy)]
pub struct Sifted {
    pub kind: Kind,
    pub site: u32,
    pub item: u16,
    /// Counted from near the start of local memory.
    pub address: u32,
    pub bytes: u16,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Word {
    /// The rest is of that interval between barriers.
    interval: u32,
    owner: u16,
    kinds: u8,
}

#[derive(Default)]
pub struct Sieve {
    words: Vec<Word>,
    interval: u32,
    /// The accesses of this interval that changed a word. They witness all that the others would.
    witnesses: Vec<Sifted>,
}

impl Sieve {
    pub(super) fn begin_interval(&mut self) {
        self.witnesses.clear();
        self.interval = self.interval.checked_add(1).unwrap_or_else(|| {
            self.words.clear();
            1
        });
    }

    /// Takes the accesses of one gang. If it fails, they are not among the witnesses, and the sieve is of no more use.
    pub fn passes(&mut self, mut accesses: impl Iterator<Item = Option<Sifted>>) -> bool {
        let before = self.witnesses.len();
        let passes = accesses.all(|access| access.is_some_and(|access| self.passes_one(access)));
        if !passes {
            self.witnesses.truncate(before);
        }
        passes
    }

    #[inline]
    fn passes_one(&mut self, access: Sifted) -> bool {
        let (first, count) = (access.address as usize / 4, usize::from(access.bytes) / 4);
        if self.words.len() < first + count {
            self.words.resize(first + count, Word::default());
        }
        let (kind, interval) = (1 << access.kind as u8, self.interval);
        let (mut is_harmless, mut is_news) = ((access.address | u32::from(access.bytes)).is_multiple_of(4), false);
        for word in &mut self.words[first..first + count] {
            let old = if word.interval == interval { *word } else { Word { interval, owner: access.item, kinds: 0 } };
            let owner = if old.owner == access.item { old.owner } else { SEVERAL };
            let new = Word { interval, owner, kinds: old.kinds | kind };
            is_harmless &= owner != SEVERAL || new.kinds == kind && access.kind != Kind::Write;
            is_news |= new != old;
            *word = new;
        }
        if is_news {
            self.witnesses.push(access);
        }
        is_harmless
    }

    pub fn into_witnesses(self) -> Vec<Sifted> {
        self.witnesses
    }
}
