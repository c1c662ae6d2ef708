//! Adds to a kernel's finding the calls of the host that led to it.

use clarify_report::{Finding, Location};
use itertools::Itertools;

#[derive(Clone, Copy)]
pub enum HostCall {
    Launch,
    /// That of the memory of an argument.
    Creation(usize),
    ProgramCreation,
}

pub fn add_host_calls(finding: &mut Finding, locate: impl Fn(HostCall) -> Option<Location>) {
    let number = |rest: &str| rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok();
    let named = [&finding.message].into_iter().chain(&finding.notes).flat_map(|text| text.split("argument ").skip(1));
    let creations =
        named.filter_map(number).unique().map(|it| (HostCall::Creation(it), format!("argument {it} was created here")));
    let calls = [(HostCall::Launch, "launched here".to_owned())].into_iter().chain(creations);
    let calls = calls.chain([(HostCall::ProgramCreation, Location::PROGRAM_CREATED.to_owned())]);
    finding.locations.extend(calls.filter_map(|(call, words)| Some(locate(call)?.labelled(&words))));
}
