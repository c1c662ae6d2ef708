//! What the front end has to say about a source.

use clarify_report::{Finding, Location, Rule, Severity};

use crate::{Extension, SourceMap, Span};

/// Macros beyond this many are left out of the middle of a chain.
const CHAIN_SHOWN: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub rule: Rule,
    pub severity: Severity,
    /// Whether the built-in device refuses the program for it.
    pub stops_build: bool,
    /// Whether every current driver accepts it, though the specification does not promise that.
    pub is_pedantic: bool,
    pub span: Span,
    pub message: String,
    pub notes: Vec<Note>,
    pub help: Option<String>,
    /// Edits that mend the fault, and are safe to apply together unseen.
    pub fix: Vec<Edit>,
    /// The extension whose pragma is missing or needless.
    pub extension: Option<Extension>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// May be nowhere.
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    /// An error that stops the build.
    pub fn error(rule: Rule, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, stops_build: true, ..Self::warning(rule, span, message) }
    }

    /// A warning, which does not stop the build.
    pub fn warning(rule: Rule, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            rule,
            severity: Severity::Warning,
            stops_build: false,
            is_pedantic: false,
            span,
            message,
            notes: vec![],
            help: None,
            fix: vec![],
            extension: None,
        }
    }

    /// A preprocessing, syntax or type error that no other rule covers.
    pub fn invalid(span: Span, message: impl Into<String>) -> Self {
        Self::error(Rule::InvalidSource, span, message)
    }

    /// Lets the built-in device build the program all the same, as other compilers do.
    pub fn tolerated(self) -> Self {
        Self { stops_build: false, ..self }
    }

    pub fn pedantic(self) -> Self {
        Self { is_pedantic: true, ..self }
    }

    /// What any compiler warns of: a tolerated error, or a warning under no rule of its own. It shows in the build log
    /// and obeys `-Werror`.
    pub fn is_compiler_warning(&self) -> bool {
        !self.stops_build && (self.rule == Rule::InvalidSource || self.severity == Severity::Error)
    }

    pub fn with_note(mut self, span: Span, message: impl Into<String>) -> Self {
        self.notes.push(Note { span, message: message.into() });
        self
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn about(self, extension: Extension) -> Self {
        Self { extension: Some(extension), ..self }
    }

    pub fn with_fix(mut self, span: Span, replacement: impl Into<String>) -> Self {
        self.fix.push(Edit { span, replacement: replacement.into() });
        self
    }

    /// The finding for no profile yet. Its locations are the main one, the macro chain and the notes.
    pub fn to_finding(&self, sources: &SourceMap) -> Finding {
        let mut locations = Vec::new();
        if !self.span.is_nowhere() {
            locations.push(sources.locate(self.span));
        }
        let mut chain = sources.macro_chain(self.span);
        if chain.len() > CHAIN_SHOWN {
            chain.drain(CHAIN_SHOWN / 2..chain.len() - CHAIN_SHOWN / 2);
        }
        for step in chain {
            locations.push(Location { label: format!("expanded from macro `{}`", step.name), ..step.location });
        }
        let mut notes = Vec::new();
        for Note { span, message } in self.notes.iter().cloned() {
            if span.is_nowhere() {
                notes.push(message);
            } else {
                locations.push(Location { label: message, ..sources.locate(span) });
            }
        }
        Finding {
            rule: self.rule,
            severity: self.severity,
            message: self.message.clone(),
            count: 1,
            library: None,
            profiles: Vec::new(),
            locations,
            notes,
            help: self.help.clone(),
        }
    }
}
