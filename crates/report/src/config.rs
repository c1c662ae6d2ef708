//! `clarify.toml`: a project's build options, profiles and allowed rules.
//!
//! The top level holds for every file, and each `[[files]]` table for those that its `paths` match. `[[kernels]]`
//! and `[[libraries]]` allow run-time rules by name. Options and profiles stay text here, since this crate knows nothing
//! of OpenCL.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

use crate::exemptions::{Exemption, Exemptions};
use crate::suggest::did_you_mean;
use crate::text::decode;
use crate::{Finding, Rule, UnknownRule};

/// The version of the stored form.
const FORMAT: i64 = 1;
const TOP_KEYS: &[&str] = &["format", "options", "profiles", "allow", "exclude", "files", "kernels", "libraries"];
const NAMED_KEYS: &[&str] = &["names", "allow"];
const FILES_KEYS: &[&str] = &["paths", "options", "profiles", "allow"];

/// The default is what holds without a file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    #[serde(skip)]
    folder: PathBuf,
    options: String,
    profiles: Vec<String>,
    allow: Vec<RuleName>,
    exclude: Vec<Glob>,
    files: Vec<Files>,
    kernels: Vec<Named>,
    libraries: Vec<Named>,
}

#[derive(Clone, Debug, Deserialize)]
struct Named {
    names: Vec<Glob>,
    allow: Vec<RuleName>,
}

#[derive(Clone, Debug, Deserialize)]
struct Files {
    paths: Vec<Glob>,
    #[serde(default)]
    options: String,
    profiles: Option<Vec<String>>,
    #[serde(default)]
    allow: Vec<RuleName>,
}

/// What a [`Config`] asks for one file. Relative paths in it start at [`Config::folder`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Choices {
    /// As for `clBuildProgram`.
    pub options: String,
    /// Names or files. None, if the choice is left to the command.
    pub profiles: Vec<String>,
    pub allow: BTreeSet<Rule>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct ConfigError {
    pub path: PathBuf,
    pub reason: String,
}

impl Config {
    pub const FILE: &str = "clarify.toml";

    /// Reads the nearest file in `folder` or above it. The folder need not exist.
    pub fn find(folder: &Path) -> Result<Self, ConfigError> {
        let Some(path) = real(folder).ancestors().map(|folder| folder.join(Self::FILE)).find(|path| path.exists())
        else {
            return Ok(Self::default());
        };
        let bytes = fs::read(&path).map_err(|error| error.to_string());
        match bytes.and_then(|bytes| Self::parse(&decode(&bytes))) {
            Ok(config) => Ok(Self { folder: path.with_file_name(""), ..config }),
            Err(reason) => Err(ConfigError { path, reason }),
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let syntax = |error: toml::de::Error| error.to_string().trim_end().to_owned();
        let table: toml::Table = text.parse().map_err(syntax)?;
        if table.get("format") != Some(&FORMAT.into()) {
            return Err(format!("it must start with `format = {FORMAT}`; a higher number needs a newer Clarify"));
        }
        check_keys(&table, TOP_KEYS)?;
        for (name, keys) in [("files", FILES_KEYS), ("kernels", NAMED_KEYS), ("libraries", NAMED_KEYS)] {
            let tables = table.get(name).and_then(toml::Value::as_array).into_iter().flatten();
            tables.filter_map(toml::Value::as_table).try_for_each(|table| check_keys(table, keys))?;
        }
        // From the text again, so that an error shows its line.
        toml::from_str(text).map_err(syntax)
    }

    /// The folder that holds the file; empty without one.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What holds for source that is in no file, such as a program made at run time.
    pub fn common(&self) -> Choices {
        let allow = self.allow.iter().map(|name| name.0).collect();
        Choices { options: self.options.clone(), profiles: self.profiles.clone(), allow }
    }

    /// The profiles that it names for any file.
    pub fn all_profiles(&self) -> impl Iterator<Item = &String> {
        self.profiles.iter().chain(self.files.iter().flat_map(|files| files.profiles.iter().flatten()))
    }

    /// Options and allowed rules add up; the last list of profiles wins.
    pub fn for_file(&self, file: &Path) -> Choices {
        let mut choices = self.common();
        for files in self.files.iter().filter(|files| self.covers(&files.paths, file)) {
            choices.options = format!("{} {}", choices.options, files.options);
            choices.profiles = files.profiles.clone().unwrap_or(choices.profiles);
            choices.allow.extend(files.allow.iter().map(|name| name.0));
        }
        choices
    }

    /// A finding is in a file of the project if it is in a header, or if `#line` names one.
    pub fn allows(&self, finding: &Finding) -> bool {
        let file = finding.locations.first().map(|main| Path::new(&main.file));
        file.map_or_else(|| self.common(), |file| self.for_file(file)).allow.contains(&finding.rule)
    }

    pub fn exemptions(&self) -> Exemptions {
        let exemption = |named: &Named| Exemption {
            names: named.names.iter().map(|glob| glob.0.to_string()).collect(),
            rules: named.allow.iter().map(|name| name.0).collect(),
        };
        let [kernels, libraries] = [&self.kernels, &self.libraries].map(|all| all.iter().map(exemption).collect());
        Exemptions { kernels, libraries }
    }

    /// Whether a walk through a folder leaves the file out.
    pub fn excludes(&self, file: &Path) -> bool {
        !self.exclude.is_empty() && self.covers(&self.exclude, file)
    }

    /// Whether a pattern matches the file or a folder that holds it.
    fn covers(&self, patterns: &[Glob], file: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let matches = |path| patterns.iter().any(|glob| glob.0.matches_path_with(path, options));
        // A symbolic link goes by its own name.
        let file = real(file.parent().unwrap_or(file)).join(file.file_name().unwrap_or_default());
        file.strip_prefix(&self.folder).is_ok_and(|relative| relative.ancestors().any(matches))
    }
}

/// The folder's absolute path, with no `..` or link in it if it exists.
fn real(folder: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder);
    fs::canonicalize(&folder).or_else(|_| std::path::absolute(&folder)).unwrap_or(folder)
}

