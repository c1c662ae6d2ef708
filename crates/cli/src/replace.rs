//! Replaces a file so that it holds its old contents or all of the new, whenever the command is cut short.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use tempfile::NamedTempFile;

/// As many as the kernel follows.
const MOST_LINKS: usize = 40;

/// The new contents of a file. Dropping it leaves the old.
pub struct Replacement {
    draft: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    /// A symbolic link stays, and its target changes. The file need not exist.
    pub fn begin(path: &Path) -> Result<Self> {
        let target = links(path).last().expect("the path itself comes first");
        let old = writable(path)?;
        let folder = Path::new(".").join(target.parent().unwrap_or(&target));
        let mode = old.as_ref().map_or(Permissions::from_mode(0o666), fs::Metadata::permissions);
        // The error of a draft would name the draft.
        fs::metadata(&folder)?;
        let draft = tempfile::Builder::new().prefix(".clarify-").permissions(mode.clone()).tempfile_in(folder)?;
        if let Some(old) = old {
            // Only root may give a file away; for others, the new one is their own.
            let _ = fchown(&draft, Some(old.uid()), Some(old.gid()));
            draft.as_file().set_permissions(mode)?;
        }
        Ok(Self { draft, target })
    }

    pub fn file(&self) -> &File {
        self.draft.as_file()
    }

    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.draft.persist(self.target).map(drop).map_err(|failure| failure.error)
    }
}

/// Describes the file, if there is one. Refuses one that is not to be replaced.
pub fn writable(path: &Path) -> Result<Option<fs::Metadata>> {
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    ensure!(old.is_file(), "it is not a regular file");
    ensure!(!old.permissions().readonly(), "it is read-only");
    File::options().write(true).open(path)?;
    Ok(Some(old))
}

/// The path, and each that its symbolic links lead through.
pub fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS)
}
