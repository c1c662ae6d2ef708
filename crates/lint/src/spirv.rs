//! A SPIR-V module, judged by what it says that it needs.

use clarify_front::{Profile, Version};
use clarify_report::{Finding, Location, Rule, Severity};
use clarify_spirv::{Need, Spirv};

use crate::merge::Merger;
use crate::{Judged, Judgement, Needs, Request, Verdict};

pub fn judge(request: &Request) -> Judgement {
    let module = Spirv::parse(request.source);
    let fault = module.as_ref().map_err(Clone::clone).and_then(Spirv::check).err();
    let (mut merger, mut verdicts) = (Merger::default(), Vec::new());
    for profile in request.profiles {
        let latest = profile.latest_spirv().map(|it| (it.major, it.minor));
        let lacking = module.iter().flat_map(|module| module.lacking(latest, |name| profile.offers(name)));
        let mut faults: Vec<_> = lacking.map(|need| describe(&need, profile)).collect();
        faults.extend(fault.iter().map(|fault| (Rule::InvalidSource, fault.to_string(), String::new(), None)));
        verdicts.push(if faults.is_empty() { Verdict::Builds } else { Verdict::Fails });
        for (rule, message, label, help) in faults.into_iter().filter(|fault| !request.allowed.contains(&fault.0)) {
            let locations = vec![Location { file: request.name.to_owned(), label, ..Location::default() }];
            let (profiles, notes) = Default::default();
            let finding = Finding {
                rule,
                severity: Severity::Error,
                message,
                count: 1,
                profiles,
                locations,
                notes,
                help,
                library: None,
            };
            merger.add(Judged { finding, fix: None, bytes: None }, &profile.name);
        }
    }
    let of_module = Some(module.iter().flat_map(Spirv::needs).map(|need| need.to_string()).collect());
    Judgement { findings: merger.finish(), verdicts, needs: Needs { of_module, ..Needs::default() } }
}

/// The rule, message, label and help.
fn describe(need: &Need, profile: &Profile) -> (Rule, String, String, Option<String>) {
    match (need, profile.latest_spirv()) {
        (Need::Version(_), latest) => {
            let takes = latest.map_or("no SPIR-V".to_owned(), |latest| format!("none after {latest}"));
            let help = latest.map(|latest: Version| format!("compile it with `--spirv-max-version={latest}`"));
            (
                Rule::LanguageVersion,
                format!("the module is {need}, and the device takes {takes}"),
                format!("this is {need}"),
                help,
            )
        }
        (Need::Option(name, cause), _) => {
            let rule = if name.starts_with("cl_") { Rule::MissingExtension } else { Rule::MissingFeature };
            (rule, format!("the module needs `{name}`, which the device lacks"), format!("it declares {cause}"), None)
        }
    }
}
