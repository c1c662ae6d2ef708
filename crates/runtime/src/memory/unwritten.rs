//! Which bytes of a buffer have never been written.
//!
//! Most buffers are wholly written, or unwritten but for a few runs, which takes no memory. The others have a *map*: a
//! byte for each of theirs, which is zero once that is written. A launch clears the map as it writes, without the lock. A
//! cursor follows the written prefix, so the moment at which the map can go is found at the cost of one pass in all.
//! Launches that are still running then keep it alive, and have nothing more to tell it.
//!
//! A map to which a kernel has stored an unwritten value also has a tag for each byte, which names that store.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use clarify_api::conditions::Rect;
use clarify_cpu::{UnwrittenStore, Use, skip_zeros};
use clarify_report::journal;
use parking_lot::Mutex;

use super::bytes;
use super::storage::Storage;

const UNWRITTEN: u8 = 0xff;
const MOST_RUNS: usize = 64;

/// All offsets that it is given lie within its size.
pub struct Unwritten {
    size: usize,
    state: Mutex<State>,
}

#[derive(Clone)]
enum State {
    /// These runs do not touch. Programs probe for free memory by writing to the ends of huge buffers.
    AllBut(Vec<Range<usize>>),
    /// No byte before `first` is unwritten.
    Some {
        map: Arc<Map>,
        first: usize,
    },
    None,
    /// It can be written in ways that we do not see, so it counts as written for good.
    Untracked,
}

impl State {
    const ALL: State = State::AllBut(Vec::new());

    /// Whether the bytes are all written or all unwritten, if that is plain without a look at a map.
    fn is_written(&self, bytes: &Range<usize>) -> Option<bool> {
        match self {
            State::AllBut(runs) => match runs.iter().find(|run| run.start < bytes.end && bytes.start < run.end) {
                Some(run) => (run.start <= bytes.start && bytes.end <= run.end).then_some(true),
                None => Some(false),
            },
            State::Some { first, .. } => (bytes.end <= *first).then_some(true),
            State::None | State::Untracked => Some(true),
        }
    }
}

struct Map {
    bits: Storage,
    tags: OnceLock<Option<Storage>>,
    /// The stores whose tags it may hold.
    stores: Mutex<Vec<Arc<UnwrittenStore>>>,
}

impl Map {
    fn address(&self) -> usize {
        self.bits.address()
    }

    fn tags(&self) -> Option<&Storage> {
        self.tags.get()?.as_ref()
    }

    fn make_tags(&self, size: usize) -> Option<&Storage> {
        self.tags.get_or_init(|| Storage::zeroed(size)).as_ref()
    }

    fn hold<'a>(&self, more: impl Iterator<Item = &'a Arc<UnwrittenStore>>) {
        let mut stores = self.stores.lock();
        for store in more {
            if !stores.iter().any(|held| Arc::ptr_eq(held, store)) {
                stores.push(store.clone());
            }
        }
    }

    fn clear_tags(&self, rect: Rect) {
        if let Some(tags) = self.tags() {
            // SAFETY: the bytes lie within the tags.
            unsafe { bytes::fill(&in_map(rect, tags), &[0]) };
        }
    }

    /// `size` is its own.
    fn copy_tags(&self, size: usize, rect: Rect, source: &Map, source_rect: Rect) {
        let stores = source.stores.lock().clone();
        match source.tags().filter(|_| !stores.is_empty()).and_then(|theirs| Some((self.make_tags(size)?, theirs))) {
            // SAFETY: both lie within their tags, which are held.
            Some((own, theirs)) => unsafe { bytes::copy(&in_map(rect, own), &in_map(source_rect, theirs)) },
            None => self.clear_tags(rect),
        }
        self.hold(stores.iter());
    }
}

/// The part of a map that a launch works on.
pub struct Shadow {
    pub addresses: clarify_launch::Shadow,
    map: Arc<Map>,
    bytes: Range<usize>,
    /// How many bytes at its start were known to be written when it was taken, or `None` if none anywhere was.
    pub written_prefix: Option<usize>,
}

impl Unwritten {
    pub fn new(size: usize, tracked: bool) -> Self {
        Self { size, state: Mutex::new(if tracked { State::ALL } else { State::Untracked }) }
    }

