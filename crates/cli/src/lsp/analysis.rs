//! One document, judged with its project's settings and the editor's buffers, in the protocol's terms.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clarify_front::Language;
use clarify_lint::{Fix, Judged, judge};
use clarify_report::{Finding, Location, Severity};
use itertools::Itertools;
use lsp_types::{
    CodeAction, CodeActionKind, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Range,
    TextDocumentItem, TextEdit, Uri, WorkspaceEdit,
};

use super::position::{Lines, resolved, uri_of};
use crate::project::{Project, read_source};

/// The open documents, by their resolved paths.
pub type Buffers = BTreeMap<PathBuf, TextDocumentItem>;

#[derive(Default)]
pub struct Analysis {
    /// By file. One in a header is also in the document, at the `#include`.
    problems: BTreeMap<PathBuf, Vec<Problem>>,
    /// Every path that was tried for a header: a new buffer may supply one that is missing.
    headers: BTreeSet<PathBuf>,
}

#[derive(Clone)]
pub struct Problem {
    pub diagnostic: Diagnostic,
    fix: Option<(String, WorkspaceEdit)>,
}

/// A file that a judgement was made from.
struct Source<'a> {
    path: PathBuf,
    uri: Uri,
    lines: Lines<'a>,
}

/// By the names that findings and fixes use.
struct Sources<'a>(BTreeMap<&'a str, Source<'a>>);

impl Analysis {
    /// If the document cannot be judged, the reason is its one problem.
    pub fn of(path: &Path, buffers: &Buffers) -> Self {
        let mut analysis = Self::default();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| analysis.judge(path, buffers)));
        if let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("a bug in Clarify; the server's log has more"))) {
            let diagnostic = plain(Severity::Error, format!("this file is not checked: {error:#}"));
            analysis.add(path, Problem { diagnostic, fix: None });
        }
        analysis
    }

    pub fn looked_for(&self, header: &Path) -> bool {
        self.headers.contains(header)
    }

    pub fn problems(&self, file: &Path) -> &[Problem] {
        self.problems.get(file).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, file: &Path, problem: Problem) {
        self.problems.entry(file.to_owned()).or_default().push(problem);
    }

    fn judge(&mut self, path: &Path, buffers: &Buffers) -> Result<()> {
        let setup = Project::default().setup(path)?;
        let (name, source) = (&*path.to_string_lossy(), buffers[path].text.as_bytes());
        let mut files = BTreeMap::from([(name.to_owned(), (path.to_owned(), source.to_vec()))]);
        let mut read = |header: &Path| {
            let path = resolved(header);
            self.headers.insert(path.clone());
            let bytes = buffers.get(&path).map_or_else(|| read_source(header), |it| Ok(it.text.clone().into()))?;
            files.insert(header.to_string_lossy().into_owned(), (path, bytes.clone()));
            Ok(bytes)
        };
        let findings = judge(&setup.request(name, source), &mut read).findings;
        let sources = Sources::new(&files, buffers);
        findings.iter().for_each(|judged| self.place(judged, name, &sources));
        Ok(())
    }

    fn place(&mut self, judged: &Judged, document: &str, sources: &Sources) {
        let mut problem = sources.problem(judged);
        let main = &sources.0[document];
        if let Some(location) = judged.finding.locations.first().filter(|location| location.file != document) {
            if let Some((header, range)) = sources.find(location).filter(|(header, _)| header.path != main.path) {
                problem.diagnostic.range = range;
                self.add(&header.path, problem.clone());
                let origin = sources.related(location, "the fault is here");
                problem.diagnostic.related_information.get_or_insert_default().splice(..0, origin);
            }
            let file = Path::new(&location.file).file_name().unwrap_or_default().display();
            problem.diagnostic.message.insert_str(0, &format!("in {file}:{}: ", location.line));
        }
        problem.diagnostic.range = judged.bytes.clone().map_or_else(Range::default, |bytes| main.lines.range(bytes));
        self.add(&main.path, problem);
    }
}

impl Problem {
    pub fn quick_fix(&self) -> Option<CodeAction> {
        let (title, edit) = self.fix.clone()?;
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![self.diagnostic.clone()]),
            edit: Some(edit),
            is_preferred: Some(true),
            ..CodeAction::default()
        })
    }
}

impl<'a> Sources<'a> {
    fn new(files: &'a BTreeMap<String, (PathBuf, Vec<u8>)>, buffers: &Buffers) -> Self {
        let source = |(name, (path, bytes)): (&'a String, &'a (PathBuf, Vec<u8>))| {
            let (uri, lines) = match buffers.get(path) {
                Some(buffer) => (buffer.uri.clone(), Lines::of_buffer(bytes)),
                None => (uri_of(path)?, Lines::of_file(bytes)),
            };
            Some((name.as_str(), Source { path: path.clone(), uri, lines }))
        };
        Self(files.iter().filter_map(source).collect())
    }

    /// With its range still to be set.
    fn problem(&self, Judged { finding, fix, .. }: &Judged) -> Problem {
        let related: Vec<_> = finding.locations.iter().skip(1).filter_map(|it| self.related(it, &it.label)).collect();
        let diagnostic = Diagnostic {
            code: Some(NumberOrString::String(finding.rule.to_string())),
            related_information: (!related.is_empty()).then_some(related),
            ..plain(finding.severity, message(finding))
        };
        let fix = fix.as_ref().and_then(|fix| Some((format!("{}: {}", finding.rule, fix.title), self.edit(fix)?)));
        Problem { diagnostic, fix }
    }

    fn find(&self, location: &Location) -> Option<(&Source<'a>, Range)> {
        let source = self.0.get(&*location.file)?;
        Some((source, source.lines.locate(location)?))
    }

    fn related(&self, location: &Location, message: &str) -> Option<DiagnosticRelatedInformation> {
        let (source, range) = self.find(location)?;
        let location = lsp_types::Location::new(source.uri.clone(), range);
        Some(DiagnosticRelatedInformation { location, message: message.to_owned() })
    }

    fn edit(&self, fix: &Fix) -> Option<WorkspaceEdit> {
        let edits = fix.edits.iter().map(|edit| {
            let source = self.0.get(&*edit.file)?;
            Some((source.uri.clone(), TextEdit::new(source.lines.range(edit.bytes.clone()), edit.replacement.clone())))
        });
        Some(WorkspaceEdit::new(edits.collect::<Option<Vec<_>>>()?.into_iter().into_group_map()))
    }
}

/// The languages that a document is judged in. None if its settings are faulty, which its analysis reports.
pub fn languages(path: &Path) -> Vec<Language> {
    let Ok(setup) = Project::default().setup(path) else { return Vec::new() };
    setup.profiles.iter().filter_map(|profile| Language::new(profile.clone(), setup.options.clone()).ok()).collect()
}

fn plain(severity: Severity, message: String) -> Diagnostic {
    let severity = match severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
    };
    Diagnostic { severity: Some(severity), source: Some("clarify".to_owned()), message, ..Diagnostic::default() }
}

/// Editors show the first line beside the code, and the rest on demand.
fn message(finding: &Finding) -> String {
    let head = format!("{} (on {})", finding.message, finding.profiles.join(", "));
    let notes = finding.notes.iter().map(|note| format!("note: {note}"));
    [head].into_iter().chain(finding.help.iter().map(|help| format!("help: {help}"))).chain(notes).join("\n")
}