fn check_keys(table: &toml::Table, known: &[&str]) -> Result<(), String> {
    let unknown = table.keys().find(|key| !known.contains(&key.as_str()));
    unknown.map_or(Ok(()), |key| Err(format!("unknown key `{key}`{}", did_you_mean(key, known))))
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
struct RuleName(Rule);

impl TryFrom<String> for RuleName {
    type Error = UnknownRule;

    fn try_from(name: String) -> Result<Self, UnknownRule> {
        Rule::named(&name).map(Self)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Glob(Pattern);

impl TryFrom<String> for Glob {
    type Error = glob::PatternError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Pattern::new(text.trim_start_matches("./").trim_end_matches('/')).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_add_to_the_top_level_for_the_paths_that_they_match() {
        let root = tempfile::tempdir().unwrap();
        let text = "\u{feff}format = 1\r\noptions = '-DA'\r\nprofiles = ['x']\r\nexclude = ['*.cl']\r\n\
            [[files]]\npaths = ['old/']\noptions = '-DB'\nprofiles = ['y']\nallow = ['recursion']";
        fs::write(root.path().join(Config::FILE), text).unwrap();
        let config = Config::find(&root.path().join("old/deep")).unwrap();
        let old = Choices { options: "-DA -DB".into(), profiles: vec!["y".into()], allow: [Rule::Recursion].into() };
        assert_eq!(config.for_file(&config.folder().join("old/deep/a.cl")), old);
        assert_eq!(config.for_file(&config.folder().join("older/a.cl")), config.common());
        assert!(config.excludes(&config.folder().join("a.cl")));
        assert!(!config.excludes(&config.folder().join("old/a.cl")));
    }

    #[test]
    fn mistakes_are_refused_with_the_nearest_name() {
        let refusal = |text| Config::parse(text).unwrap_err();
        assert!(refusal("allow = []").contains("`format = 1`"));
        assert!(refusal("format = 2\nnovelty = 1").contains("newer Clarify"));
        assert!(refusal("format = 1\nprofile = []").contains("did you mean `profiles`?"));
        assert!(refusal("format = 1\n[[files]]\npath = []").contains("did you mean `paths`?"));
        assert!(refusal("format = 1\nallow = ['recursoin']").contains("did you mean `recursion`?"));
        assert!(refusal("format = 1\nexclude = ['[']").contains("line 2"));
    }
}
