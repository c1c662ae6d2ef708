//! How much of another device this one can pretend to be.

use std::collections::BTreeSet;

use clarify_front::{Limits, Profile};
use clarify_report::journal::{self, Settings};

/// The profile that `clarify run --as` names, or else the device's own.
pub fn wanted_profile() -> Profile {
    let toml = Settings::current().and_then(|settings| settings.impersonated.as_deref());
    let profile = toml.map(Profile::from_toml).transpose().inspect_err(|error| journal::failure(error.to_string()));
    profile.ok().flatten().unwrap_or_else(Profile::builtin)
}

/// The part of `wanted` that the device can run. The summary is told of the rest.
pub fn runnable_part(wanted: &Profile) -> Profile {
    let own = Profile::builtin();
    let work_group_size = wanted.limits.work_group_size.min(clarify_cpu::MAX_GROUP_SIZE);
    let runs = clarify_cpu::is_gang_width(wanted.limits.sub_group_size);
    let sub_group_size = if runs { wanted.limits.sub_group_size } else { own.limits.sub_group_size };
    let taken = |languages: &BTreeSet<_>| languages.iter().copied().filter(|&language| own.takes(language)).collect();
    let part = Profile {
        version: wanted.version.min(own.version),
        languages: taken(&wanted.languages),
        partial_languages: taken(&wanted.partial_languages),
        features: &wanted.features & &own.features,
        extensions: &wanted.extensions & &own.extensions,
        spirv: wanted.spirv.min(own.latest_spirv()),
        limits: Limits { work_group_size, sub_group_size, svm: wanted.limits.svm.min(own.limits.svm), ..wanted.limits },
        // A vendor's macros would lead a kernel to that vendor's assembly and built-ins.
        macros: own.macros,
        ..wanted.clone()
    };
    let lacking = lacking(wanted, &part);
    if !lacking.is_empty() {
        let (name, lacking) = (&wanted.name, lacking.join(", "));
        journal::not_checked(format!("`{name}` has these, which the built-in device does not offer: {lacking}"));
    }
    part
}

fn lacking(wanted: &Profile, part: &Profile) -> Vec<String> {
    let (group, sub_group) = (wanted.limits.work_group_size, wanted.limits.sub_group_size);
    let general = [
        (wanted.version > part.version).then(|| format!("OpenCL {}", wanted.version)),
        (wanted.limits.svm > part.limits.svm).then(|| wanted.limits.svm.to_string()),
        (group > part.limits.work_group_size).then(|| format!("work-groups of {group}")),
        (sub_group != part.limits.sub_group_size).then(|| format!("sub-groups of {sub_group}")),
    ];
    let languages = wanted.languages.difference(&part.languages).map(|version| format!("OpenCL C {version}"));
    let (features, extensions) = (names(&wanted.features, &part.features), names(&wanted.extensions, &part.extensions));
    general.into_iter().flatten().chain(languages).chain(features).chain(extensions).collect()
}

fn names<T: Ord + ToString>(wanted: &BTreeSet<T>, part: &BTreeSet<T>) -> Vec<String> {
    wanted.difference(part).map(T::to_string).collect()
}
