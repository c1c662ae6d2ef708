//! Turns the paths on the command line into the files to check.

use std::collections::HashSet;
use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result, anyhow};
use clarify_front::Resolver;
use clarify_lint::Request;
use ignore::{WalkBuilder, WalkState};

use super::Failures;
use crate::project::{Project, Setup, read_source};

const EXTENSIONS: [&str; 3] = ["cl", "ocl", "spv"];

pub struct File {
    pub path: PathBuf,
    /// The path as text.
    pub name: String,
    pub setup: Arc<Setup>,
}

impl File {
    /// Gives the file, as it is now, to [`clarify_lint::judge`] or its like. Also tells which headers that read.
    pub fn submit<T>(&self, to: fn(&Request, &mut dyn Resolver) -> T) -> Result<(T, HashSet<PathBuf>)> {
        let source = fs::read(&self.path).with_context(|| format!("cannot read {}", self.name))?;
        let mut headers = HashSet::new();
        let mut read = |path: &Path| read_source(path).inspect(|_| _ = headers.insert(path.to_owned()));
        let work = || to(&self.setup.request(&self.name, &source), &mut read);
        let done = panic::catch_unwind(AssertUnwindSafe(work));
        Ok((done.map_err(|_| anyhow!("Clarify itself failed on {}", self.name))?, headers))
    }
}

/// In the order of the arguments, and within a folder by path. A file that is reached twice comes once.
pub fn gather(arguments: &[PathBuf], project: &mut Project, failures: &mut Failures) -> Vec<File> {
    let mut paths = Vec::new();
    for argument in arguments {
        if argument.is_dir() {
            paths.extend(kernels_in(argument, project, failures));
        } else {
            paths.push(argument.clone());
        }
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(identity(path)));
    let file = |path: PathBuf| {
        let setup = failures.note(project.setup(&path))?;
        Some(File { name: path.to_string_lossy().into_owned(), path, setup })
    };
    paths.into_iter().filter_map(file).collect()
}

/// What all the paths to one file have in common.
pub fn identity(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn kernels_in(folder: &Path, project: &mut Project, failures: &mut Failures) -> Vec<PathBuf> {
    let found = walk(folder).into_iter().filter_map(|entry| failures.note(entry.map_err(anyhow::Error::msg)));
    let mut paths: Vec<_> = found.collect();
    // A faulty `clarify.toml` is reported when the file is set up.
    paths.retain(|path| !project.config(path).is_ok_and(|config| config.excludes(path)));
    if paths.is_empty() {
        let reason = "has no *.cl, *.ocl or *.spv file that is not hidden, ignored or excluded";
        failures.0.insert(format!("{} {reason}", folder.display()));
    }
    paths
}

fn walk(folder: &Path) -> Vec<Result<PathBuf, String>> {
    let (sender, receiver) = mpsc::channel();
    WalkBuilder::new(folder).build_parallel().run(|| {
        Box::new(|entry| {
            let entry = entry.map(|entry| entry.into_path()).map_err(|error| format!("cannot search {error}"));
            if entry.as_deref().map_or(true, is_kernel) {
                let shortened = entry.map(|path| path.strip_prefix(".").unwrap_or(&path).to_owned());
                sender.send(shortened).expect("the receiver outlives the walk");
            }
            WalkState::Continue
        })
    });
    let mut entries: Vec<_> = receiver.try_iter().collect();
    entries.sort();
    entries
}

/// A broken link counts, so that it is reported.
fn is_kernel(path: &Path) -> bool {
    let is_named_so = path.extension().is_some_and(|found| EXTENSIONS.iter().any(|it| found.eq_ignore_ascii_case(it)));
    is_named_so && fs::metadata(path).map_or(true, |metadata| metadata.is_file())
}
