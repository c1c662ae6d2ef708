//! The work-items that may be at one place in the code, and what they bring.

use std::collections::BTreeSet;
use std::rc::Rc;

use clarify_ir::Block;
use rustc_hash::FxHashMap;

use super::known::Known;

/// For each work-item, whether it may be there.
pub type Mask = Rc<[bool]>;

/// A work-item that has written a byte if it is on the path, or one of these two.
pub type Writer = u16;
pub const NOBODY: Writer = u16::MAX;
/// The byte is written, as every work-item on the path can see.
pub const SETTLED: Writer = u16::MAX - 1;

#[derive(Clone, PartialEq)]
pub struct Path {
    pub mask: Mask,
    /// For the parameters of the block that it leads to.
    pub args: Vec<Known>,
    /// For each branch that has parted the work-items: the block where they all meet again, if there is one.
    pub parted: BTreeSet<Option<Block>>,
    /// For each byte of the objects that are not yet known to be read too early.
    pub writers: FxHashMap<u32, Rc<[Writer]>>,
    /// The visits to local memory since the last barrier that fenced it.
    pub visits: Rc<BTreeSet<u32>>,
}

impl Path {
    /// Gives about how many steps that took.
    pub fn join(&mut self, other: Path) -> usize {
        let (ours, theirs) = (self.mask.clone(), other.mask);
        self.parted.extend(other.parted);
        for (a, b) in self.args.iter_mut().zip(other.args) {
            let for_item = |item: usize| match (ours[item], theirs[item]) {
                (true, false) => a.of(item),
                (false, true) => b.of(item),
                _ => a.of(item).union(b.of(item)),
            };
            *a = match (&*a, &b) {
                (Known::Uniform(a), Known::Uniform(b)) if self.parted.is_empty() || a == b => {
                    Known::within(a.union(*b), self.parted.is_empty())
                }
                _ => Known::of_each(ours.len(), for_item),
            };
        }
        let mut steps = ours.len() * (1 + self.args.len()) + other.visits.len();
        self.writers.retain(|object, _| other.writers.contains_key(object));
        for (object, a) in self.writers.iter_mut().filter(|(object, it)| !Rc::ptr_eq(it, &other.writers[object])) {
            let join = |(&a, &b): (&Writer, &Writer)| {
                let vouches = |writer: Writer, said: Writer, mask: &Mask| {
                    said == writer || said == SETTLED || !mask[usize::from(writer)]
                };
                let holds =
                    |&writer: &Writer| writer < SETTLED && vouches(writer, a, &ours) && vouches(writer, b, &theirs);
                if a == b { a } else { [a, b].into_iter().find(holds).unwrap_or(NOBODY) }
            };
            *a = a.iter().zip(other.writers[object].iter()).map(join).collect();
            steps += a.len() / 8;
        }
        if !other.visits.is_subset(&self.visits) {
            Rc::make_mut(&mut self.visits).extend(other.visits.iter());
        }
        self.mask = ours.iter().zip(theirs.iter()).map(|(a, b)| a | b).collect();
        steps
    }

    /// After a barrier that the whole group has come to.
    pub fn settle(&mut self, is_local: impl Fn(u32) -> bool) -> usize {
        let mut steps = 0;
        for (_, writers) in self.writers.iter_mut().filter(|(object, _)| is_local(**object)) {
            if writers.iter().fold(false, |any, &writer| any | (writer < SETTLED)) {
                Rc::make_mut(writers).iter_mut().for_each(|writer| *writer = SETTLED.max(*writer));
            }
            steps += writers.len() / 64;
        }
        steps
    }
}
