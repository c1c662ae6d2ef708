//! The open documents, and what is known of each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, Diagnostic, Hover, HoverParams, PublishDiagnosticsParams,
    TextDocumentItem, Uri, VersionedTextDocumentIdentifier,
};

use super::analysis::{Analysis, Buffers, Problem, languages};
use super::hover::hover;
use super::position::path_of;

/// Each map is by the path of a document.
#[derive(Default)]
pub struct Workspace {
    buffers: Buffers,
    /// A stale document has none.
    analyses: BTreeMap<PathBuf, Analysis>,
    published: BTreeMap<PathBuf, PublishDiagnosticsParams>,
    is_stale: bool,
}

impl Workspace {
    /// Whether there may be [`Workspace::news`].
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    pub fn open(&mut self, document: TextDocumentItem) {
        let path = path_of(&document.uri);
        self.forget(&path);
        self.buffers.insert(path, document);
    }

    pub fn change(&mut self, document: &VersionedTextDocumentIdentifier, text: String) -> Result<()> {
        let path = path_of(&document.uri);
        let buffer = self.buffers.get_mut(&path).context("the document is not open")?;
        (buffer.version, buffer.text) = (document.version, text);
        self.forget(&path);
        Ok(())
    }

    pub fn close(&mut self, uri: &Uri) {
        let path = path_of(uri);
        self.buffers.remove(&path);
        self.published.remove(&path);
        self.forget(&path);
    }

    pub fn forget_disk(&mut self) {
        self.analyses.clear();
        self.is_stale = true;
    }

    fn forget(&mut self, changed: &Path) {
        self.analyses.retain(|path, analysis| path != changed && !analysis.looked_for(changed));
        self.is_stale = true;
    }

    /// The diagnostics that the editor does not have yet.
    pub fn news(&mut self) -> Vec<PublishDiagnosticsParams> {
        self.analyse();
        self.is_stale = false;
        let mut news = Vec::new();
        for (path, buffer) in &self.buffers {
            let diagnostics = self.problems(path).map(|problem| problem.diagnostic.clone()).collect();
            let latest = PublishDiagnosticsParams::new(buffer.uri.clone(), diagnostics, Some(buffer.version));
            if self.published.insert(path.clone(), latest.clone()).as_ref() != Some(&latest) {
                news.push(latest);
            }
        }
        news
    }

    pub fn hover(&self, params: &HoverParams) -> Option<Hover> {
        let place = &params.text_document_position_params;
        let path = path_of(&place.text_document.uri);
        hover(&self.buffers.get(&path)?.text, place.position, &languages(&path))
    }

    /// The fixes of the findings on the lines asked about.
    pub fn quick_fixes(&mut self, params: &CodeActionParams) -> Vec<CodeAction> {
        if params.context.only.as_ref().is_some_and(|kinds| !kinds.contains(&CodeActionKind::QUICKFIX)) {
            return Vec::new();
        }
        self.analyse();
        let is_asked_about = |Diagnostic { range, .. }: &Diagnostic| {
            range.start.line <= params.range.end.line && params.range.start.line <= range.end.line
        };
        let path = path_of(&params.text_document.uri);
        self.problems(&path).filter(|it| is_asked_about(&it.diagnostic)).filter_map(Problem::quick_fix).collect()
    }

    fn analyse(&mut self) {
        for path in self.buffers.keys() {
            self.analyses.entry(path.clone()).or_insert_with(|| Analysis::of(path, &self.buffers));
        }
    }

    /// A header seldom makes sense alone, so while a source that includes it is open, it shows what that one finds.
    fn problems(&self, path: &Path) -> impl Iterator<Item = &Problem> {
        let is_included = |file: &Path| self.analyses.iter().any(|(other, it)| other != file && it.looked_for(file));
        let includers = self.analyses.iter().filter(|(source, it)| it.looked_for(path) && !is_included(source));
        let mut analyses: Vec<_> = includers.map(|(_, analysis)| analysis).collect();
        if analyses.is_empty() {
            analyses.extend(self.analyses.get(path));
        }
        let problems = analyses.into_iter().flat_map(move |analysis| analysis.problems(path));
        problems.unique_by(|problem| (problem.diagnostic.range, &problem.diagnostic.message))
    }
}
