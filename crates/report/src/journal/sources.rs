//! The texts of programs, which may exist only in the process that built them.
//!
//! A text is named after its contents, so every process and every run agrees on the name. The run's folder holds them
//! all while it lasts, and those that a finding points into are then copied to a folder that outlives it.

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use super::settings::run;
use crate::allow::Allowances;
use crate::{Finding, Location};

/// No larger file can have been compiled.
const MOST_BYTES: u64 = 64 << 20;

/// What messages call the text of a program. If any checks are on, the text is kept for the report.
pub fn name_source(text: &[u8]) -> String {
    let digest = digest(text);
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

/// Tells the run that a build has read a header, so that no output replaces it.
pub fn note_header(text: &[u8]) {
    if let Some(run) = run() {
        // A folder that cannot be written has been complained of.
        let _ = File::create_new(run.folder.join(digest(text)));
    }
}

/// Whether a file holds the text of a program or a header that was compiled in the run with this folder.
pub fn was_compiled(file: &Path, run: &Path) -> bool {
    let could_be = fs::metadata(file).is_ok_and(|metadata| (1..=MOST_BYTES).contains(&metadata.len()));
    let is_kept = |digest: String| run.join(&digest).exists() || run.join(file_name(&digest)).exists();
    could_be && fs::read(file).is_ok_and(|text| is_kept(digest(&text)))
}

fn digest(text: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    hasher.write(text);
    format!("{:012x}", hasher.finish() >> 16)
}

fn file_name(digest: &str) -> String {
    format!("{digest}.cl")
}

fn digest_in(location: &Location) -> Option<&str> {
    let digest = location.file.strip_prefix("<program ")?.strip_suffix('>')?;
    // `#line` can give any name.
    digest.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(digest)
}

/// The comments that allow run-time findings. Each program or file is read once.
pub(super) struct Comments<'a> {
    run: &'a Path,
    /// By name, with where each line starts.
    files: HashMap<String, (Allowances, Vec<usize>)>,
}

impl<'a> Comments<'a> {
    pub fn new(run: &'a Path) -> Self {
        Self { run, files: HashMap::new() }
    }

    /// Whether one allows the finding at one of its locations.
    pub fn allow(&mut self, found: &Finding) -> bool {
        let is_allowed = |location: &Location| {
            let (allowances, starts) = self.files.entry(location.file.clone()).or_insert_with(|| {
                let source = read_source(location, self.run);
                let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', &source).map(|end| end + 1));
                (Allowances::scan(&source), starts.collect())
            });
            let start = starts.get((location.line as usize).wrapping_sub(1));
            start.is_some_and(|&start| allowances.covers(found.rule, start))
                || Allowances::scan(location.text.as_bytes()).covers(found.rule, 0)
        };
        // The source rules, which name profiles, read such comments themselves.
        found.profiles.is_empty() && found.locations.iter().filter(|location| location.line > 0).any(is_allowed)
    }
}

/// The program or file that a location is in, or nothing if it is not at hand.
pub fn read_source(location: &Location, run: &Path) -> Vec<u8> {
    let path = digest_in(location).map_or_else(|| location.file.as_str().into(), |digest| run.join(file_name(digest)));
    if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() }
}

/// Copies each program that a location is in from `run` to `lasting`, and points the location there.
pub fn save_sources<'a>(
    locations: impl Iterator<Item = &'a mut Location>,
    run: &Path,
    lasting: &Path,
) -> io::Result<()> {
    let mut saved = HashSet::new();
    for location in locations {
        let Some(name) = digest_in(location).map(file_name).filter(|name| run.join(name).exists()) else { continue };
        if saved.insert(name.clone()) {
            // Kernels may be secret.
            DirBuilder::new().recursive(true).mode(0o700).create(lasting)?;
            fs::copy(run.join(&name), lasting.join(&name))?;
        }
        location.file = lasting.join(name).to_string_lossy().into_owned();
    }
    Ok(())
}
