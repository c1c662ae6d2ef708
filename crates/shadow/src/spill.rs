//! The accesses to a page that its witnesses no longer stand for.
//!
//! Barriers order all of a group's accesses alike, so two witnesses will do. Atomics order some work-items and not
//! others, and then any earlier access may be the one that races.

use rustc_hash::FxHashMap;

use crate::marks::Mark;

/// These bound the time that an access takes, and the memory of a page.
const MOST_IN_A_CELL: usize = 256;
const MOST_IN_A_PAGE: usize = 16 << 10;

#[derive(Default)]
pub struct Spill {
    /// By table and cell.
    marks: FxHashMap<(usize, usize), Vec<Mark>>,
    count: usize,
}

impl Spill {
    pub fn add(&mut self, table: usize, cell: usize, mark: Mark) {
        if self.count < MOST_IN_A_PAGE {
            let marks = self.marks.entry((table, cell)).or_default();
            if marks.len() < MOST_IN_A_CELL && !marks.contains(&mark) {
                marks.push(mark);
                self.count += 1;
            }
        }
    }

    pub fn retain(&mut self, table: usize, cell: usize, keeps: impl FnMut(&Mark) -> bool) {
        if let Some(marks) = self.marks.get_mut(&(table, cell)) {
            self.count -= marks.len();
            marks.retain(keeps);
            self.count += marks.len();
        }
    }

    pub fn halve_cells(&mut self) {
        for ((table, cell), marks) in std::mem::take(&mut self.marks) {
            self.marks.extend([0, 1].map(|half| ((table, 2 * cell + half), marks.clone())));
        }
        self.count *= 2;
    }
}
