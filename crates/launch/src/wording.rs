//! From what a work-item did to a finding.

use clarify_ir::{Kernel, Loc, Module};
use clarify_report::{Finding, Location, Rule, Severity};

use crate::Range;

pub struct Wording {
    pub rule: Rule,
    /// What the work-item does.
    pub deed: String,
    pub label: String,
    pub help: String,
    /// Further places, with their labels.
    pub others: Vec<(Loc, String)>,
}

impl Wording {
    /// `loc` is where the work-item `item` had the fault, which happened `count` times.
    pub fn finding(
        self,
        module: &Module,
        kernel: &Kernel,
        range: &Range,
        loc: Loc,
        item: [u64; 3],
        count: u64,
    ) -> Finding {
        let at = |(loc, label): (Loc, String)| module.locate(loc).map(|place| Location { label, ..place });
        let main = at((loc, self.label.clone())).or_else(|| at((kernel.loc, self.label)));
        let local = range.local.map(|local| format!(", in work-groups of {}", range.spell(local)));
        let global = range.spell(range.global);
        let plural = if global == "1" { "" } else { "s" };
        Finding {
            rule: self.rule,
            severity: Severity::Error,
            message: format!("in kernel `{}`, {} {}", kernel.name, range.work_item(item), self.deed),
            count,
            library: None,
            profiles: Vec::new(),
            locations: main.into_iter().chain(self.others.into_iter().filter_map(at)).collect(),
            notes: vec![format!("the launch has {global} work-item{plural}{}", local.unwrap_or_default())],
            help: Some(self.help),
        }
    }
}

pub fn declared(loc: Loc) -> Vec<(Loc, String)> {
    vec![(loc, "declared here".to_owned())]
}
