//! One source or module with all that its compilation reads.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use clarify_front::Resolver;
use clarify_ir::Module;
use clarify_report::journal;
use clarify_spirv::{Specialisation, Spirv};
use serde::{Deserialize, Serialize};

/// Contents by name.
pub type Files = BTreeMap<Vec<u8>, Vec<u8>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub source: Vec<u8>,
    /// Present if the source is SPIR-V.
    pub specialisation: Option<Specialisation>,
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
        Self { source: source.to_vec(), specialisation: None, options, headers, includes: None, tree: None }
    }

    pub fn of_spirv(module: &[u8], options: &[u8], specialisation: Specialisation) -> Self {
        Self { specialisation: Some(specialisation), ..Self::new(module, options, Files::new()) }
    }

    pub fn is_spirv(&self) -> bool {
        self.specialisation.is_some()
    }

    /// Absent if it is OpenCL C. `is_whole` is as for [`Spirv::lower`].
    pub fn lower_spirv(&self, is_whole: bool) -> Option<clarify_spirv::Result<Module>> {
        let specialisation = self.specialisation.as_ref()?;
        Some(Spirv::parse(&self.source).and_then(|module| module.lower(specialisation, is_whole)))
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
