//! Makes `docs/features.md` from the table of what was promoted when, and from what the front end does with it.

use expect_test::expect_file;

use clarify_front::{Extension, Feature, History, PROMOTED_API_EXTENSIONS, Profile, State, Version};

use crate::{language, run_with, text};

#[test]
fn the_page_of_features_is_current() {
    let page = format!(
        "\
<!-- Made from crates/front/src/language by `UPDATE_EXPECT=1 cargo test -p clarify-front features`. -->

# Versions, features and extensions

What each version of OpenCL C promises, which macro to test for the rest, and when a pragma is needed. These tables come
from the one that drives Clarify's macros, pragmas, rules and profiles.

## Versions

A program is built as the version that `-cl-std` names, or else as the default below. `__OPENCL_C_VERSION__` gives that
version, as 120 for 1.2, and `__OPENCL_VERSION__` gives the device's. OpenCL 2.1 and 2.2 use OpenCL C 2.0.

The profile `clX.Y-min` has only what this table lists. `clX.Y-max` has every Khronos option.

{}
## Extensions

A device defines the macro of each extension that it reports, under the extension's own name. What else holds depends on
the version of the language:

| State | Every device has it | `#pragma OPENCL EXTENSION name : enable` |
|---|---|---|
| pragma | No | Needed before the first use |
| extension | No | Allowed |
| optional | No | Has no effect |
| core | Yes | Has no effect |
| – | None can | An error |

Enabling an extension that the device lacks is an error, so put the pragma under `#ifdef`.

{}
A device may have sub-groups without reporting `cl_khr_subgroups`: from 3.0, test `__opencl_c_subgroups`. No `cl1.x`
profile has a sub-group extension. `cl_amd_fp64` gives `double`, and `cl_amd_printf` and `cl_arm_printf` give `printf`, where
the language or the device would otherwise lack them.

## Features

From OpenCL C 3.0, a feature's macro is 1 if the device has it. Before that, a compiler need not define the macro.

{}
## Extensions of the API alone

These add nothing to the language, so a kernel cannot rely on their macros.

{}
## What is checked, and what runs

Clarify checks everything above. Its own device has no pipes, blocks or device-side enqueue, and none of the vendors'
extensions.

| Beyond OpenCL C | Finding | Runs on Clarify's device |
|---|---|---|
| GNU C: statement expressions, `typeof`, `__auto_type`, case ranges, casts to a union, `#include_next` | None | Yes |
| The `__builtin_*` functions for which `__has_builtin` is 1 | `vendor-only` | Yes |
| The same under their own `__has_builtin` test | None | Yes |
| Other `__builtin_*` functions, `__nv_*`, and CUDA's names | `vendor-only` | No: the build fails |
| Inline assembly | `vendor-only` | Only if it is empty |
",
        versions(),
        extensions(),
        features(),
        api_extensions()
    );
    expect_file!["../../../../docs/features.md"].assert_eq(&page);
}

fn versions() -> String {
    let rows = Version::LANGUAGES.map(|version| {
        let name = format!("cl{version}-min");
        let profile = Profile::named(&name).unwrap();
        let number = text(run_with(&language(&name, ""), "__OPENCL_VERSION__", &[]));
        let languages: Vec<_> = profile.languages.iter().map(Version::to_string).collect();
        let features = profile.features.iter().map(|feature| feature.name().trim_start_matches("__opencl_c_"));
        format!("{version} | {number} | {} | {} | {}", languages.join(", "), profile.default_language(), list(features))
    });
    table("Device | `__OPENCL_VERSION__` | OpenCL C | Default | Features, besides the core extensions", rows)
}

fn extensions() -> String {
    let word = |state| match state {
        State::Unavailable => "–",
        State::Pragma => "pragma",
        State::Extension => "extension",
        State::Optional => "optional",
        State::Core => "core",
    };
    let rows = Extension::ALL.iter().map(|extension| {
        format!("`{extension}` | {}", Version::LANGUAGES.map(|version| word(extension.state(version))).join(" | "))
    });
    table(&format!("Extension | {}", Version::LANGUAGES.map(|version| version.to_string()).join(" | ")), rows)
}

fn features() -> String {
    let rows = Feature::ALL.iter().map(|feature| {
        let history = match feature.history() {
            History::AlwaysOptional => "Optional".to_owned(),
            History::RequiredIn2 => "New in 2.0, and required there".to_owned(),
            History::Promoted(extension) => format!("`{extension}`"),
            History::PartOf(extension) => format!("An optional part of `{extension}`"),
        };
        format!("`{feature}` | {history} | {}", list(feature.prerequisites().iter().map(|feature| feature.name())))
    });
    table("Macro | Before 3.0 | Implies", rows)
}

fn api_extensions() -> String {
    let rows = PROMOTED_API_EXTENSIONS.iter().map(|(name, version)| format!("`{name}` | {version}"));
    table("Extension | Core from OpenCL", rows)
}

fn table(head: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rule = "---|".repeat(head.split('|').count());
    rows.into_iter().fold(format!("| {head} |\n|{rule}\n"), |table, row| format!("{table}| {row} |\n"))
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
