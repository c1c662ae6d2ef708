//! The stack of open files, and the search for headers.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use clarify_report::Rule;
use clarify_report::text::foreign_encoding;
use rustc_hash::FxHashMap;

use super::Preprocessor;
use crate::lexer::{Lexer, Text};
use crate::{Diagnostic, Span, Symbol, TextKind, Token, TokenKind, limits};

const STANDARD_HEADERS: &str = "assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal \
    stdarg stdatomic stdbool stddef stdint stdio stdlib string tgmath time wchar wctype";

/// Reads the files that `#include` names. The preprocessor does the searching.
pub trait Resolver {
    /// An error of kind [`io::ErrorKind::NotFound`] lets the search go on.
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>>;

    /// A header given to `clCompileProgram` under this name. These come before any folder.
    fn embedded(&mut self, _name: &str) -> Option<Vec<u8>> {
        None
    }
}

impl<F: FnMut(&Path) -> io::Result<Vec<u8>>> Resolver for F {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self(path)
    }
}

/// For sources that stand alone.
pub struct NoIncludes;

impl Resolver for NoIncludes {
    fn read(&mut self, _: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

pub(super) struct File {
    path: PathBuf,
    bytes: Arc<[u8]>,
    text: Rc<Text>,
}

impl File {
    fn new(path: PathBuf, bytes: Arc<[u8]>) -> Rc<Self> {
        Rc::new(Self { path, text: Rc::new(Text::new(&bytes)), bytes })
    }

    /// Many paths lead to one file, and only the resolver knows the file system.
    fn is_same_as(&self, other: &File) -> bool {
        self.path.file_name() == other.path.file_name() && self.bytes == other.bytes
    }
}

pub(super) struct OpenFile {
    file: Rc<File>,
    pub(super) lexer: Lexer,
    pub(super) origin: TextKind,
    /// How many conditionals were open before it.
    pub(super) outer_conditionals: usize,
    /// Lines with a token that have been begun.
    pub(super) lines_read: usize,
}

pub(super) struct Files<'a> {
    resolver: &'a mut dyn Resolver,
    pub(super) open: Vec<OpenFile>,
    read: FxHashMap<PathBuf, Option<Rc<File>>>,
    /// Files that have nothing to say while this macro is defined.
    guards: FxHashMap<PathBuf, Symbol>,
    once: Vec<Rc<File>>,
    bytes_opened: usize,
}

pub(super) struct HeaderName {
    name: String,
    quoted: bool,
}

impl<'a> Files<'a> {
    pub(super) fn new(resolver: &'a mut dyn Resolver) -> Self {
        let (read, guards) = Default::default();
        Self { resolver, open: Vec::new(), read, guards, once: Vec::new(), bytes_opened: 0 }
    }

    pub(super) fn close_all(&mut self) {
        self.open.clear();
    }

    pub(super) fn mark_once(&mut self) {
        self.once.extend(self.open.last().map(|open| open.file.clone()));
    }

    pub(super) fn mark_guarded(&mut self, guard: Symbol) {
        self.guards.extend(self.open.last().map(|open| (open.file.path.clone(), guard)));
    }

    pub(super) fn find(&mut self, header: &HeaderName, dirs: &[PathBuf]) -> io::Result<Option<Rc<File>>> {
        if let Some(bytes) = self.resolver.embedded(&header.name) {
            return Ok(Some(File::new(PathBuf::from(&header.name), bytes.into())));
        }
        let includer = self.open.last().map(|open| open.file.clone()).filter(|_| header.quoted);
        let beside = includer.as_ref().and_then(|file| file.path.parent());
        // Drivers also search the working directory.
        for dir in beside.into_iter().chain(dirs.iter().map(PathBuf::as_path)).chain([Path::new("")]) {
            if let Some(file) = self.read(dir.join(&header.name))? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    /// Where `#include_next` searches: the folders after the one that holds the current file.
    fn dirs_after_current<'d>(&self, dirs: &'d [PathBuf]) -> &'d [PathBuf] {
        let holds = |dir: &PathBuf| self.open.last().is_some_and(|open| open.file.path.starts_with(dir));
        let holders = dirs.iter().zip(1..).filter(|(dir, _)| holds(dir));
        &dirs[holders.max_by_key(|(dir, _)| dir.components().count()).map_or(0, |(_, next)| next)..]
    }

