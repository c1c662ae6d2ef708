//! `host-pointer-misuse`: the program treats memory that it lent with `CL_MEM_USE_HOST_PTR` as its own.
//!
//! The host's stores show only in the contents. So a digest is taken whenever nothing may rightly change them (no
//! write map, and every command that could write is known to be complete), and compared when a command next reads the
//! buffer. A digest costs a pass over the memory, so once an allowance is spent they are taken ever more seldom.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once};

use clarify_api::conditions::Rect;
use clarify_api::footprint::Usage;
use clarify_report::journal;
use smallvec::SmallVec;

use super::clock::{Clock, Known};
use super::contents::Contents;
use super::job::{Access, Effect, Record};
use crate::objects::{self, Object, ObjectId};

/// The bytes that the process may still hash without thinning out: a fraction of a second's worth.
static ALLOWANCE: AtomicUsize = AtomicUsize::new(1 << 28);
/// What a digest costs besides its bytes.
const OVERHEAD: usize = 1 << 12;

#[derive(Default)]
pub struct HostPointers(BTreeMap<ObjectId, HostPointer>);

/// A buffer over the host's memory, to which the program has a reference.
struct HostPointer {
    buffer: Arc<Object>,
    bytes: Rect,
    first_user: Option<Arc<Record>>,
    /// Another buffer lies over some of it, through which it can change unseen.
    shared: bool,
    digest: Option<u64>,
    /// A digest was called for, and was not taken.
    skipped: bool,
    digests: Backoff,
    comparisons: Backoff,
    /// How many commands that may change it are on their way to the driver.
    entering: u32,
    /// Those that the driver has, until all are known to be complete.
    writers: Clock,
    /// The address of each open map, and what it is for.
    maps: Vec<(usize, Usage)>,
}

#[derive(Default)]
struct Backoff(u64);

impl Backoff {
    fn is_due(&mut self, bytes: &Rect) -> bool {
        let pay = |left: usize| left.checked_sub(bytes.span().len() + OVERHEAD);
        self.0 += 1;
        self.0 <= 16
            || self.0.is_power_of_two()
            || ALLOWANCE.fetch_update(Ordering::Relaxed, Ordering::Relaxed, pay).is_ok()
    }
}

pub enum Misuse {
    Changed(Vec<Arc<Object>>),
    /// The second buffer lies over the same memory, and the command has used it.
    Aliased(Arc<Object>, Arc<Object>, Arc<Record>),
}

/// What was found before a command went to the driver.
#[derive(Default)]
pub struct Entry {
    may_change: SmallVec<[ObjectId; 2]>,
    stale: Vec<Arc<Object>>,
}

impl HostPointer {
    fn settle(&mut self) {
        let is_mapped = self.maps.iter().any(|&(_, usage)| usage != Usage::Read);
        if self.entering == 0 && !is_mapped && !self.shared {
            self.skipped = !self.digests.is_due(&self.bytes);
            self.digest = if self.skipped { None } else { Contents::of(&self.bytes).digest() };
        }
    }

    fn has_changed(&mut self) -> bool {
        static TOLD: Once = Once::new();
        if self.skipped || self.digest.is_some() && !self.comparisons.is_due(&self.bytes) {
            let reason =
                "host-pointer-misuse: after many uses, CL_MEM_USE_HOST_PTR buffers were compared only now and then";
            TOLD.call_once(|| journal::not_checked(reason));
            return false;
        }
        self.digest.take_if(|digest| Contents::of(&self.bytes).digest().is_some_and(|now| now != *digest)).is_some()
    }
}

impl HostPointers {
    pub fn add(&mut self, buffer: Arc<Object>) {
        // Shared virtual memory has rules of its own.
        let memory = buffer.memory().filter(|memory| memory.host != 0 && objects::svm_at(memory.host).is_none());
        let Some(bytes) = memory.and_then(|memory| Rect::linear(memory.host, memory.size).ok()) else { return };
        let mut shared = false;
        for other in self.0.values_mut().filter(|other| other.bytes.overlaps(&bytes)) {
            (shared, other.shared, other.digest) = (true, true, None);
        }
        let (first_user, digest, skipped, digests, comparisons, entering, writers, maps) = Default::default();
        let host_pointer = HostPointer {
            buffer,
            bytes,
            first_user,
            shared,
            digest,
            skipped,
            digests,
            comparisons,
            entering,
            writers,
            maps,
        };
        self.0.entry(host_pointer.buffer.id).or_insert(host_pointer).settle();
    }

