//! Which bytes of a buffer have never been written.
//!
//! Most buffers are wholly written or wholly unwritten, which takes no memory. The others have a *map*: a byte for each
//! of theirs, which is zero once that is written. A launch clears the map as it writes, without the lock. A cursor
//! follows the written prefix, so the moment at which the map can go is found at the cost of one pass in all. Launches
//! that are still running then keep it alive, and have nothing more to tell it.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use clarify_api::conditions::Rect;
use clarify_report::journal;
use parking_lot::Mutex;

use super::bytes;
use super::storage::Storage;

const UNWRITTEN: u8 = 0xff;

/// All offsets that it is given lie within its size.
pub struct Unwritten {
    size: usize,
    state: Mutex<State>,
}

#[derive(Clone)]
enum State {
    All,
    /// No byte before `first` is unwritten.
    Some {
        map: Arc<Storage>,
        first: usize,
    },
    None,
    /// It can be written in ways that we do not see, so it counts as written for good.
    Untracked,
}

/// The part of a map that a launch works on.
pub struct Shadow {
    map: Arc<Storage>,
    bytes: Range<usize>,
    /// How many bytes at its start were known to be written when it was taken, or `None` if none anywhere was.
    pub written_prefix: Option<usize>,
}

impl Unwritten {
    pub fn new(size: usize, tracked: bool) -> Self {
        Self { size, state: Mutex::new(if tracked { State::All } else { State::Untracked }) }
    }

    /// Says whether there was anything to clear.
    pub fn clear(&self) -> bool {
        let mut state = self.state.lock();
        let any = matches!(*state, State::All | State::Some { .. });
        if any {
            *state = State::None;
        }
        any
    }

    pub fn mark(&self, rect: Rect, written: bool) {
        let mut state = self.state.lock();
        match (&*state, written) {
            (State::Untracked, _) | (State::None, true) | (State::All, false) => {}
            _ if rect.unbroken() == Some(0..self.size) => *state = if written { State::None } else { State::All },
            // SAFETY: `change` gives addresses within the map.
            _ => self
                .change(&mut state, rect, |part| unsafe { bytes::fill(&part, &[if written { 0 } else { UNWRITTEN }]) }),
        }
    }

    /// The rectangles have the same extent.
    pub fn copy(&self, rect: Rect, source: &Self, source_rect: Rect) {
        let theirs = source.state.lock().clone();
        match theirs {
            State::Some { map, first } if first < source_rect.span().end => {
                let from = in_map(source_rect, &map);
                // SAFETY: both lie within their maps, which are held.
                self.change(&mut self.state.lock(), rect, |part| unsafe { bytes::copy(&part, &from) });
            }
            theirs => self.mark(rect, !matches!(theirs, State::All)),
        }
    }

    /// `None` if the bytes are known to be written. Call [`Self::settle`] after the launch.
    pub fn shadow(&self, bytes: Range<usize>) -> Option<Shadow> {
        let mut state = self.state.lock();
        let written_prefix = match *state {
            State::All => None,
            State::Some { first, .. } if first < bytes.end => Some(first.saturating_sub(bytes.start)),
            _ => return None,
        };
        self.make_map(&mut state);
        let State::Some { map, .. } = &*state else { return None };
        Some(Shadow { map: map.clone(), bytes, written_prefix })
    }

    /// Takes note of what launches have written.
    pub fn settle(&self) {
        self.advance(&mut self.state.lock());
    }

    fn change(&self, state: &mut State, rect: Rect, change: impl FnOnce(Rect)) {
        self.make_map(state);
        if let State::Some { map, first } = state {
            let part = in_map(rect, map);
            change(part);
            // Only what has changed of the prefix is searched again.
            let again = part.span().start..part.span().end.min(map.address() + *first);
            // SAFETY: it is empty or lies within the map.
            let found = unsafe { bytes::skip_zeros(again.clone()) };
            if found < again.end {
                *first = found - map.address();
            }
            self.advance(state);
        }
    }

    fn advance(&self, state: &mut State) {
        let State::Some { map, first } = state else { return };
        // SAFETY: the map has this size.
        *first = unsafe { bytes::skip_zeros(map.address() + *first..map.address() + self.size) } - map.address();
        if *first == self.size {
            *state = State::None;
        }
    }

    fn make_map(&self, state: &mut State) {
        let first = match state {
            State::All => 0,
            State::None => self.size,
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
        // SAFETY: the map has this size, and nothing else knows of it yet.
        unsafe {
            std::ptr::write_bytes(
                std::ptr::with_exposed_provenance_mut::<u8>(map.address()),
                UNWRITTEN,
                self.size - first,
            )
        };
        *state = State::Some { map: Arc::new(map), first };
    }
}

fn in_map(rect: Rect, map: &Storage) -> Rect {
    rect.shifted(map.address()).expect("the bytes lie within the map")
}

impl Shadow {
    pub fn address(&self) -> usize {
        self.map.address() + self.bytes.start
    }

    /// The bytes that are unwritten now, counted from its start.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let (origin, end) = (self.address(), self.address() + self.bytes.len());
        let mut next = origin;
        std::iter::from_fn(move || {
            // SAFETY: the addresses lie within the map, which is held.
            let start = unsafe { bytes::skip_zeros(next..end) };
            // SAFETY: likewise.
            next = unsafe { bytes::find_zero(start..end) };
            (start < next).then(|| start - origin..next - origin)
        })
    }
}
