//! The texts of programs, which may exist only in the process that built them.
//!
//! A text is named after its contents, so every process and every run agrees on the name. The run's folder holds them
//! all while it lasts, and those that a finding points into are then copied to a folder that outlives it.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use super::settings::run;
use crate::Location;

/// What messages call the text of a program. If any checks are on, the text is kept for the report.
pub fn name_source(text: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(text);
    let digest = format!("{:012x}", hasher.finish() >> 16);
    if let Some(run) = run().filter(|_| !super::checks().is_empty()) {
        match File::create_new(run.folder.join(file_name(&digest))).and_then(|mut file| file.write_all(text)) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                super::complain(format_args!("cannot keep a program's text in {}: {error}", run.folder.display()));
            }
            _ => {}
        }
    }
    format!("<program {digest}>")
}

fn file_name(digest: &str) -> String {
    format!("{digest}.cl")
}

fn digest_in(location: &Location) -> Option<&str> {
    let digest = location.file.strip_prefix("<program ")?.strip_suffix('>')?;
    // `#line` can give any name.
    digest.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(digest)
}

/// The program or file that a location is in, or nothing if it is not at hand.
pub(super) fn read(location: &Location, run: &Path) -> Vec<u8> {
    let path = digest_in(location).map_or_else(|| location.file.as_str().into(), |digest| run.join(file_name(digest)));
    if location.line > 0 && path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() }
}

/// If the location is in a program's text, copies that from `run` to `lasting` and points the location there.
pub(super) fn save(location: &mut Location, run: &Path, lasting: &Path) -> io::Result<()> {
    let Some(digest) = digest_in(location) else { return Ok(()) };
    let (kept, saved) = (run.join(file_name(digest)), lasting.join(file_name(digest)));
    if kept.exists() {
        // Kernels may be secret.
        DirBuilder::new().recursive(true).mode(0o700).create(lasting)?;
        fs::copy(kept, &saved)?;
        location.file = saved.to_string_lossy().into_owned();
    }
    Ok(())
}
