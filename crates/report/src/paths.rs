//! Paths as their reader knows them: from the working directory, or from the root of the repository.

use std::path::{self, Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

static HERE: LazyLock<PathBuf> = LazyLock::new(|| env::current_dir().unwrap_or_default());

/// The root of the repository that a folder is in.
pub fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| [".git", ".hg"].iter().any(|mark| it.join(mark).exists()))
}

/// That of the repository that Clarify was started in, or else the working directory.
pub fn root() -> &'static Path {
    static ROOT: LazyLock<&Path> = LazyLock::new(|| repository(&HERE).unwrap_or(&HERE));
    &ROOT
}

/// `None` if the file is not under the [`root`].
pub fn from_root(file: &str) -> Option<String> {
    let within = |path: PathBuf| Some(path.strip_prefix(root()).ok()?.to_str()?.to_owned());
    let is_plain = |path: &PathBuf| path.components().all(|part| part != Component::ParentDir);
    path::absolute(file).ok().filter(is_plain).and_then(within).or_else(|| within(fs::canonicalize(file).ok()?))
}

pub fn from_here(file: &str) -> &str {
    Path::new(file).strip_prefix(&*HERE).ok().filter(|_| HERE.parent().is_some()).and_then(Path::to_str).unwrap_or(file)
}
