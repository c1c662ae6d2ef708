//! Helps the caches where they cannot help themselves: with long strides, and with output that nothing will read soon.

use clarify_ir::{Type, Value};

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty};
use crate::gang::argument_behind;

const LINE: u32 = 64;
/// How many rounds of a loop memory takes to answer.
const ROUNDS_AHEAD: u32 = 4;
const MOST_LINES: u32 = 4;

impl Emitter<'_> {
    /// In a loop, guesses that the address goes on moving as it just has. The machine follows only short strides.
    pub fn prefetch_later_round(&mut self, first: &Operand, bytes: u32) {
        if !self.is_in_loop || bytes < LINE {
            return;
        }
        let kept = Operand::number(Type::Ptr, self.fresh("%last"));
        self.prologue += &format!("  {} = alloca i64\n  store i64 0, {kept}\n", kept.name);
        let (last, now) =
            (self.load(Ty::scalar(Type::I64), &kept, None, Alias::Any), self.convert("ptrtoint", first, Type::I64));
        self.store(&now, &kept, None, Alias::Any);
        let is_first_round = self.compare_const("icmp eq", &last, 0);
        let last = self.select(&is_first_round, &now, &last);
        let step = self.binary("sub", &now, &last);
        let later = self.moved(first, &step, ROUNDS_AHEAD);
        for line in 0..MOST_LINES.min(bytes / LINE) {
            let address = self.moved_by(&later, (line * LINE).into());
            let [reading, nearest_cache, data] = [0, 3, 1].map(|flag| Operand::number(Type::I32, flag));
            let call = self.call_of("prefetch.p0", "void", &[&address, &reading, &nearest_cache, &data]);
            self.line(&call);
        }
    }

    pub fn is_streamed(&self, pointer: Value, stored: Ty) -> bool {
        (stored.element.bytes() * stored.lanes.unwrap_or(1)).is_multiple_of(LINE)
            && argument_behind(self.function, pointer).is_some_and(|argument| self.plan.streamed.contains(&argument))
    }

    /// Only a store of whole lines can bypass the caches.
    pub fn stream_or(
        &mut self,
        value: &Operand,
        address: &Operand,
        lanes: Option<Operand>,
        store: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let number = self.convert("ptrtoint", address, Type::I64);
        let within_line = self.binary_const("and", &number, (LINE - 1).into());
        let (aligned, whole) = (self.compare_const("icmp eq", &within_line, 0), lanes.map(|lanes| self.all(&lanes)));
        let test = self.both(Some(aligned), whole);
        let stream = |emitter: &mut Self| {
            effect!(emitter, "store {value}, {address}, align {LINE}, !nontemporal !9{}", Alias::Global);
            Vec::new()
        };
        self.usually(test, stream, store)
    }

    /// Nothing else would make such stores visible to other threads.
    pub fn finish_streaming(&mut self) {
        if !self.plan.streamed.is_empty() {
            let call = self.call_of("x86.sse.sfence", "void", &[]);
            self.line(&call);
        }
    }
}
