//! `--fix`: writes the mended files.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clarify_lint::mend;
use indexmap::IndexMap;
use tempfile::NamedTempFile;

use super::Failures;
use super::files::{File, identity};
use super::results::Results;

/// Mending a header for one file can uncover a fix for another that includes it.
const MOST_ROUNDS: usize = 4;

/// Returns the files that changed, and leaves in `results` what is still wrong.
pub(super) fn apply<'f>(files: &'f [File], results: &mut Results<'f>, failures: &mut Failures) -> Vec<PathBuf> {
    let mut changed = IndexMap::new();
    for _ in 0..MOST_ROUNDS {
        // In turn, so that each file sees what the others have done to the headers that they share.
        let fixable = results.files.iter().filter(|checked| checked.has_fixes);
        let written: Vec<_> = fixable.flat_map(|checked| mend_file(checked.file, failures)).collect();
        if written.is_empty() {
            break;
        }
        changed.extend(written.into_iter().map(|path| (identity(&path), path)));
        *results = Results::of(files, failures);
    }
    changed.into_values().collect()
}

fn mend_file(file: &File, failures: &mut Failures) -> Vec<PathBuf> {
    let Some(mended) = failures.note(file.submit(mend)) else { return Vec::new() };
    let write = |(name, contents): (String, Vec<u8>)| {
        let path = if name == file.name { file.path.clone() } else { PathBuf::from(&name) };
        failures.note(replace(&path, &contents).with_context(|| format!("cannot fix {name}"))).map(|()| path)
    };
    mended.files.into_iter().filter_map(write).collect()
}

/// Leaves the old contents or the new, whenever it is cut short. A symbolic link stays, and its target changes.
fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let target = fs::canonicalize(path)?;
    let old = fs::metadata(&target)?;
    ensure!(old.is_file(), "it is not a regular file");
    ensure!(!old.permissions().readonly(), "it is read-only");
    let mut new = NamedTempFile::new_in(target.with_file_name(""))?;
    new.write_all(contents)?;
    // Only root may give a file away; for others, the new one is their own.
    let _ = fchown(&new, Some(old.uid()), Some(old.gid()));
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    new.persist(&target)?;
    Ok(())
}
