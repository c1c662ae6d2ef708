//! What has been done to one data store, and the conflicts of a new command with that.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use clarify_api::conditions::Rect;
use clarify_api::footprint::Usage;
use clarify_report::journal;
use parking_lot::{Mutex, MutexGuard};

use super::clock::{Clock, Stamp};
use super::job::{Access, Job, Record, span};
use super::shadow::{Mark, Shadow};
use super::verdict::{Cause, Verdict};
use crate::objects::{Object, ObjectId};

/// How many mappings and uses of whole objects a store remembers. To forget one can only hide a fault.
const MOST_REMEMBERED: usize = 128;

/// A buffer, sub-buffer or image, as a part of its store.
#[derive(Clone)]
struct View {
    id: ObjectId,
    bytes: Range<usize>,
}

impl View {
    fn of(object: &Arc<Object>) -> Self {
        Self { id: object.id, bytes: span(object) }
    }

    fn overlaps(&self, other: &Self) -> bool {
        !common(&self.bytes, &other.bytes).is_empty()
    }
}

struct Mapping {
    view: View,
    address: usize,
    bytes: Rect,
    mark: Mark,
    unmap: Option<Arc<Record>>,
}

impl Mapping {
    fn has_ended(&self, covers: impl Fn(Stamp) -> bool) -> bool {
        self.unmap.as_ref().is_some_and(|unmap| covers(unmap.stamp))
    }
}

#[derive(Default)]
pub struct History {
    shadow: Shadow,
    /// For the rules that go by objects and not by bytes.
    views: VecDeque<(View, Mark)>,
    mappings: VecDeque<Mapping>,
    /// The commands of those that have been forgotten.
    forgotten: Clock,
    /// Of an SVM allocation, the last command in each lane that was enqueued with it.
    pub users: Vec<Arc<Record>>,
    /// In each lane, the last launch that may use it in this way and whose footprint was asked for.
    observed: Vec<(Stamp, Usage)>,
}

