//! A file that the user has named for a report, a trace or a profile.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::inputs::{Identity, Inputs};
use crate::replace::{Replacement, links, writable};

pub struct Destination {
    pub path: PathBuf,
    /// Such as "report".
    contents: &'static str,
    /// A device, a pipe or an open descriptor, which is written to and never replaced.
    stream: Option<File>,
}

impl Destination {
    /// Changes nothing, but fails now if the file cannot be written, so that a bad path does not cost a long run.
    pub fn open(path: &Path, contents: &'static str, inputs: &Inputs) -> Result<Self> {
        let mut destination = Self { path: path.to_owned(), contents, stream: None };
        destination.spare(inputs)?;
        destination.stream = stream(path).with_context(|| destination.failure())?;
        if destination.stream.is_none() {
            draft(path).with_context(|| destination.failure())?;
        }
        Ok(destination)
    }

    /// The regular file that writing would replace or make.
    pub fn replaced(&self) -> Option<&Path> {
        self.stream.is_none().then_some(&self.path)
    }

    pub fn failure(&self) -> String {
        format!("cannot write the {} to {}", self.contents, self.path.display())
    }

    /// Fails if it is one of the inputs.
    pub fn spare(&self, inputs: &Inputs) -> Result<()> {
        inputs.protect_from(&self.path).with_context(|| self.failure())
    }

    /// An old file stays as it is unless `fill` succeeds.
    pub fn write(&self, fill: impl FnOnce(File) -> io::Result<()>) -> Result<()> {
        self.try_write(fill).with_context(|| self.failure())
    }

    fn try_write(&self, fill: impl FnOnce(File) -> io::Result<()>) -> Result<()> {
        if let Some(stream) = &self.stream {
            return Ok(fill(stream.try_clone()?)?);
        }
        let (mut draft, replacement) = draft(&self.path)?;
        fill(draft.try_clone()?)?;
        match replacement.map(Replacement::commit) {
            Some(Err(error)) if forbids_renaming(&error) => {}
            Some(committed) => return Ok(committed?),
            None => {}
        }
        draft.rewind()?;
        Ok(io::copy(&mut draft, &mut File::create(&self.path)?).map(drop)?)
    }
}

/// Fails if one would replace another.
pub fn keep_apart<'a>(all: impl Iterator<Item = &'a Destination> + Clone) -> Result<()> {
    for (one, other) in all.filter(|it| it.stream.is_none()).tuple_combinations() {
        let (what, path) = (format!("the {} and the {}", one.contents, other.contents), one.path.display());
        ensure!(
            Identity::of(&one.path) != Identity::of(&other.path),
            "{what} both name {path}; give each a file of its own"
        );
    }
    Ok(())
}

/// Where the new contents are gathered: beside the file if they can take its place, or else to be copied into it.
fn draft(path: &Path) -> Result<(File, Option<Replacement>)> {
    let exists = writable(path)?.is_some();
    match Replacement::begin(path) {
        Ok(replacement) => Ok((replacement.file().try_clone()?, Some(replacement))),
        Err(error) if exists && error.downcast_ref().is_some_and(forbids_renaming) => Ok((tempfile::tempfile()?, None)),
        Err(error) => Err(error),
    }
}

/// A file may be open to us in a folder that is not, or be mounted by itself, as in a container.
fn forbids_renaming(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy)
}

fn stream(path: &Path) -> io::Result<Option<File>> {
    // Where the shell has redirected our own output to a file, we go on after what is there.
    for own in [io::stdout().as_fd(), io::stderr().as_fd()] {
        let own = File::from(own.try_clone_to_owned()?);
        let metadata = own.metadata()?;
        if Identity::of(path) == (Identity::Existing { device: metadata.dev(), inode: metadata.ino() }) {
            return Ok(Some(own));
        }
    }
    let real_folder = |link: PathBuf| fs::canonicalize(link.parent()?).ok();
    let is_descriptor = links(path).filter_map(real_folder).any(|folder| folder.starts_with("/proc"));
    let is_stream = is_descriptor || path.exists() && !path.is_file();
    is_stream.then(|| File::options().append(true).open(path)).transpose()
}
