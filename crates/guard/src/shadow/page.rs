//! The accesses to one page of memory: a few runs, or else witnesses for each word, or else for each byte.

use std::collections::TryReserveError;
use std::ops::Range;

use super::marks::{Format, Kind, Mark};

pub const PAGE: u64 = 4096;
/// With more runs than this, looking through them costs more than keeping witnesses.
const MOST_RUNS: usize = 20;

/// Consecutive work-items that access consecutive elements. The page's edges may cut the first and the last.
#[derive(Clone, Copy)]
pub struct Run {
    pub kind: Kind,
    /// Of the work-item whose element begins at `origin`.
    pub mark: Mark,
    pub origin: i32,
    pub element: i32,
    pub start: i32,
    pub end: i32,
}

impl Run {
    fn mark_at(&self, format: Format, offset: i32) -> Mark {
        format.advanced(self.mark, ((offset - self.origin) / self.element) as u64)
    }

    /// Where the element of the launch's first work-item would be. Runs that agree in this and in the size of their
    /// elements give each byte to the same work-item.
    fn alignment(&self, format: Format) -> (i64, i32) {
        (i64::from(self.origin) - format.agent(self.mark) as i64 * i64::from(self.element), self.element)
    }

    /// Each work-item's bytes.
    fn elements(&self, format: Format) -> impl Iterator<Item = (Mark, Range<i32>)> {
        let first = (self.start - self.origin) / self.element;
        let starts = (first..).map(|index| (index, self.origin + index * self.element));
        starts.take_while(|&(_, start)| start < self.end).map(move |(index, start)| {
            (format.advanced(self.mark, index as u64), start.max(self.start)..(start + self.element).min(self.end))
        })
    }
}

/// What the page asks of whoever is making the access.
pub trait Judge {
    fn format(&self) -> Format;
    /// Whether a barrier of the work-group lies between that access and now.
    fn is_before_barrier(&self, earlier: Mark) -> bool;
    /// Of two accesses by the work-group: whether they are by different sub-groups, with no barrier between.
    fn needs_group_barrier(&self, earlier: Mark, later: Mark) -> bool;
    fn may_conflict(&self, a: Kind, b: Kind) -> bool;
    /// Two work-items have accessed these bytes in ways that may conflict, with no barrier between.
    fn suspect(&mut self, earlier: (Kind, Mark), later: (Kind, Mark), bytes: Range<i32>) -> bool;
}

#[derive(Default)]
pub struct Page {
    runs: Vec<Run>,
    /// How many low bits of an offset its cell ignores. `None` while there are runs.
    grain: Option<u32>,
    /// For each kind, the first and second witness of each cell. Cells past the end have none.
    cells: [[Vec<Mark>; 2]; 4],
}

impl Page {
    pub fn clear(&mut self) {
        self.runs.clear();
        if self.grain.take().is_some() {
            self.cells.iter_mut().flatten().for_each(Vec::clear);
        }
    }

    pub fn access(&mut self, run: Run, judge: &mut impl Judge) -> Result<(), TryReserveError> {
        if self.grain.is_none() {
            if self.add_run(run, judge) {
                return Ok(());
            }
            self.grain = Some(2);
            for index in 0..self.runs.len() {
                self.witness(self.runs[index], judge, false)?;
            }
            self.runs.clear();
        }
        self.witness(run, judge, true)
    }