    pub fn remove(&mut self, buffer: &Object) {
        self.0.remove(&buffer.id);
    }

    /// Before the driver has the command, which may then change the memory at any time.
    pub fn enter(&mut self, effect: &Effect, is_launch: bool) -> Entry {
        let mut entry = Entry::default();
        if self.0.is_empty() {
            return entry;
        }
        for target in effect.accesses().iter().filter(|access| access.object.is_none() && access.usage != Usage::Read) {
            let hit = self.0.values_mut().filter(|host_pointer| host_pointer.bytes.overlaps(&target.bytes));
            hit.for_each(|host_pointer| entry.disturb(host_pointer));
        }
        let (mut reads, mut changes) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        match effect {
            Effect::Use(accesses) => {
                reads
                    .extend(accesses.iter().filter(|access| is_launch || access.usage == Usage::Read).filter_map(root));
                // On any command but a launch that only reads, a driver may bring the host's copy up to date.
                changes.extend(accesses.iter().filter(|it| !is_launch || it.usage != Usage::Read).filter_map(root));
            }
            Effect::Map(access, _) => changes.extend(root(access)),
            Effect::Unmap(object, _) => changes.push(object.root().0.id),
            Effect::Free(_) => {}
        }
        for id in reads {
            if let Some(host_pointer) = self.0.get_mut(&id)
                && host_pointer.has_changed()
            {
                entry.stale.push(Arc::clone(&host_pointer.buffer));
            }
        }
        changes
            .into_iter()
            .for_each(|id| self.0.get_mut(&id).into_iter().for_each(|host_pointer| entry.disturb(host_pointer)));
        entry
    }

    /// The driver has answered. `record` is absent if it refused the command.
    pub fn entered(&mut self, entry: Entry, effect: &Effect, record: Option<&Arc<Record>>) -> Option<Misuse> {
        for id in &entry.may_change {
            if let Some(host_pointer) = self.0.get_mut(id) {
                host_pointer.entering -= 1;
                record.inspect(|record| host_pointer.writers.add(record.stamp));
            }
        }
        let record = record.filter(|_| !self.0.is_empty())?;
        match effect {
            Effect::Map(access, address) => self.0.get_mut(&root(access)?)?.maps.push((*address, access.usage)),
            Effect::Unmap(object, address) => {
                let maps = &mut self.0.get_mut(&object.root().0.id)?.maps;
                maps.remove(maps.iter().position(|(mapped, _)| mapped == address)?);
            }
            _ => {}
        }
        let aliased = effect.accesses().iter().filter_map(|access| self.note_use(root(access)?, record)).last();
        aliased.or((!entry.stale.is_empty()).then_some(Misuse::Changed(entry.stale)))
    }

    pub fn retire(&mut self, known: &Known) {
        let is_over = |writers: &Clock| !writers.stamps().is_empty() && known.waited.covers_all(writers);
        for host_pointer in self.0.values_mut().filter(|host_pointer| is_over(&host_pointer.writers)) {
            host_pointer.writers = Clock::default();
            host_pointer.settle();
        }
    }

    fn note_use(&mut self, id: ObjectId, record: &Arc<Record>) -> Option<Misuse> {
        let host_pointer = self.0.get_mut(&id).filter(|host_pointer| host_pointer.first_user.is_none())?;
        host_pointer.first_user = Some(Arc::clone(record));
        let (buffer, bytes) = (host_pointer.shared.then(|| Arc::clone(&host_pointer.buffer))?, host_pointer.bytes);
        let mut others = self.0.values().filter(|other| other.buffer.id != id && other.bytes.overlaps(&bytes));
        let (other, user) = others.find_map(|other| Some((Arc::clone(&other.buffer), other.first_user.clone()?)))?;
        Some(Misuse::Aliased(buffer, other, user))
    }
}

impl Entry {
    fn disturb(&mut self, host_pointer: &mut HostPointer) {
        (host_pointer.digest, host_pointer.skipped, host_pointer.entering) = (None, false, host_pointer.entering + 1);
        self.may_change.push(host_pointer.buffer.id);
    }
}

fn root(access: &Access) -> Option<ObjectId> {
    Some(access.object.as_ref()?.root().0.id)
}
