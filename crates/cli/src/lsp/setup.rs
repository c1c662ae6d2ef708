//! How a document is to be judged, by its `clarify.toml` as it is on disk now.

use std::fs;
use std::path::Path;

use anyhow::Result;
use clarify_front::{Options, Profile};
use clarify_lint::Request;
use clarify_report::{Config, Rule};

const DEFAULT_PROFILE: &str = "cl3.0-max";

pub struct Setup {
    pub options: Options,
    pub profiles: Vec<Profile>,
    allow: Vec<Rule>,
}

impl Setup {
    pub fn of(file: &Path) -> Result<Self> {
        let config = Config::find(file.parent().unwrap_or(file))?;
        let mut choices = config.for_file(file);
        if choices.profiles.is_empty() {
            choices.profiles.push(DEFAULT_PROFILE.to_owned());
        }
        let mut options = Options::parse(&choices.options)?;
        options.include_dirs.iter_mut().for_each(|dir| *dir = config.folder().join(&dir));
        let load = |name: &String| Profile::load(name, config.folder(), &mut |path: &Path| fs::read(path));
        let profiles = choices.profiles.iter().map(load).collect::<Result<_, _>>()?;
        Ok(Self { options, profiles, allow: choices.allow.into_iter().collect() })
    }

    pub fn request<'a>(&'a self, name: &'a str, source: &'a [u8]) -> Request<'a> {
        Request { name, source, options: &self.options, profiles: &self.profiles, allowed: &self.allow }
    }
}