    /// Fails if the run might conflict with another, or there is no room for it.
    fn add_run(&mut self, new: Run, judge: &impl Judge) -> bool {
        let format = judge.format();
        let mut continued = None;
        for (index, old) in self.runs.iter().enumerate().filter(|(_, old)| old.start <= new.end && new.start <= old.end)
        {
            let (start, end) = (old.start.max(new.start), old.end.min(new.end));
            if old.alignment(format) == new.alignment(format) {
                let at_new = format.advanced(old.mark, format.agent(new.mark).wrapping_sub(format.agent(old.mark)));
                continued = continued.or((old.kind == new.kind && at_new == new.mark).then_some(index));
            } else if start < end
                && judge.may_conflict(old.kind, new.kind)
                && ![start, end - 1].iter().all(|&offset| judge.is_before_barrier(old.mark_at(format, offset)))
            {
                return false;
            }
        }
        match continued {
            Some(index) => {
                let old = &mut self.runs[index];
                let first = if old.origin <= new.origin { *old } else { new };
                *old = Run { start: old.start.min(new.start), end: old.end.max(new.end), ..first };
            }
            None if self.runs.len() < MOST_RUNS => self.runs.push(new),
            None => return false,
        }
        true
    }

    fn witness(&mut self, run: Run, judge: &mut impl Judge, is_new: bool) -> Result<(), TryReserveError> {
        if self.grain == Some(2) && (run.origin | run.element) & 3 != 0 {
            self.split_words()?;
        }
        let (format, grain) = (judge.format(), self.grain.unwrap_or(0));
        let end = (run.end >> grain) as usize;
        grow(&mut self.cells[run.kind as usize][0], end)?;
        let rivals = Kind::ALL
            .map(|kind| is_new && judge.may_conflict(kind, run.kind) && !self.cells[kind as usize][0].is_empty());
        for (mark, bytes) in run.elements(format) {
            let mut raced = false;
            for cell in (bytes.start >> grain) as usize..(bytes.end >> grain) as usize {
                for kind in Kind::ALL.into_iter().filter(|&kind| rivals[kind as usize]) {
                    for &earlier in self.cells[kind as usize].iter().filter_map(|marks| marks.get(cell)) {
                        if earlier != 0
                            && !raced
                            && format.agent(earlier) != format.agent(mark)
                            && !judge.is_before_barrier(earlier)
                        {
                            let bytes = (cell << grain) as i32..((cell + 1) << grain) as i32;
                            raced = judge.suspect((kind, earlier), (run.kind, mark), bytes);
                        }
                    }
                }
                self.remember(run.kind, cell, mark, judge)?;
            }
        }
        Ok(())
    }

    /// Keeps witnesses from two groups if there are such, else from two sub-groups, and else the latest two work-items.
    fn remember(&mut self, kind: Kind, cell: usize, mark: Mark, judge: &impl Judge) -> Result<(), TryReserveError> {
        let (format, [firsts, seconds]) = (judge.format(), &mut self.cells[kind as usize]);
        let (first, second) = (firsts[cell], seconds.get(cell).copied().unwrap_or(0));
        if first == 0 || format.agent(first) == format.agent(mark) {
            firsts[cell] = mark;
            return Ok(());
        }
        let is_mine = |other: Mark| format.group(other) == format.group(mark);
        if second != 0 && format.group(first) != format.group(second) {
            // Two groups stay represented, and one of them is a stranger to whoever comes.
            if is_mine(first) {
                firsts[cell] = mark;
            } else if is_mine(second) {
                seconds[cell] = mark;
            }
            return Ok(());
        }
        if second != 0
            && is_mine(first)
            && judge.needs_group_barrier(second, mark)
            && !judge.needs_group_barrier(first, mark)
        {
            firsts[cell] = mark;
            return Ok(());
        }
        grow(seconds, cell + 1)?;
        (firsts[cell], seconds[cell]) = (mark, first);
        Ok(())
    }

    fn split_words(&mut self) -> Result<(), TryReserveError> {
        self.grain = Some(0);
        for marks in self.cells.iter_mut().flatten() {
            let words = marks.len();
            grow(marks, words * 4)?;
            (0..words * 4).rev().for_each(|byte| marks[byte] = marks[byte / 4]);
        }
        Ok(())
    }
}

fn grow(marks: &mut Vec<Mark>, length: usize) -> Result<(), TryReserveError> {
    if marks.len() < length {
        marks.try_reserve_exact(length.next_power_of_two() - marks.len())?;
        marks.resize(length, 0);
    }
    Ok(())
}
