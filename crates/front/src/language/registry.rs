//! The names of all extensions that Khronos has registered or that drivers are known to report.

use super::Extension;

fn names() -> impl Iterator<Item = &'static str> {
    Extension::ALL.iter().map(|extension| extension.name()).chain(include_str!("registry.txt").lines())
}

/// Khronos's extensions that add nothing to the language.
pub(super) fn khronos_api_extensions() -> impl Iterator<Item = &'static str> {
    names().filter(|name| name.starts_with("cl_khr_") && Extension::from_name(name).is_none())
}

pub fn is_registered_extension(name: &str) -> bool {
    names().any(|known| known == name)
}

/// The registered name that `name` may be a misspelling of.
pub fn nearest_extension(name: &str) -> Option<&'static str> {
    let distances = names().map(|known| (strsim::levenshtein(known, name), known));
    distances.min_by_key(|&(distance, _)| distance).filter(|&(distance, _)| distance * 3 <= name.len()).map(|it| it.1)
}
