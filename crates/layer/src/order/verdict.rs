//! Picks the one conflict of a command that is worth a report.
//!
//! It is the gravest, and of those the one with the latest command, since an edge from that cures the most. From then on
//! the edge is taken as added, so that the consequences of one fault stay silent.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use clarify_api::footprint::Usage;
use clarify_report::{Severity, journal};

use super::clock::Stamp;
use super::job::{Access, Job, Record};
use super::shadow::Mark;
use crate::objects::Kind;

const MOST_MENDS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The same bytes, and no edge.
    Unordered,
    /// No edge, and two objects that share bytes.
    Aliased,
    /// No edge, and atomics on one object.
    Atomics,
    /// The later command uses bytes that the earlier one has mapped.
    Mapped,
    MappedElsewhere,
    /// The later command maps bytes that the earlier one may still be using.
    Mapping,
    MappingElsewhere,
}

impl Cause {
    fn is_about_same_bytes(self) -> bool {
        matches!(self, Self::Unordered | Self::Mapped | Self::Mapping)
    }
}

pub struct Conflict {
    pub cause: Cause,
    pub earlier: Mark,
    /// The end of the earlier command's mapping, if one has been enqueued.
    pub unmap: Option<Arc<Record>>,
    pub access: Access,
    /// From the first byte in question to the last.
    pub bytes: Range<usize>,
    pub severity: Severity,
    /// The host had seen by a query that the command to wait for was complete.
    pub polled: bool,
}

impl Conflict {
    fn rank(&self) -> (Severity, bool, u64) {
        (self.severity, self.cause.is_about_same_bytes(), self.earlier.record.stamp.number)
    }

    fn is_more_of(&self, other: &Self) -> bool {
        let store = |conflict: &Self| conflict.access.object.as_ref().map(|object| object.root().0.id);
        self.rank() == other.rank() && self.cause == other.cause && store(self) == store(other)
    }
}

/// An edge that a report has asked for.
pub struct Mend {
    from: Stamp,
    to: Stamp,
    severity: Severity,
}

pub struct Verdict<'a> {
    job: &'a Job,
    mends: &'a mut VecDeque<Mend>,
    worst: Option<(Conflict, Stamp)>,
}

impl<'a> Verdict<'a> {
    pub fn new(job: &'a Job, mends: &'a mut VecDeque<Mend>) -> Self {
        Self { job, mends, worst: None }
    }

    pub fn consider(&mut self, cause: Cause, earlier: &Mark, access: &Access, bytes: Range<usize>) {
        if !self.job.past.covers(earlier.record.stamp) && !self.are_coherent(cause, earlier, access) {
            self.weigh(cause, earlier, None, access, bytes);
        } else if cause == Cause::Unordered
            && (earlier.usage, access.usage) != (Usage::Read, Usage::Read)
            && self.job.past.rests_on_callback(earlier.record.stamp)
        {
            let (earlier, later) = (&earlier.record, &self.job.record);
            journal::not_checked(format!(
                "whether {later} at {} follows {earlier} at {}: it does only if the program waits for a callback",
                later.site, earlier.site
            ));
        }
    }

    /// For a mapping whose end does not precede the command.
    pub fn consider_mapping(
        &mut self,
        cause: Cause,
        map: &Mark,
        unmap: Option<&Arc<Record>>,
        access: &Access,
        bytes: Range<usize>,
    ) {
        self.weigh(cause, map, unmap, access, bytes);
    }

    pub fn finish(self) -> Option<Conflict> {
        let (conflict, from) = self.worst?;
        self.mends.truncate(MOST_MENDS);
        self.mends.push_front(Mend { from, to: self.job.record.stamp, severity: conflict.severity });
        Some(conflict)
    }

    /// Atomics on SVM and on a program's variables are sound within one device.
    fn are_coherent(&self, cause: Cause, earlier: &Mark, access: &Access) -> bool {
        let device = |record: &Record| record.queue.queue().map(|queue| queue.device());
        let store = access.object.as_ref().map(|object| object.root().0.kind());
        cause == Cause::Atomics
            && matches!(store, Some(Kind::Svm | Kind::Variable))
            && device(&earlier.record) == device(&self.job.record)
    }

    fn weigh(
        &mut self,
        cause: Cause,
        earlier: &Mark,
        unmap: Option<&Arc<Record>>,
        access: &Access,
        bytes: Range<usize>,
    ) {
        if (earlier.usage, access.usage) == (Usage::Read, Usage::Read) {
            return;
        }
        let awaited = unmap.unwrap_or(&earlier.record).stamp;
        let is_open = matches!(cause, Cause::Mapped | Cause::MappedElsewhere) && unmap.is_none();
        let polled = !is_open && self.job.past.known.polled.covers(awaited);
        let is_proven = cause.is_about_same_bytes() && earlier.exact && access.exact && !polled;
        let severity = if is_proven { Severity::Error } else { Severity::Warning };
        let cures = |mend: &Mend| {
            let reaches = if is_open { mend.from == awaited } else { mend.from.covers(awaited) };
            reaches && mend.severity >= severity && self.job.past.covers(mend.to)
        };
        if self.mends.iter().any(cures) {
            return;
        }
        let (earlier, unmap, access) = (earlier.clone(), unmap.cloned(), access.clone());
        let new = Conflict { cause, earlier, unmap, access, bytes, severity, polled };
        match &mut self.worst {
            Some((worst, _)) if new.is_more_of(worst) => {
                worst.bytes = worst.bytes.start.min(new.bytes.start)..worst.bytes.end.max(new.bytes.end);
            }
            Some((worst, _)) if worst.rank() >= new.rank() => {}
            _ => self.worst = Some((new, awaited)),
        }
    }
}
