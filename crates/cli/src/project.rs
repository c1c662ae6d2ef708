//! How a file is to be judged: what its `clarify.toml` says, under what the command line says.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use clarify_front::{Options, Profile};
use clarify_lint::Request;
use clarify_report::{Choices, Config, Rule};

const DEFAULT_PROFILE: &str = "cl3.0-max";

/// Remembers the files that it has read.
#[derive(Default)]
pub struct Project {
    options: Options,
    profiles: Vec<Profile>,
    configs: HashMap<PathBuf, Arc<Config>>,
    setups: HashMap<(PathBuf, Choices), Arc<Setup>>,
}

pub struct Setup {
    pub options: Options,
    /// At least one, each with a name of its own.
    pub profiles: Vec<Profile>,
    pub allow: Vec<Rule>,
}

impl Setup {
    pub fn request<'a>(&'a self, name: &'a str, source: &'a [u8]) -> Request<'a> {
        Request { name, source, options: &self.options, profiles: &self.profiles, allowed: &self.allow, pedantic: true }
    }
}

impl Project {
    /// The options come after those of `clarify.toml`. The profiles, if there are any, replace its own.
    pub fn new(options: Options, profiles: &[String]) -> Result<Self> {
        Ok(Self { options, profiles: profiles_in(Path::new(""), profiles)?, ..Self::default() })
    }

    pub fn config(&mut self, file: &Path) -> Result<Arc<Config>> {
        let folder = file.parent().unwrap_or(file);
        if !self.configs.contains_key(folder) {
            self.configs.insert(folder.to_owned(), Config::find(folder)?.into());
        }
        Ok(self.configs[folder].clone())
    }

    /// Those that it has read.
    pub fn configs(&self) -> impl Iterator<Item = &Config> {
        self.configs.values().map(Arc::as_ref)
    }

    pub fn setup(&mut self, file: &Path) -> Result<Arc<Setup>> {
        let config = self.config(file)?;
        let key = (config.folder().to_owned(), config.for_file(file));
        if !self.setups.contains_key(&key) {
            let (folder, choices) = &key;
            let setup =
                self.resolve(folder, choices).with_context(|| folder.join(Config::FILE).display().to_string())?;
            self.setups.insert(key.clone(), setup.into());
        }
        Ok(self.setups[&key].clone())
    }

    fn resolve(&self, folder: &Path, choices: &Choices) -> Result<Setup> {
        let (own, given) = (Options::parse(&choices.options)?, self.options.clone());
        let own_dirs = own.include_dirs.iter().map(|dir| from_working_directory(&folder.join(dir)));
        let options = Options {
            macros: [own.macros, given.macros].concat(),
            include_dirs: given.include_dirs.into_iter().chain(own_dirs).collect(),
            std: given.std.or(own.std),
            switches: own.switches | given.switches,
        };
        let profiles = match (&self.profiles[..], &choices.profiles[..]) {
            ([], []) => vec![profile(DEFAULT_PROFILE)?],
            ([], names) => profiles_in(folder, names)?,
            (given, _) => given.to_vec(),
        };
        Ok(Setup { options, profiles, allow: choices.allow.iter().copied().collect() })
    }
}

/// Keeps the paths in a report short, and the same on every machine.
fn from_working_directory(path: &Path) -> PathBuf {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path).to_owned()
}

/// Reads a header. A device or a pipe is refused, since reading it might never end.
pub fn read_source(path: &Path) -> io::Result<Vec<u8>> {
    let kind = fs::metadata(path)?.file_type();
    if kind.is_file() || kind.is_dir() { fs::read(path) } else { Err(io::Error::other("it is not a regular file")) }
}

/// Loads a PROFILE argument: a name or a file.
pub fn profile(name: &str) -> Result<Profile> {
    profile_in(Path::new(""), name)
}

pub fn profile_in(folder: &Path, name: &str) -> Result<Profile> {
    Ok(Profile::load(name, folder, &mut |path: &Path| fs::read(path))?)
}

fn profiles_in(folder: &Path, names: &[String]) -> Result<Vec<Profile>> {
    let mut profiles: Vec<Profile> = Vec::new();
    for name in names {
        let new = profile_in(folder, name)?;
        match profiles.iter().find(|old| old.name == new.name) {
            Some(old) => ensure!(*old == new, "two different profiles have the name `{}`", new.name),
            None => profiles.push(new),
        }
    }
    Ok(profiles)
}
