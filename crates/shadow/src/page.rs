//! The accesses to one page of memory: a few runs, or else witnesses for each word, half-word or byte.

use std::collections::TryReserveError;
use std::ops::Range;

use smallvec::SmallVec;

use crate::marks::{Class, Format, Kind, Mark};
use crate::spill::Spill;

pub const PAGE: u64 = 4096;
/// With more runs than this, looking through them costs more than keeping witnesses.
const MOST_RUNS: usize = 20;
const REPLACED: Class = Class::plain(Kind::Replaced);

/// Consecutive work-items that access consecutive elements. The page's edges may cut the first and the last.
#[derive(Clone, Copy)]
pub struct Run {
    pub class: Class,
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
    /// Whether that access is one of the work-group's that all of it has seen: by a barrier, or as its own copy.
    fn is_settled(&self, kind: Kind, earlier: Mark) -> bool;
    /// Of two accesses by the work-group: whether they are by different sub-groups, with no barrier between.
    fn needs_group_barrier(&self, earlier: Mark, later: Mark) -> bool;
    /// Whether atomics may order accesses.
    fn synchronises(&self) -> bool;
    /// Whether an earlier access happens before the one that a work-item is making.
    fn precedes(&self, earlier: (Class, Mark), later: Mark) -> bool;
    fn may_conflict(&self, a: Class, b: Class) -> bool;
    /// Whether the access stores another value in these bytes than they hold.
    fn changes(&self, bytes: Range<i32>) -> bool;
    /// Two work-items have accessed these bytes in ways that may conflict, with no barrier between. Says whether that
    /// is a race beyond doubt.
    fn suspect(&mut self, earlier: (Class, Mark), later: (Class, Mark), bytes: Range<i32>) -> bool;
}

#[derive(Default)]
pub struct Page {
    runs: Vec<Run>,
    /// How many low bits of an offset its cell ignores. `None` while there are runs.
    grain: Option<u32>,
    /// For each class, the first and second witness of each cell. Cells past the end have none.
    cells: Vec<(Class, [Vec<Mark>; 2])>,
    spill: Option<Box<Spill>>,
}

