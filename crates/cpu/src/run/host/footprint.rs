//! Notes the bytes that a launch touches.

use std::ops::Range;

use clarify_ir::{Event, Space, Type};
use clarify_launch::Argument;

use super::{Call, Host, read_bits, write_bits};
use crate::codegen::SiteKind;
use crate::layout::memory_map::open_run_offset;
use crate::layout::objects::Storage;

/// In the order of a observed's sets.
const TOUCHES: [Event; 3] = [Event::TouchRead, Event::TouchWrite, Event::TouchAtomic];

impl Host<'_> {
    /// The last bytes become the site's open run, which compiled code extends by itself.
    pub fn touch(&mut self, call: Call, event: Event, bytes: u32) {
        let mut open = self.open_run(call.number as usize);
        for lane in call.lanes() {
            let address = self.read(call, 0, lane);
            let end = address.saturating_add(bytes.into());
            if (open.start..=open.end).contains(&address) {
                open.end = open.end.max(end);
            } else {
                self.note(event, std::mem::replace(&mut open, address..end));
            }
        }
        let at = self.places.counters + open_run_offset(call.number as usize);
        // SAFETY: each site has these two counters.
        unsafe {
            write_bits(at, Type::I64, open.start);
            write_bits(at + 8, Type::I64, open.end);
        }
    }

    pub fn close_open_runs(&mut self) {
        for (number, site) in self.launch.variant.sites.iter().enumerate() {
            if let SiteKind::Observe { event, .. } = site.kind
                && event.is_touch()
            {
                self.note(event, self.open_run(number));
            }
        }
    }

    fn open_run(&self, site: usize) -> Range<u64> {
        let at = self.places.counters + open_run_offset(site);
        // SAFETY: each site has these two counters.
        unsafe { read_bits(at, Type::I64)..read_bits(at + 8, Type::I64) }
    }

    /// Only the part inside an argument or a variable of the program counts.
    fn note(&mut self, event: Event, bytes: Range<u64>) {
        let set = &mut self.observed.touched[TOUCHES.iter().position(|&touch| touch == event).expect("it is a touch")];
        let variables = self.launch.variant.objects.iter().filter_map(|object| match object.storage {
            Storage::Static { space: Space::Global, address, size } => Some(address..address + size),
            _ => None,
        });
        for within in self.launch.arguments.iter().filter_map(Argument::addresses).chain(variables) {
            set.insert(bytes.start.max(within.start)..bytes.end.min(within.end));
        }
    }
}
