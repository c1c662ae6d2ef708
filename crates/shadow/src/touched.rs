//! A set of addresses, as a bit for each byte of the pages that hold any.

use std::ops::Range;

use rustc_hash::FxHashMap;

const PAGE: u64 = 4096;

#[derive(Default)]
pub struct Touched(FxHashMap<u64, Box<[u64; 64]>>);

impl Touched {
    pub fn insert(&mut self, mut bytes: Range<u64>) {
        while !bytes.is_empty() {
            let words = self.0.entry(bytes.start / PAGE).or_insert_with(|| Box::new([0; 64]));
            let page_end = bytes.end.min((bytes.start + 1).next_multiple_of(PAGE));
            while bytes.start < page_end {
                let count = page_end.min((bytes.start + 1).next_multiple_of(64)) - bytes.start;
                words[(bytes.start % PAGE / 64) as usize] |= u64::MAX >> (64 - count) << (bytes.start % 64);
                bytes.start += count;
            }
        }
    }

    pub fn merge(&mut self, other: Touched) {
        for (page, theirs) in other.0 {
            let ours = self.0.entry(page).or_insert_with(|| Box::new([0; 64]));
            ours.iter_mut().zip(*theirs).for_each(|(ours, theirs)| *ours |= theirs);
        }
    }

    /// In ascending order, and with gaps between them.
    pub fn ranges(&self) -> Vec<Range<u64>> {
        let mut pages: Vec<_> = self.0.iter().collect();
        pages.sort_unstable_by_key(|(page, _)| **page);
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (at, mut word) in pages.into_iter().flat_map(|(page, words)| (page * PAGE..).step_by(64).zip(**words)) {
            while word != 0 {
                let (first, count) = (word.trailing_zeros(), (word >> word.trailing_zeros()).trailing_ones());
                word &= u64::MAX.checked_shl(first + count).unwrap_or(0);
                let (start, end) = (at + u64::from(first), at + u64::from(first + count));
                match ranges.last_mut().filter(|last| last.end == start) {
                    Some(last) => last.end = end,
                    None => ranges.push(start..end),
                }
            }
        }
        ranges
    }
}
