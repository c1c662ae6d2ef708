//! Which launches are replayed: the first of each kernel and shape, and then ever fewer.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::time::Instant;

use clarify_launch::Range;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::objects::{Kernel, SetArgument, Value};
use crate::order::job::span;

pub const NO_ROOM: &str =
    "was launched only while the copies of others filled the budget; `--replay-all` waits for room";

/// After so many launches of a shape, the gap between its replays doubles each time.
const IN_A_ROW: u64 = 16;
/// What may be copied for launches other than a kernel's first: at once, and in each second. Any copy counts as at least
/// the least.
const CREDIT: u64 = 256 << 20;
const CREDIT_A_SECOND: f64 = (32 << 20) as f64;
const LEAST_COST: u64 = 1 << 20;
const MOST_SHAPES: usize = 1 << 16;

#[derive(Default)]
pub struct Schedule {
    /// How often each has been launched, and at which launch it is next due.
    shapes: FxHashMap<u64, (u64, u64)>,
    replayed: FxHashSet<u64>,
    /// The kernels whose turn has come only when there was no room.
    left_out: BTreeSet<(u64, String)>,
    began: Option<Instant>,
    spent: u64,
}

pub struct Turn {
    kernel: (u64, String),
    shape: u64,
    /// No launch of the kernel has been replayed.
    pub is_first: bool,
    pub seed: u64,
}

impl Schedule {
    /// Counts a launch, and says whether it is due. `program` is a digest, so building a source anew changes nothing.
    pub fn turn(&mut self, program: u64, kernel: &Kernel, range: Range, is_always_due: bool) -> Option<Turn> {
        let size = |argument: &Option<SetArgument>| match argument.as_ref().map(|it| &it.value) {
            Some(&Value::Local(size)) => size,
            other => other.and_then(Value::object).map_or(0, |object| span(object).len()),
        };
        let sizes: SmallVec<[_; 16]> = kernel.lock_arguments().iter().map(size).collect();
        let key = FxBuildHasher.hash_one((program, &kernel.name));
        let shape = FxBuildHasher.hash_one((key, range, sizes));
        if self.shapes.len() == MOST_SHAPES {
            self.shapes.clear();
        }
        let (is_first, has_credit) = (!self.replayed.contains(&key), self.has_credit(LEAST_COST));
        let (launches, due) = self.shapes.entry(shape).or_default();
        *launches += 1;
        (is_always_due || *launches >= *due && (is_first || has_credit)).then_some(())?;
        *due = if *launches < IN_A_ROW { *launches + 1 } else { 2 * *launches };
        self.replayed.extend(is_always_due.then_some(key));
        Some(Turn { kernel: (key, kernel.name.clone()), shape, is_first, seed: *launches })
    }

    /// Says whether a launch that is due may be copied. If a kernel's first may not, its next is due.
    pub fn admit(&mut self, turn: &Turn, bytes: u64, has_room: bool) -> bool {
        let cost = bytes.max(LEAST_COST);
        let is_admitted = has_room && (turn.is_first || self.has_credit(cost));
        match (is_admitted, turn.is_first) {
            (true, true) => _ = (self.replayed.insert(turn.kernel.0), self.left_out.remove(&turn.kernel)),
            (true, false) => self.spent += cost,
            (false, true) => {
                self.shapes.remove(&turn.shape);
                self.left_out.insert(turn.kernel.clone());
            }
            (false, false) => {}
        }
        is_admitted
    }

    fn has_credit(&mut self, cost: u64) -> bool {
        let earned = self.began.get_or_insert_with(Instant::now).elapsed().as_secs_f64() * CREDIT_A_SECOND;
        self.spent + cost <= CREDIT + earned as u64
    }

    pub fn left_out(&self) -> impl Iterator<Item = &str> {
        self.left_out.iter().map(|(_, name)| name.as_str())
    }
}
