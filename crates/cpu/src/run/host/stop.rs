//! Under a debugger, `--stop` stops in the kernel. So a fault is reported as it happens, and not only after the launch.

use clarify_ir::Type;
use clarify_report::{Finding, journal};

use super::{Call, Host, write_bits};
use crate::layout::memory_map::TRAP;
use crate::run::report;

impl Host<'_> {
    /// After a call that has noted a new kind of fault.
    pub fn consider_stopping(&mut self, call: Call) {
        let kernel = std::slice::from_ref(&self.launch.variant.linked.kernel.name);
        let findings = report::findings(self.launch, self.observed.faults.clone(), &self.observed.stored).findings;
        // The end of the launch counts them.
        let errors = findings.into_iter().filter(journal::stops_at).map(|error| Finding { count: 0, ..error });
        if errors.filter(|error| journal::record_finding(error.clone(), kernel, &[])).count() > 0 {
            let (first, faults) = (self.first_item(call), &self.observed.faults);
            let is_faulty =
                |&lane: &usize| faults.names(call.number, self.launch.global_id(call.group, first + lane as u32));
            let lanes = call.lanes().find(is_faulty).map_or(call.lanes, |lane| 1 << lane);
            // SAFETY: the arena has this counter, and compiled code waits for us.
            unsafe { write_bits(self.places.counters + TRAP, Type::I64, lanes) };
        }
    }
}
