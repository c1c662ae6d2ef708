//! The words for the use of a value that was never written.

use clarify_guard::Origin;
use clarify_ir::{Fault, Loc};
use clarify_report::Rule;

use super::{Wording, target};
use crate::Argument;
use crate::objects::Memory;
use crate::run::Launch;

pub fn wording(launch: &Launch, fault: Fault, origin: u32) -> Wording {
    let (does, label) = match fault {
        Fault::UnwrittenBranch => ("branches on", "this depends on an unwritten value"),
        Fault::UnwrittenAddress => ("forms an address from", "this address depends on an unwritten value"),
        _ => ("stores to global memory", "what this stores depends on an unwritten value"),
    };
    let (source, declared, help) = match Origin::from_number(origin) {
        Origin::Variable(loc) => {
            (variable(launch, loc), loc, "give it a value on every path, for instance where it is declared")
        }
        Origin::Object(number) => {
            let object = &launch.variant.objects[(number as usize).min(launch.variant.objects.len() - 1)];
            let help = match object.memory {
                Memory::Argument(index) if matches!(launch.arguments[index], Argument::Buffer(_)) => {
                    "a new buffer holds no zeros: fill it with `clEnqueueFillBuffer`, or write all of it, before this launch"
                }
                Memory::Argument(index) if matches!(launch.arguments[index], Argument::Image(_)) => {
                    "a new image holds no zeros: fill it with `clEnqueueFillImage`, or write all of it, before this launch"
                }
                Memory::Private { .. } => "write every element that is read, for instance with `= {0}`",
                _ => "local memory starts with no value in each work-group: write it, and then call `barrier`",
            };
            (target(launch, object).to_string(), object.declared, help)
        }
    };
    Wording {
        rule: Rule::UninitializedRead,
        deed: format!("{does} a value that was never written, from {source}"),
        label: label.to_owned(),
        help: help.to_owned(),
        others: vec![(declared, "the value comes from here".to_owned())],
    }
}

/// The place is that of its name, or of the name of a function that ended without a result.
fn variable(launch: &Launch, loc: Loc) -> String {
    let place = launch.variant.linked.module.locate(loc).unwrap_or_default();
    let name: String =
        place.text.chars().skip(place.column.saturating_sub(1) as usize).take(place.length as usize).collect();
    format!("`{name}`")
}
