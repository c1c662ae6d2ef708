//! The files that a program's text may have come from, the likeliest first.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{env, fs};

use clarify_report::text::decode;
use clarify_report::{SAVED_PROGRAMS, holds_findings, library_of, paths};
use ignore::{DirEntry, WalkBuilder};
use itertools::Itertools;

use super::squeezed::Squeezed;

const SUFFIXES: &str = "cl ocl clh clc clcpp opencl c h cc hh cpp hpp cxx hxx inc inl cu cuh py pyx rs go java kt jl js ts cs lua \
    rb f90 m mm mako j2 jinja jinja2 tmpl tpl template in txt";
/// What marks the top of a project outside a repository, and a folder that holds only copies.
const PROJECT_MARKS: [&str; 5] = ["CMakeLists.txt", "Makefile", "pyproject.toml", "Cargo.toml", "clarify.toml"];
const BUILD_MARKS: [&str; 3] = ["CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg"];
const LARGEST_FILE: u64 = 8 << 20;
/// Of one walk.
const MOST_ENTRIES: usize = 50_000;
/// Of all files.
const MOST_BYTES: u64 = 128 << 20;

pub struct Source {
    pub path: PathBuf,
    pub text: String,
    pub squeezed: Squeezed,
}

/// Reads each file and each folder once.
#[derive(Default)]
pub struct Search {
    files: HashMap<PathBuf, Option<Rc<Source>>>,
    walks: HashMap<(PathBuf, bool), Vec<PathBuf>>,
    bytes: u64,
}

impl Search {
    pub fn read(&mut self, path: &Path) -> Option<Rc<Source>> {
        let read = |path: &PathBuf| {
            let size = fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?.len();
            self.bytes = Some(self.bytes + size).filter(|&all| all <= MOST_BYTES)?;
            let text = decode(&fs::read(path).ok()?).into_owned();
            // A baseline, a report or a log quotes programs, and is the source of none.
            let may_be_source = !text.contains('\0') && !holds_findings(&text);
            may_be_source.then(|| Rc::new(Source { path: path.clone(), squeezed: Squeezed::new(&text), text }))
        };
        self.files.entry(fs::canonicalize(path).ok()?).or_insert_with_key(read).clone()
    }

    /// The files in these folders, or if `is_wide` in the projects around them.
    pub fn around(&mut self, folders: &[PathBuf], is_wide: bool) -> Vec<PathBuf> {
        let tops = folders.iter().map(|folder| if is_wide { project_of(folder) } else { folder }).unique();
        let mut found =
            |top: &Path| self.walks.entry((top.into(), is_wide)).or_insert_with(|| walk(top, is_wide)).clone();
        tops.flat_map(&mut found).collect()
    }
}

fn project_of(folder: &Path) -> &Path {
    let library = |folder: &Path| library_of(&folder.to_string_lossy()).map(str::to_owned);
    let is_marked = |folder: &&Path| PROJECT_MARKS.iter().any(|mark| folder.join(mark).exists());
    let top = match library(folder) {
        Some(name) => folder.ancestors().take_while(|it| library(it).as_ref() == Some(&name)).last(),
        None => paths::repository(folder)
            .or_else(|| folder.ancestors().skip_while(|it| !is_marked(it)).take_while(is_marked).last()),
    };
    top.unwrap_or(folder)
}

fn walk(top: &Path, is_wide: bool) -> Vec<PathBuf> {
    let shared = ["/".into(), "/tmp".into(), env::temp_dir()];
    let is_shared = shared.into_iter().chain(env::home_dir()).any(|folder| folder == top);
    // Runs and libraries keep the text of programs in these two, which CI often puts in the checkout.
    let scratch = dirs::cache_dir().into_iter().chain([env::temp_dir()]).flat_map(fs::canonicalize).collect_vec();
    let holds_copies = move |entry: &DirEntry| {
        entry.file_type().is_some_and(|it| it.is_dir())
            && (entry.path().ends_with(SAVED_PROGRAMS)
                || fs::canonicalize(entry.path()).is_ok_and(|folder| scratch.contains(&folder))
                || BUILD_MARKS.iter().any(|mark| entry.path().join(mark).exists()))
    };
    if BUILD_MARKS.iter().any(|mark| top.join(mark).exists())
        && !PROJECT_MARKS.iter().any(|mark| top.join(mark).exists())
    {
        return Vec::new();
    }
    let mut walk = WalkBuilder::new(top);
    // A package in an ignored environment is searched all the same.
    walk.parents(false).max_depth((is_shared || !is_wide).then_some(1)).sort_by_file_name(Ord::cmp);
    let entries = walk.filter_entry(move |entry| !holds_copies(entry)).build().take(MOST_ENTRIES).flatten();
    let rank = |path: &PathBuf| SUFFIXES.split(' ').position(|suffix| path.extension().is_some_and(|it| it == suffix));
    entries.map(DirEntry::into_path).filter(|path| rank(path).is_some()).sorted_by_cached_key(rank).collect()
}
