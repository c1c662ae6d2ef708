//! Where findings point: into the user's own files, or else at an instruction of the module.

use std::fs;
use std::sync::{Arc, OnceLock};

use clarify_ir::{Loc, Position, PositionData, Source};
use clarify_report::{Location, is_library_file};
use cranelift_entity::{EntityRef, PrimaryMap};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use crate::debug::{Cursor, Debug, Line};
use crate::stream::Id;

const LARGEST_SOURCE: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Spot {
    Line {
        file: usize,
        line: u32,
        column: u32,
    },
    /// The offset of an instruction.
    Word(u32),
}

struct File {
    path: String,
    is_library: bool,
    /// Empty if it cannot be read. That waits until a finding needs it.
    lines: OnceLock<Vec<Vec<u8>>>,
}

#[derive(Default)]
pub struct Positions {
    files: IndexMap<Id, File, FxBuildHasher>,
    spots: IndexSet<Spot, FxBuildHasher>,
}

impl Positions {
    fn file(&mut self, debug: &Debug, id: Id) -> usize {
        let entry = self.files.entry(id);
        let number = entry.index();
        entry.or_insert_with(|| {
            let path = debug.string(id).unwrap_or_default();
            let is_library = path.is_empty() || is_library_file(&path);
            File { path, is_library, lines: OnceLock::new() }
        });
        number
    }

    pub fn is_in_library(&mut self, debug: &Debug, line: Line) -> bool {
        let file = self.file(debug, line.file);
        self.files[file].is_library
    }

    pub fn line(&mut self, debug: &Debug, Line { file, line, column }: Line) -> Loc {
        let file = self.file(debug, file);
        self.add(Spot::Line { file, line, column })
    }

    /// The innermost frame that the user wrote.
    pub fn users(&mut self, debug: &Debug, cursor: Cursor) -> Option<Loc> {
        let line = debug.frames(cursor).find(|&line| !self.is_in_library(debug, line))?;
        Some(self.line(debug, line))
    }

    pub fn word(&mut self, offset: u32) -> Loc {
        self.add(Spot::Word(offset))
    }

    fn add(&mut self, spot: Spot) -> Loc {
        Loc::at(Position::new(self.spots.insert_full(spot).0))
    }

    pub fn into_table(self) -> PrimaryMap<Position, PositionData> {
        let count = self.spots.len();
        let source: Arc<dyn Source> = Arc::new(self);
        (0..count).map(|index| PositionData { source: source.clone(), index }).collect()
    }
}

impl File {
    fn line(&self, number: u32) -> &[u8] {
        let read = || {
            let is_source = fs::metadata(&self.path).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_SOURCE);
            let text = is_source.then(|| fs::read(&self.path).ok()).flatten().unwrap_or_default();
            let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text);
            text.split(|&byte| byte == b'\n').map(|line| line.trim_ascii_end().to_vec()).collect()
        };
        self.lines.get_or_init(read).get((number as usize).wrapping_sub(1)).map_or(&[], Vec::as_slice)
    }
}

impl Source for Positions {
    fn locate(&self, index: usize) -> Location {
        match self.spots[index] {
            Spot::Word(offset) => Location::in_module(offset),
            Spot::Line { file, line, column } => {
                Location::at_point(&self.files[file].path, line, column, self.files[file].line(line))
            }
        }
    }

    fn spelling(&self, index: usize) -> Vec<&[u8]> {
        match self.spots[index] {
            Spot::Line { file, line, .. } => vec![self.files[file].line(line)],
            Spot::Word(_) => Vec::new(),
        }
    }
}
