//! One thing that is wrong, and where.

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Rule;
use crate::columns::boundary;

const IN_MODULE: &str = "<SPIR-V word ";
/// In the user's cache: where the texts of programs are saved.
pub const SAVED_PROGRAMS: &str = "clarify/programs";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

/// A place in a kernel or in the host program. Lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    /// In characters.
    pub column: u32,
    /// How many characters of the line are meant.
    pub length: u32,
    /// The source line. Of a huge one, only the part around the place.
    pub text: String,
    /// The column at which `text` starts, if it is only a part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text_column: Option<u32>,
    pub label: String,
    /// For a call: the frames of libraries between this place and OpenCL, the outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<String>,
}

impl Location {
    /// How the label of the call that created a program starts.
    pub const PROGRAM_CREATED: &str = "the program was created here";

    /// The bytes of `line` to quote for a place that starts at `offset` in it. Each finding holds its own copy, so
    /// quoting a generated table whole would take memory by the square of its length.
    pub fn quoted(line: &[u8], offset: usize) -> Range<usize> {
        const LONGEST: usize = 2048;
        const CONTEXT: usize = 100;
        if line.len() <= LONGEST {
            return 0..line.len();
        }
        boundary(line, offset.saturating_sub(CONTEXT))..boundary(line, offset + 2 * CONTEXT)
    }

    /// A point that debug information gives, in a line with this text. It marks the word there, or failing that the whole
    /// line. Compilers count columns in bytes.
    pub fn at_point(file: &str, line: u32, column: u32, text: &[u8]) -> Location {
        let word = column.checked_sub(1).and_then(|start| {
            let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
            let length = text.get(start as usize..)?.iter().take_while(is_in_word).count();
            (length > 0).then_some(start as usize..start as usize + length)
        });
        let found =
            Self::of_bytes(file, line, text, word.unwrap_or(text.len() - text.trim_ascii_start().len()..text.len()));
        if text.is_empty() { Location { column, ..found } } else { found }
    }

    /// Marks some bytes of a line with this text.
    pub fn of_bytes(file: &str, line: u32, text: &[u8], bytes: Range<usize>) -> Location {
        let characters = |bytes: &[u8]| String::from_utf8_lossy(bytes).chars().count() as u32;
        let quoted = Self::quoted(text, bytes.start);
        Location {
            file: file.to_owned(),
            line,
            column: characters(&text[..bytes.start]) + 1,
            length: characters(&text[bytes]),
            text_column: (quoted.len() < text.len()).then(|| characters(&text[..quoted.start]) + 1),
            text: String::from_utf8_lossy(&text[quoted]).into_owned(),
            ..Location::default()
        }
    }

    /// Puts words before the label, which for a call only names its caller.
    pub fn labelled(self, words: &str) -> Location {
        Location { label: format!("{words} {}", self.label).trim().to_owned(), ..self }
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it holds only text and numbers")
    }

    pub fn from_json(json: &[u8]) -> Option<Location> {
        serde_json::from_slice(json).ok()
    }

    /// An instruction of a module that has no debug information.
    pub fn in_module(word: u32) -> Location {
        Location { file: format!("{IN_MODULE}{word}>"), ..Location::default() }
    }

    pub fn is_in_module(&self) -> bool {
        self.file.starts_with(IN_MODULE)
    }

    /// Whether it is in a program's text as that was built, be it saved or not, rather than in a file of its author's.
    pub fn is_in_program(&self) -> bool {
        self.file.starts_with("<program ")
            || Path::new(&self.file).parent().is_some_and(|it| it.ends_with(SAVED_PROGRAMS))
    }

    /// The bytes of `text` around the mark, up to a semicolon, a brace or an end of the line.
    pub fn statement(&self) -> Range<usize> {
        const ENDS: [char; 3] = [';', '{', '}'];
        let (text, marked) = (&self.text, self.marked(&self.text));
        let start = text[..marked.start].rfind(ENDS).map_or(0, |end| end + 1);
        start..text[marked.end..].find(ENDS).map_or(text.len(), |end| marked.end + end)
    }

    /// The bytes of `text` that are meant, cut off at its end.
    pub fn marked(&self, text: &str) -> Range<usize> {
        let offset = |characters: usize| text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset);
        let start = self.column.saturating_sub(self.text_column.unwrap_or(1)) as usize;
        offset(start)..offset(start + self.length as usize)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    /// How often it happened. The other fields describe one of those times.
    pub count: u64,
    /// The devices that a source rule holds for.
    pub profiles: Vec<String>,
    /// The main one first.
    pub locations: Vec<Location>,
    /// Facts that help to understand the finding.
    pub notes: Vec<String>,
    /// How to mend it.
    pub help: Option<String>,
    /// The installed library that it lies in, unless it is in the user's own code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// What it does, for a menu.
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub file: String,
    pub bytes: Range<usize>,
    pub replacement: String,
}

/// What the repeats of one fault have in common. Messages and labels are left out: they name a work-item or an offset.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct FindingKey {
    rule: Rule,
    severity: Severity,
    profiles: Vec<String>,
    place: Location,
}

impl Finding {
    /// The notes, with those that stand for other fields.
    pub(crate) fn all_notes(&self) -> impl Iterator<Item = String> {
        let profiles = (!self.profiles.is_empty()).then(|| format!("on {}", self.profiles.join(", ")));
        let repeats = (self.count > 1).then(|| format!("happened {} times; this is one of them", self.count));
        let library =
            self.library.iter().map(|name| format!("this is in the installed library `{name}`, not in your own code"));
        profiles.into_iter().chain(self.frames()).chain(self.notes.iter().cloned()).chain(library).chain(repeats)
    }

    /// What tells apart the calls that share a line of the program.
    fn frames(&self) -> impl Iterator<Item = String> {
        let is_ambiguous = |own: &&Location| {
            self.locations.iter().any(|it| (&it.file, it.line) == (&own.file, own.line) && it.through != own.through)
        };
        let calls = self.locations.iter().filter(|it| !it.through.is_empty()).filter(is_ambiguous);
        calls.map(|call| format!("\"{}\" is reached through\n{}", call.label, call.through.join("\n")))
    }

    /// A store of an unwritten value is a warning until something uses the value, and then an error in its stead.
    pub fn may_become_error(&self) -> bool {
        (self.rule, self.severity) == (Rule::UninitializedRead, Severity::Warning)
    }

    pub fn fault(&self) -> FindingKey {
        let place = match self.locations.first() {
            // The label has the error code, and one call can fail in several ways.
            Some(main) if self.rule == Rule::ApiError => Location { through: Vec::new(), ..main.clone() },
            Some(main) => Location { label: String::new(), through: Vec::new(), ..main.clone() },
            // Only the message tells such findings apart.
            None => Location { label: self.message.clone(), ..Location::default() },
        };
        FindingKey { rule: self.rule, severity: self.severity, profiles: self.profiles.clone(), place }
    }
}
