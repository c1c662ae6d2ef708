//! A quick first look at local memory, which spares the detector the work-groups that have no race there.
//!
//! Between two barriers, a word is harmless if one work-item has it to itself, or if all use it in one way that is no
//! plain write. The first access that is not clearly so closes the prefilter, and the detector is given what went before.

use rustc_hash::FxHashMap;

use crate::marks::Kind;

/// Stands for any two work-items.
const SEVERAL: u16 = u16::MAX;

/// An access to whole words.
#[derive(Clone, Copy)]
pub struct LocalAccess {
    pub kind: Kind,
    pub site: u32,
    pub item: u16,
    /// Counted from near the start of local memory.
    pub address: u32,
    pub bytes: u16,
}

#[derive(Clone, Copy, Default)]
struct Word {
    /// The rest is of that interval between barriers.
    interval: u32,
    owner: u16,
    kinds: u16,
}

const WRITTEN: u16 = 1 << Kind::Write as u16;
const REPLACED: u16 = 1 << Kind::Replaced as u16;

#[derive(Default)]
pub struct Prefilter {
    words: Vec<Word>,
    interval: u32,
    /// The accesses of this interval that changed a word. They witness all that the others would.
    witnesses: Vec<LocalAccess>,
    /// For each barrier that left the interval open: the witnesses before it, and the group's time until then.
    times: Vec<(usize, u64)>,
}

impl Prefilter {
    pub(crate) fn begin_interval(&mut self) {
        self.witnesses.clear();
        self.times.clear();
        self.interval = self.interval.checked_add(1).unwrap_or_else(|| {
            self.words.clear();
            1
        });
    }

    pub(crate) fn end_time(&mut self, time: u64) {
        if self.times.last().map_or(0, |&(before, _)| before) < self.witnesses.len() {
            self.times.push((self.witnesses.len(), time));
        }
    }

    /// Takes the accesses of one gang. If it fails, they are not among the witnesses, and the prefilter is of no more use.
    /// `changes` says whether a work-item's write changes the word that lies so many words into it.
    pub fn passes(
        &mut self,
        mut accesses: impl Iterator<Item = Option<LocalAccess>>,
        changes: impl Fn(u16, usize) -> bool,
    ) -> bool {
        let before = self.witnesses.len();
        let passes = accesses.all(|access| access.is_some_and(|access| self.passes_one(access, &changes)));
        if !passes {
            self.witnesses.truncate(before);
        }
        passes
    }

    #[inline]
    fn passes_one(&mut self, access: LocalAccess, changes: impl Fn(u16, usize) -> bool) -> bool {
        let (first, count) = (access.address as usize / 4, usize::from(access.bytes) / 4);
        if self.words.len() < first + count {
            self.words.resize(first + count, Word::default());
        }
        let (kind, interval) = (1 << access.kind as u16, self.interval);
        if !(access.address | u32::from(access.bytes)).is_multiple_of(4) {
            return false;
        }
        let mut is_news = false;
        for (index, word) in self.words[first..first + count].iter_mut().enumerate() {
            if word.interval != interval {
                (*word, is_news) = (Word { interval, owner: access.item, kinds: kind }, true);
            } else if word.owner != access.item {
                if word.kinds != kind || kind == WRITTEN {
                    return false;
                }
                is_news |= std::mem::replace(&mut word.owner, SEVERAL) != SEVERAL;
            } else if word.kinds & kind == 0 {
                (word.kinds, is_news) = (word.kinds | kind, true);
            } else if kind == WRITTEN && word.kinds & REPLACED == 0 && changes(access.item, index) {
                word.kinds |= REPLACED;
                let address = access.address + 4 * index as u32;
                self.witnesses.push(LocalAccess { kind: Kind::Replaced, address, bytes: 4, ..access });
            }
        }
        if is_news {
            self.witnesses.push(access);
        }
        true
    }

    /// Each with its time. The last were made `now`.
    pub(crate) fn into_witnesses(self, now: u64) -> impl Iterator<Item = (LocalAccess, u64)> {
        let mut writers = FxHashMap::default();
        self.witnesses.into_iter().enumerate().map(move |(index, mut witness)| {
            if witness.kind == Kind::Write {
                let words = (witness.address..).step_by(4).take(usize::from(witness.bytes) / 4);
                writers.extend(words.map(|address| (address, witness.site)));
            } else if witness.kind == Kind::Replaced {
                // It was noted at the site that replaced it.
                witness.site = writers[&witness.address];
            }
            let ended = self.times.get(self.times.partition_point(|&(before, _)| before <= index));
            (witness, ended.map_or(now, |&(_, time)| time))
        })
    }
}