impl Page {
    pub fn clear(&mut self) {
        self.runs.clear();
        if self.grain.take().is_some() {
            self.spill = None;
            self.cells.iter_mut().flat_map(|(_, marks)| marks).for_each(Vec::clear);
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

    /// Takes an access that is known to conflict with none, into a page that has no runs.
    pub fn adopt(&mut self, run: Run, judge: &mut impl Judge) -> Result<(), TryReserveError> {
        self.grain.get_or_insert(2);
        self.witness(run, judge, false)
    }

    /// Fails if the run might conflict with another, or there is no room for it.
    fn add_run(&mut self, new: Run, judge: &impl Judge) -> bool {
        let format = judge.format();
        let (mut continued, mut overwrites) = (None, false);
        for (index, old) in self.runs.iter().enumerate().filter(|(_, old)| old.start <= new.end && new.start <= old.end)
        {
            let (start, end) = (old.start.max(new.start), old.end.min(new.end));
            let is_aligned = old.alignment(format) == new.alignment(format);
            if is_aligned {
                let at_new = format.advanced(old.mark, format.agent(new.mark).wrapping_sub(format.agent(old.mark)));
                continued = continued.or((old.class == new.class && at_new == new.mark).then_some(index));
            }
            if start == end {
                continue;
            }
            overwrites |= old.class.kind == Kind::Write;
            if (!is_aligned || new.class.kind.is_copy())
                && new.class != REPLACED
                && judge.may_conflict(old.class, new.class)
                && ![start, end - 1].iter().all(|&at| judge.is_settled(old.class.kind, old.mark_at(format, at)))
            {
                return false;
            }
        }
        if overwrites && new.class.kind.is_plain_write() && !self.add_replaced_runs(new, judge) {
            return false;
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

    /// Notes the parts of earlier writes that a new one changes. Fails if there is no room for them.
    fn add_replaced_runs(&mut self, new: Run, judge: &impl Judge) -> bool {
        let mut replaced = SmallVec::<[Run; 4]>::new();
        for old in self.runs.iter().filter(|old| old.class.kind == Kind::Write) {
            let shared = Run { class: REPLACED, start: old.start.max(new.start), end: old.end.min(new.end), ..*old };
            let elements = shared.elements(judge.format()).map(|(_, bytes)| bytes);
            for Range { start, end } in elements.filter(|bytes| !bytes.is_empty() && judge.changes(bytes.clone())) {
                match replaced
                    .last_mut()
                    .filter(|last| (last.mark, last.origin, last.end) == (old.mark, old.origin, start))
                {
                    Some(last) => last.end = end,
                    None => replaced.push(Run { start, end, ..shared }),
                }
            }
        }
        replaced.into_iter().all(|run| self.add_run(run, judge))
    }

    /// The index of a class's cells, with room for so many.
    fn table(&mut self, class: Class, cells: usize) -> Result<usize, TryReserveError> {
        let table = self.cells.iter().position(|(known, _)| *known == class).unwrap_or_else(|| {
            self.cells.push((class, Default::default()));
            self.cells.len() - 1
        });
        grow(&mut self.cells[table].1[0], cells).map(|()| table)
    }

    fn witness(&mut self, run: Run, judge: &mut impl Judge, is_new: bool) -> Result<(), TryReserveError> {
        while self.grain > Some((run.origin | run.element | run.start | run.end).trailing_zeros()) {
            self.halve_cells()?;
        }
        let (format, grain) = (judge.format(), self.grain.unwrap_or(0));
        let own = self.table(run.class, (run.end >> grain) as usize)?;
        let tables = if is_new { self.cells.len() } else { 0 };
        for (mark, bytes) in run.elements(format) {
            // A bit for each table: one race with each will do for an element.
            let mut raced = 0u32;
            for cell in (bytes.start >> grain) as usize..(bytes.end >> grain) as usize {
                for table in 0..tables {
                    let (class, [firsts, _]) = &self.cells[table];
                    if firsts.get(cell).is_some_and(|&first| first != 0)
                        && raced >> table & 1 == 0
                        && judge.may_conflict(*class, run.class)
                    {
                        raced |= u32::from(self.judge_cell(table, cell, (run.class, mark), judge)?) << table;
                    }
                }
                let dropped = self.remember(own, cell, mark, judge)?;
                if dropped != 0 && judge.synchronises() {
                    // What precedes this access precedes all that follow it, and so needs no witness of its own.
                    if !is_new || dropped == mark || !judge.precedes((run.class, dropped), mark) {
                        self.spill.get_or_insert_default().add(own, cell, dropped);
                    }
                }
            }
        }
        Ok(())
    }

    /// Says whether an access races with those of one table in one cell, and notes the writes that it replaces.
    fn judge_cell(
        &mut self,
        table: usize,
        cell: usize,
        later: (Class, Mark),
        judge: &mut impl Judge,
    ) -> Result<bool, TryReserveError> {
        let (format, grain, kind) = (judge.format(), self.grain.unwrap_or(0), later.0.kind);
        let (class, bytes) = (self.cells[table].0, (cell << grain) as i32..((cell + 1) << grain) as i32);
        let witnesses = self.cells[table].1.each_ref().map(|marks| marks.get(cell).copied().unwrap_or(0));
        let is_own = |earlier: Mark| format.agent(earlier) == format.agent(later.1) && !kind.is_copy();
        let mut races = witnesses.iter().any(|&earlier| {
            earlier != 0
                && !is_own(earlier)
                && !judge.is_settled(class.kind, earlier)
                && judge.suspect((class, earlier), later, bytes.clone())
        });
        if let Some(spill) = self.spill.as_mut().filter(|_| !races) {
            spill.retain(table, cell, |&earlier| {
                let is_before = !races && (is_own(earlier) || judge.precedes((class, earlier), later.1));
                races = races || !is_before && judge.suspect((class, earlier), later, bytes.clone());
                // A plain write stands for all that precedes it.
                !is_before || kind != Kind::Write
            });
        }
        if class.kind == Kind::Write && kind.is_plain_write() && judge.changes(bytes) {
            let replaced = self.table(REPLACED, cell + 1)?;
            for mark in witnesses.into_iter().rev().filter(|&mark| mark != 0) {
                self.remember(replaced, cell, mark, judge)?;
            }
        }
        Ok(races)
    }

    /// Keeps witnesses from two groups if there are such, else from two sub-groups, and else the latest two work-items.
    /// Gives the access that it does not keep, or 0.
    #[inline]
    fn remember(&mut self, table: usize, cell: usize, mark: Mark, judge: &impl Judge) -> Result<Mark, TryReserveError> {
        let (format, [firsts, seconds]) = (judge.format(), &mut self.cells[table].1);
        let (first, second) = (firsts[cell], seconds.get(cell).copied().unwrap_or(0));
        if first == 0 || format.agent(first) == format.agent(mark) {
            firsts[cell] = mark;
            return Ok(0);
        }
        let is_mine = |other: Mark| format.group(other) == format.group(mark);
        if second != 0 && format.group(first) != format.group(second) {
            // Two groups stay represented, and one of them is a stranger to whoever comes.
            let place = [&mut firsts[cell], &mut seconds[cell]].into_iter().find(|place| is_mine(**place));
            return Ok(place.map_or(mark, |place| std::mem::replace(place, mark)));
        }
        if second != 0
            && is_mine(first)
            && judge.needs_group_barrier(second, mark)
            && !judge.needs_group_barrier(first, mark)
        {
            firsts[cell] = mark;
            return Ok(first);
        }
        grow(seconds, cell + 1)?;
        (firsts[cell], seconds[cell]) = (mark, first);
        Ok(second)
    }

    fn halve_cells(&mut self) -> Result<(), TryReserveError> {
        self.grain = self.grain.map(|grain| grain - 1);
        self.spill.iter_mut().for_each(|spill| spill.halve_cells());
        for marks in self.cells.iter_mut().flat_map(|(_, marks)| marks) {
            let halves = 2 * marks.len();
            grow(marks, halves)?;
            (0..halves).rev().for_each(|half| marks[half] = marks[half / 2]);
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
