//! Which bytes of the program's memory are unwritten, from one replay to the next.

use std::sync::Arc;

use clarify_capture::Bytes;
use clarify_capture::spool::{Change, StoreId};
use clarify_cpu::{UnwrittenStore, Use};
use rangemap::RangeMap;
use rustc_hash::FxHashMap;

/// Any more runs in one store count as written.
const MOST_RUNS: usize = 1 << 16;

/// The store of an unwritten value that left some bytes so, if one did.
#[derive(Clone, Default)]
pub struct Cause(pub Option<Arc<UnwrittenStore>>);

impl Cause {
    pub fn tag(&self) -> u8 {
        self.0.as_ref().map_or(0, |store| store.tag())
    }
}

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.tag() == other.tag()
    }
}

impl Eq for Cause {}

/// The unwritten bytes of one store.
#[derive(Clone, Default)]
pub struct Unwritten(RangeMap<u64, Cause>);

impl Unwritten {
    pub fn of(runs: &[Bytes]) -> Self {
        let mut unwritten = Self::default();
        runs.iter().for_each(|run| unwritten.add(run.clone(), Cause::default()));
        unwritten
    }

    pub fn add(&mut self, bytes: Bytes, cause: Cause) {
        if !bytes.is_empty() && self.0.len() < MOST_RUNS {
            self.0.insert(bytes, cause);
        }
    }

    pub fn write(&mut self, bytes: &Bytes) {
        if !bytes.is_empty() {
            self.0.remove(bytes.clone());
        }
    }

    pub fn within<'a>(&'a self, bytes: &'a Bytes) -> impl Iterator<Item = (Bytes, &'a Cause)> {
        self.0.overlapping(bytes).map(|(run, cause)| (run.start.max(bytes.start)..run.end.min(bytes.end), cause))
    }

    /// Makes an error of each store of an unwritten value that the host now gets some of.
    pub fn show_to_host(&self, bytes: &Bytes) {
        for store in self.within(bytes).filter_map(|(_, cause)| cause.0.as_ref()).filter(|store| store.awaits_use()) {
            store.report_use(Use::by_host());
        }
    }
}

/// Of one process.
#[derive(Default)]
pub struct Ledger(FxHashMap<StoreId, Unwritten>);

impl Ledger {
    pub fn take(&mut self, id: StoreId) -> Unwritten {
        self.0.remove(&id).unwrap_or_default()
    }

    pub fn put(&mut self, id: StoreId, unwritten: Unwritten) {
        self.0.extend((!unwritten.0.is_empty()).then_some((id, unwritten)));
    }

    fn edit(&mut self, id: StoreId, edit: impl FnOnce(&mut Unwritten)) {
        let mut unwritten = self.take(id);
        edit(&mut unwritten);
        self.put(id, unwritten);
    }

    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Unwritten(id, bytes) => self.edit(id, |it| it.add(bytes, Cause::default())),
            Change::Written(id, bytes) => self.edit(id, |it| it.write(&bytes)),
            Change::Shown(id, bytes) => self.edit(id, |it| it.show_to_host(&bytes)),
            Change::Copied(source, bytes, target, start) => {
                let moved = |run: Bytes| run.start - bytes.start + start..run.end - bytes.start + start;
                let runs = self.0.get(&source).into_iter().flat_map(|it| it.within(&bytes));
                let runs: Vec<_> = runs.map(|(run, cause)| (moved(run), cause.clone())).collect();
                self.edit(target, |it| {
                    it.write(&moved(bytes.clone()));
                    runs.into_iter().for_each(|(run, cause)| it.add(run, cause));
                });
            }
        }
    }
}
