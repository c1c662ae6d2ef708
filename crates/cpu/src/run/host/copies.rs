//! Judges asynchronous copies, and the accesses that are made while they run.

use clarify_ir::{Event, Type};
use clarify_shadow::{AsyncCopy, Between, Clash, Class, Kind, Race, Span, Strided, Witness};

use super::{Call, Host, write_bits};
use crate::run::faults::Fault;

impl Host<'_> {
    pub fn copy(&mut self, call: Call, bytes: u32) {
        let first_item = self.catch_up_in_full(call);
        for lane in call.lanes() {
            let operand = |row| self.read(call, row, lane);
            let strided =
                |row| Strided { start: operand(row), step: operand(row + 1), element: bytes.into(), count: operand(4) };
            let copy = AsyncCopy { site: call.number, target: strided(0), source: strided(2), event: operand(5) };
            let (event, fault) = self.watch.group.copies.start(first_item + lane as u32, copy);
            // SAFETY: the first row holds 64-bit values.
            unsafe { write_bits(self.place(call, 0, lane), Type::I64, event) };
            fault.into_iter().for_each(|fault| self.record(call, lane, Fault::Copy(fault)));
        }
    }

    pub fn wait(&mut self, call: Call, event: Event) {
        let first_item = self.catch_up(call);
        if first_item == 0 && event == Event::BeginWait {
            self.watch.group.pass_wait();
        }
        for lane in call.lanes() {
            let (operand, size) = (self.read(call, 0, lane), self.watch.group.size.into());
            let fault = if event == Event::BeginWait {
                self.watch.group.copies.begin_wait(first_item + lane as u32, operand, call.number)
            } else {
                let index = self.read(call, 1, lane) as usize;
                self.watch.group.copies.wait(index, operand, size, call.number)
            };
            fault.into_iter().for_each(|fault| self.record(call, lane, Fault::Copy(fault)));
        }
    }

    pub fn judge_against_copies(&mut self, call: Call, lane: usize, object: usize, span: Span) {
        for index in 0..span.items {
            let start = span.address + u64::from(index * span.element);
            let (own, bytes) =
                (Witness { item: span.first.item + index, ..span.first }, start..start + u64::from(span.element));
            match self.watch.group.copies.disturbed_by(own.item, &bytes, own.class.kind) {
                Some(Clash::Misuse(fault)) => self.record(call, lane + index as usize, Fault::Copy(fault)),
                Some(Clash::Race { site, is_target }) => {
                    let class = Class::plain(if is_target { Kind::CopyWrite } else { Kind::CopyRead });
                    let (later, between) =
                        (Witness { class, site, ..own }, Between::Nothing(self.watch.group.last_barrier()));
                    let race = Race { earlier: own, later, offset: 0, between, doubt: None };
                    self.record_race(object, start - self.extents[object].start, race);
                }
                None => {}
            }
        }
    }
}
