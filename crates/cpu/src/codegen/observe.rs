//! Events for the checkers that the host keeps.

use clarify_ir::{Event, InstData, Type};

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty};
use super::{Site, SiteKind};
use crate::layout::memory_map::{Field, open_run_offset};

impl Emitter<'_> {
    pub fn counter(&mut self, offset: u64) -> Operand {
        let counters = self.launch_word(Type::Ptr, Field::Counters.offset(0));
        Operand::number(Type::Ptr, self.define_once(format!("getelementptr i8, {counters}, i64 {offset}")))
    }

    pub fn observe(&mut self, inst: &InstData, event: Event, bytes: u32) -> Vec<Operand> {
        let tell = |emitter: &mut Self| {
            let operands: Vec<_> = inst.args.iter().chain(&inst.guard).copied().collect();
            let rows = emitter.function.types(&operands).to_vec();
            let filled = emitter.fill_rows(0, operands);
            let lanes = emitter.lanes_of(inst);
            emitter.call_host(Site { kind: SiteKind::Observe { event, bytes }, rows, loc: inst.loc }, &lanes);
            let fetch = |&result| emitter.load(emitter.held_type(result), &filled[0], None, Alias::Frame);
            inst.results.iter().map(fetch).collect()
        };
        let stride = event.is_touch().then(|| self.shapes.of(inst.args[0]).stride()).flatten();
        match stride.filter(|&stride| [0, bytes.into()].contains(&stride)) {
            Some(stride) => self.extend_open_run(inst, stride as u64, bytes, tell),
            None => tell(self),
        }
    }

    /// A gang usually goes on from where the last one stopped, which only moves the end of the site's open run.
    fn extend_open_run(
        &mut self,
        inst: &InstData,
        stride: u64,
        bytes: u32,
        tell: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let regular = self.regular(inst.args[0]);
        let first = self.convert("ptrtoint", &regular.first, Type::I64);
        let [start_at, end_at] = [0, 8].map(|word| self.counter(open_run_offset(self.shared.sites.len()) + word));
        let [start, end] = [&start_at, &end_at].map(|at| self.load(Ty::scalar(Type::I64), at, None, Alias::Frame));
        let [into, length] = [&first, &end].map(|address| self.binary("sub", address, &start));
        let adjoins = self.compare("icmp ule", &into, &length);
        let whole = self.mask_of(inst).filter(|_| stride != 0).map(|mask| self.all(&mask));
        let test = self.both(regular.test, whole);
        let test = self.both(test, Some(adjoins));
        let extend = |emitter: &mut Self| {
            let own_end = emitter.binary_const("add", &first, stride * u64::from(emitter.width - 1) + u64::from(bytes));
            let end = emitter.intrinsic("umax", &[&end, &own_end]);
            emitter.store(&end, &end_at, None, Alias::Frame);
            Vec::new()
        };
        self.usually(test, extend, tell)
    }
}
