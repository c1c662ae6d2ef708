//! Reads the log that a twin leaves: a record for each of its sites.
//!
//! A record is a 32-bit count, a 32-bit rank that is not 0 once there is a fault, padding, and then the 64-bit detail and
//! linear id of the faulty work-item with the highest rank.

use clarify_guard::Object;
use clarify_guard::wording::{Touch, Wording, image_extents, outside_image, verb};
use clarify_ir::{Inst, ParamKind};
use clarify_report::Finding;
use itertools::Itertools;

use crate::launch::{Concern, NOT_READABLE, forbidding, indirect_target};
use crate::{Argument, Launch, Plan, Twin};

pub const RECORD_BYTES: usize = 32;
/// The detail of a pixel holds each coordinate in this many bits.
pub const COORDINATE_BITS: u32 = 21;

/// A check that can fail.
#[derive(Clone, Copy)]
pub struct Site {
    pub inst: Inst,
    pub concern: Concern,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Object(Object),
    /// By its index among the allocations that are no argument.
    Indirect(usize),
    Image(usize),
}

impl Plan {
    /// One for each rule and place in the source.
    pub fn findings(&self, twin: &Twin, launch: &Launch, log: &[u8]) -> Vec<Finding> {
        let words = |record: &[u8]| [0, 1, 2, 3].map(|at| u64::from_le_bytes(record.as_chunks().0[at]));
        let records = log.chunks_exact(RECORD_BYTES).map(words).zip(&twin.sites).filter(|(words, _)| words[0] != 0);
        let place = |found: &Finding| found.locations.first().map(|at| (at.file.clone(), at.line, at.column));
        // `a[i] += 1` is a read and a write, but one fault: they are counted apart, and the larger count is given.
        let mut merged: Vec<(Finding, [u64; 2])> = Vec::new();
        for ([counter, _, detail, item], site) in records.sorted_by_key(|(words, _)| words[3]) {
            let (inst, range) = (&self.function().insts[site.inst], &launch.range);
            let [across, down, _] = range.global;
            let id = [item % across, item / across % down, item / across / down];
            let id = std::array::from_fn(|d| id[d] + range.offset[d]);
            let found = self.wording(launch, site, detail).finding(&self.module, &self.kernel, range, inst.loc, id, 1);
            let index = merged
                .iter()
                .position(|(known, _)| known.rule == found.rule && place(known) == place(&found))
                .unwrap_or_else(|| {
                    merged.push((found, [0; 2]));
                    merged.len() - 1
                });
            merged[index].1[usize::from(!inst.op.reads_memory())] += u64::from(counter as u32);
        }
        merged
            .into_iter()
            .map(|(found, [reads, writes])| Finding { count: reads.max(writes).max(1), ..found })
            .collect()
    }

    fn wording(&self, launch: &Launch, site: &Site, detail: u64) -> Wording {
        let (target, memory) = match site.place {
            Place::Image(index) => return self.pixel_wording(launch, site.inst, index, detail),
            Place::Indirect(index) => (indirect_target(launch.indirect.get(index)), launch.indirect.get(index)),
            Place::Object(object @ Object::Argument(index)) => match &launch.arguments[index as usize] {
                Argument::Memory(memory) => (self.target(launch, object), Some(memory)),
                _ => (self.target(launch, object), None),
            },
            Place::Object(object) => (self.variable(object), None),
        };
        let op = self.function().insts[site.inst].op;
        let access = op.access().expect("it is an access");
        let touch = Touch { target, offset: detail as i64, bytes: access.size, verb: verb(op) };
        match site.concern {
            Concern::Outside => touch.outside(),
            Concern::Forbidden => {
                touch.forbidden(memory.is_some_and(|it| it.forbidden() & forbidding(op) & NOT_READABLE != 0))
            }
            Concern::Misaligned => {
                touch.misaligned(access.align, detail.wrapping_add(memory.map_or(0, |it| it.host_address)))
            }
        }
    }

    fn pixel_wording(&self, launch: &Launch, call: Inst, index: usize, detail: u64) -> Wording {
        let extents = match (self.kernel.params[index].kind, &launch.arguments[index]) {
            (ParamKind::Image(kind, _), &Argument::Image(sizes)) => image_extents(kind, sizes),
            _ => Vec::new(),
        };
        let at =
            [1, 2, 3].map(|axis| ((detail << (64 - axis * COORDINATE_BITS)) as i64 >> (64 - COORDINATE_BITS)) as i32);
        outside_image(&self.kernel, index, &extents, at, self.callee(call).name.starts_with("write"))
    }
}
