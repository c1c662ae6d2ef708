//! Serves the checks that find an unwritten value, and tags what such a value leaves in global memory.

use std::sync::Arc;

use clarify_guard::Origin;
use clarify_ir::{Check, Loc, Type};
use clarify_launch::Shadow;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Call, Host, read_bits, write_bits};
use crate::UnwrittenStore;
use crate::layout::memory_map::Record;
use crate::layout::objects::Storage;
use crate::run::faults::Fault;

/// The rows of the check of a store, after the origin.
const ADDRESS: usize = 1;
const OBJECT: usize = 2;
const FIRST_BITS: usize = 3;

/// What workers have left unwritten in global memory.
#[derive(Default)]
pub struct Stored {
    /// `None` where no tag was free.
    pub stores: FxHashMap<Origin, Option<Arc<UnwrittenStore>>>,
    /// Each with an argument that has its tag.
    pub tagged: FxHashSet<(Origin, usize)>,
    /// Those that went where the host can read them unseen.
    pub untracked: FxHashSet<Origin>,
}

impl Stored {
    pub fn merge(&mut self, other: Stored) {
        self.stores.extend(other.stores);
        self.tagged.extend(other.tagged);
        self.untracked.extend(other.untracked);
    }
}

/// A worker's own state.
#[derive(Default)]
pub struct Unwritten {
    /// By argument.
    shadows: FxHashMap<usize, Option<Shadow>>,
    /// The place, group, gang and lanes of the last address that was unwritten.
    last_address: Option<(Loc, [u64; 3], [u64; 3], u64)>,
}

impl Unwritten {
    /// An unwritten index is the fault, and not the value that it happens to have.
    pub fn explains(&self, call: Call, lane: usize) -> bool {
        self.last_address.is_some_and(|(loc, group, first, lanes)| {
            (loc, group, first) == (call.site.loc, call.group, call.first) && lanes >> lane & 1 != 0
        })
    }
}

impl Host<'_> {
    pub fn unwritten(&mut self, call: Call, check: Check) -> u64 {
        if check == Check::UnwrittenAddress {
            self.unwritten.last_address = Some((call.site.loc, call.group, call.first, call.lanes));
        }
        let mut rest = call;
        while let Some(first) = rest.lanes().next() {
            let number = self.read(call, 0, first);
            let lanes = rest.lanes().filter(|&lane| self.read(call, 0, lane) == number).map(|lane| 1 << lane).sum();
            let (alike, origin) = (Call { lanes, ..call }, self.launch.variant.tracking.origins.get(number as u32));
            self.record_gang(alike, Fault::Unwritten { check, origin });
            if check == Check::UnwrittenStored {
                self.tag(alike, origin);
            }
            rest.lanes &= !lanes;
        }
        0
    }

    fn tag(&mut self, call: Call, origin: Origin) {
        let launch = self.launch;
        let store = self.observed.stored.stores.entry(origin).or_insert_with(|| match origin {
            Origin::Store(tag) => UnwrittenStore::tagged(tag),
            _ => {
                let linked = &launch.variant.linked;
                UnwrittenStore::of(&linked.kernel.name, linked.module.locate(launch.declaration_of(origin)))
            }
        });
        let tag = store.as_ref().map(|store| store.tag());
        let (components, ty) = (FIRST_BITS..call.site.rows.len(), call.site.rows[FIRST_BITS]);
        let bytes = components.len() as u32 * ty.bytes();
        let mut last = None;
        for lane in call.lanes() {
            let address = self.read(call, ADDRESS, lane);
            let object = self.object_of(self.read(call, OBJECT, lane), address, bytes, Record::WritableSize);
            let extent = self.extents[object];
            if !extent.holds(address, bytes) {
                continue;
            }
            let (_, shadow) = *last.insert(match last {
                Some(known @ (same, _)) if same == object => known,
                _ => (object, self.shadow_to_tag(object, origin, tag.is_some())),
            });
            let Some(Shadow { bits, tags: Some(tags) }) = shadow else { continue };
            for (offset, row) in (address - extent.start..).step_by(ty.bytes() as usize).zip(components.clone()) {
                // SAFETY: the shadow and the tags are as long as the object, which holds these bytes.
                unsafe { mark([bits, tags].map(|at| at as u64 + offset), ty, self.read(call, row, lane), tag) };
            }
        }
    }

    fn shadow_to_tag(&mut self, object: usize, origin: Origin, has_tag: bool) -> Option<Shadow> {
        let argument = match self.launch.storage(object) {
            Storage::Argument(index) => Some(index),
            _ => None,
        };
        let provide = self.launch.provide_shadow;
        let shadow = argument.and_then(|index| *self.unwritten.shadows.entry(index).or_insert_with(|| provide(index)));
        match argument.filter(|_| has_tag && shadow.is_some()) {
            Some(index) => self.observed.stored.tagged.insert((origin, index)),
            None => self.observed.stored.untracked.insert(origin),
        };
        shadow
    }
}

/// Without a tag the bytes count as written, or their next use would be blamed on the buffer.
///
/// # Safety
/// A value of the type can be read and written at both addresses.
unsafe fn mark([shadow, tags]: [u64; 2], ty: Type, bits: u64, tag: Option<u8>) {
    // SAFETY: as the caller promises.
    unsafe {
        match tag {
            _ if bits == 0 => {}
            Some(tag) => {
                write_bits(tags, ty, u64::from_ne_bytes([tag; 8]));
                write_bits(shadow, ty, read_bits(shadow, ty) | bits);
            }
            None => write_bits(shadow, ty, 0),
        }
    }
}