    pub fn is_tracked(&self) -> bool {
        !matches!(*self.state.lock(), State::Untracked)
    }

    /// Says whether there was anything to clear.
    pub fn clear(&self) -> bool {
        let mut state = self.state.lock();
        let any = matches!(*state, State::AllBut(_) | State::Some { .. });
        if any {
            *state = State::None;
        }
        any
    }

    pub fn mark(&self, rect: Rect, written: bool) {
        let mut state = self.state.lock();
        match (&mut *state, rect.unbroken()) {
            (State::Untracked, _) => {}
            (state, Some(bytes)) if bytes == (0..self.size) => *state = if written { State::None } else { State::ALL },
            (state, _) if state.is_written(&rect.span()) == Some(written) => {}
            (State::AllBut(runs), Some(bytes)) if written && runs.len() < MOST_RUNS => {
                let touching = runs.extract_if(.., |run| run.start <= bytes.end && bytes.start <= run.end);
                let joined = touching.fold(bytes.clone(), |a, b| a.start.min(b.start)..a.end.max(b.end));
                if joined.len() == self.size { *state = State::None } else { runs.push(joined) }
            }
            _ => self.change(&mut state, rect, |map| {
                // SAFETY: the bytes lie within the map.
                unsafe { bytes::fill(&in_map(rect, &map.bits), &[if written { 0 } else { UNWRITTEN }]) };
                map.clear_tags(rect);
            }),
        }
    }

    /// The rectangles have the same extent.
    pub fn copy(&self, rect: Rect, source: &Self, source_rect: Rect) {
        let (is_written, mut theirs) = (|state: &State| state.is_written(&source_rect.span()), source.state.lock());
        if is_written(&theirs).is_none() {
            source.make_map(&mut theirs);
        }
        let copied = theirs.clone();
        drop(theirs);
        match (is_written(&copied), copied) {
            (None, State::Some { map, .. }) => self.change(&mut self.state.lock(), rect, |own| {
                // SAFETY: both lie within their maps, which are held.
                unsafe { bytes::copy(&in_map(rect, &own.bits), &in_map(source_rect, &map.bits)) };
                own.copy_tags(self.size, rect, &map, source_rect);
            }),
            (written, _) => self.mark(rect, written == Some(true)),
        }
    }

    /// `None` if the bytes are known to be written. Call [`Self::settle`] after the launch.
    pub fn shadow(&self, bytes: Range<usize>) -> Option<Shadow> {
        let mut state = self.state.lock();
        if state.is_written(&bytes) == Some(true) {
            return None;
        }
        let is_untouched = matches!(&*state, State::AllBut(runs) if runs.is_empty());
        self.make_map(&mut state);
        let State::Some { map, first } = &*state else { return None };
        let written_prefix = (!is_untouched).then(|| first.saturating_sub(bytes.start));
        Some(Shadow::new(map.clone(), bytes, written_prefix))
    }

    /// `None` if the bytes cannot be followed. Call [`Self::adopt`] after the launch.
    pub fn tagged_shadow(&self, bytes: Range<usize>, held: Option<&Shadow>) -> Option<Shadow> {
        let map = held.map(|held| held.map.clone()).or_else(|| {
            let mut state = self.state.lock();
            self.make_map(&mut state);
            if let State::Some { map, .. } = &*state { Some(map.clone()) } else { None }
        })?;
        map.make_tags(self.size)?;
        Some(Shadow::new(map, bytes, None))
    }

