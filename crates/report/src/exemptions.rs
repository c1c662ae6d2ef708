//! Run-time rules that `clarify.toml` allows for some kernels or calling libraries.

use glob::Pattern;
use serde::{Deserialize, Serialize};

use crate::Rule;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exemptions {
    pub(crate) kernels: Vec<Exemption>,
    pub(crate) libraries: Vec<Exemption>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Exemption {
    /// Glob patterns.
    pub names: Vec<String>,
    pub rules: Vec<Rule>,
}

impl Exemptions {
    /// A library goes by the name of its file, with or without all from the first dot on.
    pub fn cover(&self, rule: Rule, kernels: &[String], libraries: &[String]) -> bool {
        let names_it = |exemptions: &[Exemption], name: &str| {
            let patterns = exemptions.iter().filter(|it| it.rules.contains(&rule)).flat_map(|it| &it.names);
            patterns.flat_map(|pattern| Pattern::new(pattern)).any(|pattern| pattern.matches(name))
        };
        let mut libraries = libraries.iter().flat_map(|file| file.split('.').take(1).chain([file.as_str()]));
        kernels.iter().any(|kernel| names_it(&self.kernels, kernel))
            || libraries.any(|library| names_it(&self.libraries, library))
    }
}
