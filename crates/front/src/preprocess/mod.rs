//! The C99 preprocessor.

use std::io;
use std::path::Path;

use crate::{Diagnostic, Interner, Language, Pragma, SourceMap, Token};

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

#[derive(Debug, Default)]
pub struct Preprocessed {
    /// Ends with one [`TokenKind::Eof`](crate::TokenKind::Eof).
    pub tokens: Vec<Token>,
    /// One for each [`TokenKind::Pragma`](crate::TokenKind::Pragma) token, in order.
    pub pragmas: Vec<Pragma>,
    pub symbols: Interner,
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
    /// A limit was passed or a header is missing, so there are no tokens to parse.
    pub abandoned: bool,
}

/// Preprocesses the file `name`, whose folder is searched first for `#include "..."`.
pub fn preprocess(name: &str, source: &[u8], _language: &Language, _resolver: &mut dyn Resolver) -> Preprocessed {
    let mut output = Preprocessed { abandoned: true, ..Preprocessed::default() };
    output.sources.add_file(name.to_owned(), source.into(), crate::Origin::Main);
    output.tokens.push(Token::new(crate::TokenKind::Eof, Default::default(), Default::default()));
    output.diagnostics.push(Diagnostic::invalid(Default::default(), "this build has no preprocessor"));
    output
}