    fn read(&mut self, path: PathBuf) -> io::Result<Option<Rc<File>>> {
        use io::ErrorKind::{IsADirectory, NotADirectory, NotFound};
        if let Some(known) = self.read.get(&path) {
            return Ok(known.clone());
        }
        // A header given to `clCompileProgram` may name another relative to itself.
        let embedded = path.to_str().and_then(|name| self.resolver.embedded(name));
        let file = match embedded.map_or_else(|| self.resolver.read(&path), Ok) {
            Ok(bytes) => Some(File::new(path.clone(), bytes.into())),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory) => None,
            Err(error) => return Err(error),
        };
        self.read.insert(path, file.clone());
        Ok(file)
    }
}

impl Preprocessor<'_> {
    pub(super) fn open_text(&mut self, name: &str, text: &[u8], origin: TextKind) {
        self.open(File::new(name.into(), text.into()), origin);
    }

    fn open(&mut self, file: Rc<File>, origin: TextKind) {
        if origin != TextKind::Generated {
            self.files.bytes_opened += file.bytes.len();
        }
        let span = if let TextKind::Included(span) = origin { span } else { Span::default() };
        if let Some(encoding) = foreign_encoding(&file.bytes) {
            let what = if origin == TextKind::Main { "the source" } else { "this header" };
            return self.abandon(span, format!("{what} is in {encoding}, which drivers cannot read; save it as UTF-8"));
        }
        if self.files.bytes_opened > limits::SOURCE_BYTES {
            return self
                .abandon(span, format!("the source is larger than the limit of {} MiB", limits::SOURCE_BYTES >> 20));
        }
        let base = self.output.sources.add_file(file.path.to_string_lossy().into_owned(), file.bytes.clone(), origin);
        let lexer = Lexer::new(file.text.clone(), base);
        self.files.open.push(OpenFile {
            file,
            lexer,
            origin,
            outer_conditionals: self.conditionals.len(),
            lines_read: 0,
        });
    }

    pub(super) fn include(&mut self, directive: Span, line: &[Token], is_next: bool) {
        let span = line.first().zip(line.last()).map_or(directive, |(first, last)| first.span.to(last.span));
        let Some(mut header) = self.header_name(line) else {
            return self.abandon(span, "`#include` needs a name in quotes or angle brackets");
        };
        if self.files.open.len() > limits::INCLUDE_DEPTH {
            return self.abandon(span, format!("includes nest deeper than the limit of {}", limits::INCLUDE_DEPTH));
        }
        let mut dirs = &self.language.options().include_dirs[..];
        if is_next {
            (dirs, header.quoted) = (self.files.dirs_after_current(dirs), false);
        }
        let name = &header.name;
        match self.files.find(&header, dirs) {
            Ok(Some(file)) => {
                let guarded = self.files.guards.get(&file.path).is_some_and(|&guard| self.macros.is_defined(guard));
                if !guarded && !self.files.once.iter().any(|once| once.is_same_as(&file)) {
                    self.open(file, TextKind::Included(span));
                }
            }
            Ok(None) if STANDARD_HEADERS.split(' ').any(|stem| name.strip_suffix(".h") == Some(stem)) => {
                let message = format!("OpenCL C does not have the standard header `{name}`");
                let help = "delete the line: the built-in functions need no header";
                self.report(Diagnostic::error(Rule::UnsupportedC99, span, message).with_help(help));
            }
            Ok(None) => self.abandon(span, format!("cannot find the header `{name}`; name its folder with `-I`")),
            Err(error) => self.abandon(span, format!("cannot read the header `{name}`: {error}")),
        }
    }

    pub(super) fn header_name(&mut self, tokens: &[Token]) -> Option<HeaderName> {
        let tokens = match tokens.first()?.kind {
            TokenKind::Identifier => self.expand_line(tokens),
            _ => tokens.to_vec(),
        };
        let (&first, rest) = tokens.split_first()?;
        let name = match first.kind {
            TokenKind::String => self.spelling(first).strip_prefix('"')?.strip_suffix('"')?.to_owned(),
            TokenKind::Lt => self.text_of(&rest[..rest.iter().position(|token| token.kind == TokenKind::Gt)?]),
            _ => return None,
        };
        Some(HeaderName { name, quoted: first.kind == TokenKind::String })
    }
}