    /// Takes note that a launch may have made some of the shadow's bytes unwritten, by these stores.
    pub fn adopt<'a>(&self, shadow: &Shadow, stores: impl Iterator<Item = &'a Arc<UnwrittenStore>>) {
        let mut state = self.state.lock();
        shadow.map.hold(stores);
        match &mut *state {
            // Another launch has seen it all written meanwhile.
            State::None => *state = State::Some { map: shadow.map.clone(), first: shadow.bytes.start },
            State::Some { first, .. } => *first = shadow.bytes.start.min(*first),
            State::AllBut(_) | State::Untracked => {}
        }
        self.advance(&mut state);
    }

    /// Makes an error of each store of an unwritten value that the host now gets some of.
    pub fn show_to_host(&self, rect: Rect) {
        let State::Some { map, .. } = self.state.lock().clone() else { return };
        let mut awaiting: Vec<_> = map.stores.lock().iter().filter(|store| store.awaits_use()).cloned().collect();
        let Some(tags) = map.tags().filter(|_| !awaiting.is_empty()) else { return };
        for run in rect.rows().flat_map(|row| unwritten_runs(&map, row)) {
            let found = |store: &mut Arc<UnwrittenStore>| {
                let (start, end) = (tags.address() + run.start, tags.address() + run.end);
                // SAFETY: the bytes lie within the tags, which are held.
                unsafe { bytes::find(start..end, store.tag()) < end }
            };
            for store in awaiting.extract_if(.., found) {
                store.report_use(Use::by_host());
            }
            if awaiting.is_empty() {
                break;
            }
        }
    }

    /// Takes note of what launches have written.
    pub fn settle(&self) {
        self.advance(&mut self.state.lock());
    }

    fn change(&self, state: &mut State, rect: Rect, change: impl FnOnce(&Map)) {
        self.make_map(state);
        if let State::Some { map, first } = state {
            let part = in_map(rect, &map.bits);
            change(map);
            // Only what has changed of the prefix is searched again.
            let again = part.span().start..part.span().end.min(map.address() + *first);
            // SAFETY: it is empty or lies within the map.
            let found = unsafe { skip_zeros(again.clone()) };
            if found < again.end {
                *first = found - map.address();
            }
            self.advance(state);
        }
    }

    fn advance(&self, state: &mut State) {
        let State::Some { map, first } = state else { return };
        // SAFETY: the map has this size.
        *first = unsafe { skip_zeros(map.address() + *first..map.address() + self.size) } - map.address();
        if *first == self.size {
            *state = State::None;
        }
    }

    fn make_map(&self, state: &mut State) {
        let mut written = match state {
            State::AllBut(runs) => std::mem::take(runs),
            State::None => Vec::from_iter(Some(0..self.size)),
            State::Some { .. } | State::Untracked => return,
        };
        let Some(map) = Storage::zeroed(self.size) else {
            journal::not_checked(format!(
                "unwritten bytes in a buffer of {}: there is no room to follow them",
                self.size
            ));
            *state = State::Untracked;
            return;
        };
        written.sort_unstable_by_key(|run| run.start);
        let first = written.first().filter(|run| run.start == 0).map_or(0, |run| run.end);
        written.push(self.size..self.size);
        let mut start = 0;
        for run in written {
            let gap = std::ptr::with_exposed_provenance_mut::<u8>(map.address() + start);
            // SAFETY: the gap lies within the map, and nothing else knows of that yet.
            unsafe { gap.write_bytes(UNWRITTEN, run.start - start) };
            start = run.end;
        }
        *state =
            State::Some { map: Arc::new(Map { bits: map, tags: OnceLock::new(), stores: Mutex::default() }), first };
    }
}

fn in_map(rect: Rect, map: &Storage) -> Rect {
    rect.shifted(map.address()).expect("the bytes lie within the map")
}

/// The stretches of these offsets in which each byte has an unwritten bit.
fn unwritten_runs(map: &Map, offsets: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (origin, end) = (map.address(), map.address() + offsets.end);
    let mut next = origin + offsets.start;
    std::iter::from_fn(move || {
        // SAFETY: the addresses lie within the map, which is borrowed.
        let start = unsafe { skip_zeros(next..end) };
        // SAFETY: likewise.
        next = unsafe { bytes::find(start..end, 0) };
        (start < next).then(|| start - origin..next - origin)
    })
}

impl Shadow {
    fn new(map: Arc<Map>, bytes: Range<usize>, written_prefix: Option<usize>) -> Shadow {
        let (bits, tags) = (map.address() + bytes.start, map.tags().map(|tags| tags.address() + bytes.start));
        Shadow { addresses: clarify_launch::Shadow { bits, tags }, map, bytes, written_prefix }
    }

    /// The bytes that are unwritten now, counted from its start.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let start = self.bytes.start;
        unwritten_runs(&self.map, self.bytes.clone()).map(move |run| run.start - start..run.end - start)
    }
}
