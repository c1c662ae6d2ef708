//! The lines of Python that this thread is running.

use std::path::PathBuf;
use std::sync::LazyLock;

use indexmap::IndexMap;
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::library::Library;
use crate::python::{self, Locked};

const MOST_FRAMES: usize = 48;
const MOST_LINES: usize = 10;
/// The starts of the names of the libraries that make a call just as Python asks, and hold no lock of their own.
const BINDINGS: [&str; 4] = ["_cl.", "libffi", "_ctypes.", "_cffi_backend."];
/// The files of PyOpenCL that only pass calls on.
const THIN_FILES: [&str; 4] = ["__init__.py", "_monkeypatch.py", "cache.py", "invoker.py"];

/// The name of each file that a frame has been in.
static FILES: LazyLock<RwLock<IndexMap<Vec<u8>, Author, FxBuildHasher>>> = LazyLock::new(RwLock::default);

/// From the innermost that is no wrapper to the user's own, and the user's next.
pub type Lines = SmallVec<[Line; 2]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Line {
    file: u32,
    pub number: u32,
    pub author: Author,
}

/// Whose a file is. The greater is the better one to point at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Author {
    Wrapper,
    /// Its arrays and algorithms.
    PyOpenCl,
    Package,
    User,
}

/// `caller` is an address in the native code that made the call.
pub fn current_lines(caller: Option<usize>) -> Lines {
    let (mut lines, mut frames) = (Lines::new(), 0..MOST_FRAMES);
    let Some(python) = Locked::take(|| caller.is_some_and(is_in_binding)) else { return lines };
    python.walk(|name, number| {
        let (line, had_user) = (Line::new(name, number), lines.last().is_some_and(|last| last.author == Author::User));
        if line.author == Author::User || line.author > Author::Wrapper && !had_user && lines.len() < MOST_LINES {
            lines.push(line);
        }
        !had_user && frames.next().is_some()
    });
    lines
}

fn is_in_binding(address: usize) -> bool {
    static KNOWN: LazyLock<RwLock<FxHashMap<usize, bool>>> = LazyLock::new(RwLock::default);
    let known = KNOWN.read().get(&address).copied();
    known.unwrap_or_else(|| {
        let is_binding = Library::at(address).is_some_and(|library| is_binding(&library));
        *KNOWN.write().entry(address).or_insert(is_binding)
    })
}

pub fn is_binding(library: &Library) -> bool {
    BINDINGS.iter().any(|start| library.name().starts_with(start))
}

/// Whether this is the interpreter's own code.
pub fn is_in(library: &Library) -> bool {
    python::code_address().is_some_and(|address| library.code.contains(&address))
}

impl Line {
    fn new(name: &[u8], number: u32) -> Self {
        let known = FILES.read().get_full(name).map(|(index, _, &author)| (index, author));
        let (file, author) = known.unwrap_or_else(|| {
            let author = Author::of(&String::from_utf8_lossy(name));
            (FILES.write().insert_full(name.to_vec(), author).0, author)
        });
        Self { file: file as u32, number, author }
    }

    pub fn file(self) -> PathBuf {
        FILES
            .read()
            .get_index(self.file as usize)
            .map(|(name, _)| String::from_utf8_lossy(name).into_owned())
            .unwrap_or_default()
            .into()
    }
}

impl Author {
    fn of(file: &str) -> Self {
        let is_generated = file.starts_with('<') && !["<string>", "<stdin>"].contains(&file);
        match file.rsplit_once("-packages/pyopencl/") {
            _ if is_generated || file.contains("-packages/pytools/") => Self::Wrapper,
            Some((_, name)) if THIN_FILES.contains(&name) => Self::Wrapper,
            Some(_) => Self::PyOpenCl,
            None if ["-packages/", "/lib/python3", "/lib64/python3"].iter().any(|part| file.contains(part)) => {
                Self::Package
            }
            None => Self::User,
        }
    }
}
