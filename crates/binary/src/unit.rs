//! One source with all that its compilation reads.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use clarify_front::Resolver;
use clarify_report::journal;
use serde::{Deserialize, Serialize};

/// Contents by name.
pub type Files = BTreeMap<Vec<u8>, Vec<u8>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub source: Vec<u8>,
    pub options: String,
    /// Those given to `clCompileProgram`.
    pub headers: Files,
    /// What was read from disk. Absent until the unit has been compiled once.
    pub includes: Option<Files>,
    /// What it compiled to, kept from its compilation until it is part of an executable.
    #[serde(skip)]
    pub tree: Option<Arc<clarify_front::Unit>>,
}

impl Unit {
    pub fn new(source: &[u8], options: &[u8], headers: Files) -> Self {
        let options = String::from_utf8_lossy(options).into();
        Self { source: source.to_vec(), options, headers, includes: None, tree: None }
    }

    /// The source and its headers. The first opening records the files that it reads, and later ones get the same.
    pub fn open(&mut self) -> (&[u8], impl Resolver) {
        let from_disk = self.includes.is_none();
        (&self.source, Includes { headers: &self.headers, read: self.includes.get_or_insert_default(), from_disk })
    }
}

struct Includes<'a> {
    headers: &'a Files,
    read: &'a mut Files,
    from_disk: bool,
}

impl Resolver for Includes<'_> {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        let name = path.as_os_str().as_bytes();
        if self.from_disk && !self.read.contains_key(name) {
            self.read.insert(name.to_vec(), fs::read(path).inspect(|text| journal::note_header(text))?);
        }
        self.read.get(name).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn embedded(&mut self, name: &str) -> Option<Vec<u8>> {
        self.headers.get(name.as_bytes()).cloned()
    }
}