impl History {
    /// That of the store in which `object` lies.
    pub fn of(object: &Arc<Object>) -> MutexGuard<'_, Self> {
        object.root().0.state::<Mutex<Self>>().lock()
    }

    pub fn is_mapped(&self) -> bool {
        self.mappings.iter().any(|mapping| mapping.unmap.is_none())
    }

    pub fn add_user(&mut self, record: &Arc<Record>) {
        self.users.retain(|user| user.stamp.lane != record.stamp.lane);
        self.users.push(Arc::clone(record));
    }

    /// Whether the verdict on `access` may rest on the footprint of a launch that does not precede it.
    pub fn casts_doubt(&mut self, access: &Access, job: &Job) -> bool {
        let own = job.record.stamp;
        let may_clash = |&(stamp, usage): &(Stamp, Usage)| {
            (usage, access.usage) != (Usage::Read, Usage::Read) && !job.past.covers(stamp)
        };
        self.observed.retain(|&(stamp, _)| !job.past.known.waited.covers(stamp));
        let is_doubtful = self.observed.iter().any(may_clash);
        if job.footprint.is_some() {
            self.observed.retain(|&(stamp, usage)| (stamp.lane, usage) != (own.lane, access.usage));
            self.observed.push((own, access.usage));
        }
        is_doubtful
    }

    /// The accesses differ only in their bytes. `as_host` marks the host's side of a transfer, which may well be a mapped
    /// pointer.
    pub fn access(&mut self, alike: &[Access], as_host: bool, job: &Job, verdict: &mut Verdict<'_>) {
        let (access, mark) = (&alike[0], mark_of(&alike[0], job));
        if !self.shadow.precedes(&job.past) {
            for access in alike {
                access.bytes.runs().for_each(|bytes| self.check_bytes(bytes, access, Cause::Unordered, verdict));
            }
        }
        self.shadow.add(alike.iter().flat_map(|access| access.bytes.runs()), &mark, &job.past);
        let Some(view) = access.object.as_ref().map(View::of) else { return };
        self.mind_forgotten(job);
        if !as_host {
            alike.iter().for_each(|it| self.check_mappings(&view, it, Some(Cause::MappedElsewhere), job, verdict));
        }
        // No driver keeps a copy of SVM for each object over it.
        let is_svm = access.object.as_ref().is_some_and(|object| object.root().0.svm().is_some());
        for (other, older) in self.views.iter().filter(|(other, _)| other.overlaps(&view)) {
            if other.id != view.id && !is_svm {
                verdict.consider(Cause::Aliased, older, access, common(&other.bytes, &view.bytes));
            } else if (older.usage, access.usage) == (Usage::Updated, Usage::Updated) {
                verdict.consider(Cause::Atomics, older, access, view.bytes.clone());
            }
        }
        self.views.retain(|(other, older)| other.id != view.id || !mark.replaces(older, &job.past));
        if let Some((_, oldest)) = remember(&mut self.views, (view, mark)) {
            self.forgotten.add(oldest.record.stamp);
        }
    }

    pub fn map(&mut self, access: &Access, address: usize, job: &Job, verdict: &mut Verdict<'_>) {
        let Some(view) = access.object.as_ref().map(View::of) else { return };
        self.mind_forgotten(job);
        access.bytes.runs().for_each(|bytes| self.check_bytes(bytes, access, Cause::Mapping, verdict));
        for (_, older) in self.views.iter().filter(|(other, _)| other.overlaps(&view)) {
            verdict.consider(Cause::MappingElsewhere, older, access, access.bytes.span());
        }
        // Parts of one object may be mapped side by side.
        self.check_mappings(&view, access, None, job, verdict);
        let mark = mark_of(access, job);
        match remember(&mut self.mappings, Mapping { view, address, bytes: access.bytes, mark, unmap: None }) {
            Some(Mapping { unmap: Some(unmap), .. }) => self.forgotten.add(unmap.stamp),
            Some(_) => {
                journal::not_checked(format!("mapped-access: more than {MOST_REMEMBERED} open mappings of one buffer"))
            }
            None => {}
        }
    }

    /// What precedes a command cannot be in conflict with it, so forgetting that loses nothing.
    fn mind_forgotten(&mut self, job: &Job) {
        if !self.forgotten.stamps().iter().all(|&stamp| job.past.covers(stamp)) {
            journal::not_checked(format!(
                "the order of more than {MOST_REMEMBERED} sub-buffers or mappings of one buffer"
            ));
            self.forgotten = Clock::default();
        }
    }

    /// Of several mappings with one address the widest goes first, which leaves the least to report.
    pub fn unmap(&mut self, object: &Object, address: usize, record: &Arc<Record>) {
        let open = self.mappings.iter_mut().filter(|mapping| mapping.unmap.is_none());
        let meant = open.filter(|mapping| (mapping.view.id, mapping.address) == (object.id, address));
        let width = |mapping: &&mut Mapping| (mapping.mark.usage == Usage::Written, mapping.bytes.span().len());
        if let Some(mapping) = meant.max_by_key(width) {
            mapping.unmap = Some(Arc::clone(record));
        }
    }

    fn check_bytes(&mut self, bytes: Range<usize>, access: &Access, cause: Cause, verdict: &mut Verdict<'_>) {
        for (shared, older) in self.shadow.marks(bytes) {
            let both_atomic = (older.usage, access.usage) == (Usage::Updated, Usage::Updated);
            verdict.consider(if both_atomic { Cause::Atomics } else { cause }, older, access, shared);
        }
    }

    /// `elsewhere` is the cause to give if only other bytes of the object are mapped.
    fn check_mappings(
        &mut self,
        view: &View,
        access: &Access,
        elsewhere: Option<Cause>,
        job: &Job,
        verdict: &mut Verdict<'_>,
    ) {
        self.mappings.retain(|mapping| !mapping.has_ended(|unmap| job.past.known.waited.covers(unmap)));
        let open = self.mappings.iter().filter(|mapping| !mapping.has_ended(|unmap| job.past.covers(unmap)));
        for mapping in open.filter(|mapping| mapping.view.overlaps(view)) {
            let (cause, bytes) = match elsewhere {
                _ if mapping.bytes.overlaps(&access.bytes) => {
                    (Cause::Mapped, common(&mapping.bytes.span(), &access.bytes.span()))
                }
                Some(cause) => (cause, mapping.bytes.span()),
                None => continue,
            };
            verdict.consider_mapping(cause, &mapping.mark, mapping.unmap.as_ref(), access, bytes);
        }
    }
}

fn mark_of(access: &Access, job: &Job) -> Mark {
    Mark { record: Arc::clone(&job.record), usage: access.usage, exact: access.exact }
}

/// Gives the item that is forgotten in return.
fn remember<T>(list: &mut VecDeque<T>, item: T) -> Option<T> {
    list.push_back(item);
    if list.len() > MOST_REMEMBERED { list.pop_front() } else { None }
}

pub fn common(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}
