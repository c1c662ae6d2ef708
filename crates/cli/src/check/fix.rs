//! `--fix`: writes the mended files.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clarify_lint::mend;
use indexmap::IndexMap;

use super::Failures;
use super::files::{File, identity};
use super::results::Results;
use crate::replace::Replacement;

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
    let Some((mended, _)) = failures.note(file.submit(mend)) else { return Vec::new() };
    let write = |(name, contents): (String, Vec<u8>)| {
        let path = if name == file.name { file.path.clone() } else { PathBuf::from(&name) };
        failures.note(replace(&path, &contents).with_context(|| format!("cannot fix {name}"))).map(|()| path)
    };
    mended.files.into_iter().filter_map(write).collect()
}

fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let replacement = Replacement::begin(path)?;
    replacement.file().write_all(contents)?;
    Ok(replacement.commit()?)
}
