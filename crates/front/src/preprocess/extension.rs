//! The rules about `#pragma OPENCL EXTENSION` and about tests of extension macros.

use clarify_report::Rule;
use rustc_hash::FxHashSet;

use super::Preprocessor;
use crate::{
    Diagnostic, Enabled, Extension, Feature, History, Pragma, Profile, Span, State, Token, TokenKind,
    is_registered_extension, nearest_extension,
};

/// Findings that depend on the rest of the source.
#[derive(Default)]
pub(super) struct Doubts {
    /// Unknown `cl_khr_` names in conditions: fine if the source defines them.
    tested_names: Vec<Token>,
    /// Needless pragmas for 32-bit atomics: fine if the source calls `atom_` functions.
    atomics_pragmas: Vec<Diagnostic>,
}

impl Preprocessor<'_> {
    pub(super) fn extension_pragma(&mut self, span: Span, operands: &[Token]) -> Option<Pragma> {
        let (name, enable) = match *operands {
            [name, colon, behaviour, ..] if name.kind == TokenKind::Identifier && colon.kind == TokenKind::Colon => {
                match self.spelling(behaviour) {
                    "enable" => Some((name, true)),
                    "disable" => Some((name, false)),
                    _ => None,
                }
            }
            _ => None,
        }
        .or_else(|| {
            let message = "expected `#pragma OPENCL EXTENSION name : enable` or `: disable`";
            self.report(Diagnostic::invalid(span, message).tolerated());
            None
        })?;
        if self.spelling(name) == "all" {
            if enable {
                self.report(Diagnostic::invalid(name.span, "`all` can only be disabled").tolerated().pedantic());
            }
            return Some(Pragma::Extension { extension: None, enable });
        }
        let extension = Extension::from_name(self.spelling(name));
        if !self.is_known_extension(name) {
            self.report(self.unknown_extension(name, enable).pedantic());
        } else if enable {
            self.judge_enabling(span, name, extension);
        }
        Some(Pragma::Extension { extension: Some(extension?), enable })
    }

    fn is_known_extension(&self, name: Token) -> bool {
        let name = self.spelling(name);
        let Profile { extensions, other_extensions, .. } = self.language.profile();
        extensions.contains(name) || other_extensions.contains(name) || is_registered_extension(name)
    }

    fn unknown_extension(&self, name: Token, is_error: bool) -> Diagnostic {
        let text = self.spelling(name);
        let make = if is_error { Diagnostic::error } else { Diagnostic::warning };
        let diagnostic = make(Rule::UnknownExtension, name.span, format!("there is no extension named `{text}`"));
        Diagnostic {
            help: nearest_extension(text).map(|near| format!("did you mean `{near}`?")),
            ..diagnostic.tolerated()
        }
    }

    fn judge_enabling(&mut self, pragma: Span, name: Token, extension: Option<Extension>) {
        let text = self.spelling(name);
        let state = extension.map(|extension| (extension, self.language.state(extension)));
        match state {
            Some((extension, State::Unavailable)) => {
                let lack = self.language.require(extension, &format!("`{text}`"), name.span, Enabled::default());
                lack.into_iter().for_each(|lack| self.report(lack.tolerated().pedantic()));
            }
            _ if !self.language.profile().extensions.contains(text) => {
                let message = format!("`{text}` is enabled, but the device lacks it");
                let help = format!("put the pragma, and what needs it, under `#ifdef {text}`");
                let error = Diagnostic::error(Rule::MissingExtension, name.span, message).with_help(help);
                // Drivers pass over the pragma, and a use of the extension has an error of its own.
                self.report(error.tolerated().pedantic());
            }
            Some((extension, State::Core | State::Optional)) => self.needless_pragma(pragma, extension),
            _ => {}
        }
    }

    fn needless_pragma(&mut self, pragma: Span, extension: Extension) {
        if self.conditionals.last().is_some_and(|conditional| conditional.tested.contains(extension)) {
            return;
        }
        let version = self.language.version();
        let message = format!("this pragma has no effect: `{extension}` is part of OpenCL C {version}");
        let mut warning = Diagnostic::warning(Rule::NeedlessPragma, pragma, message)
            .about(extension)
            .pedantic()
            .with_help("delete it, unless the kernel must also build as an older version");
        if !pragma.is_from_macro() {
            warning = warning.with_fix(pragma, "");
        }
        if extension.name().contains("_int32_") {
            self.extensions.atomics_pragmas.push(warning);
        } else {
            self.report(warning);
        }
    }

    /// Takes note of the names in the condition of the innermost conditional.
    pub(super) fn note_extension_tests(&mut self, condition: &[Token]) {
        for &name in condition.iter().filter(|token| token.kind == TokenKind::Identifier) {
            let text = name.spelling(&self.output.symbols);
            let Some(conditional) = self.conditionals.last_mut() else { return };
            if text.starts_with("CL_VERSION_") || matches!(text, "__OPENCL_VERSION__" | "__OPENCL_C_VERSION__") {
                conditional.tested.set(None, true);
            } else if let Some(extension) = Extension::from_name(text) {
                conditional.tested.set(Some(extension), true);
            } else if let Some(History::Promoted(extension)) = Feature::from_name(text).map(Feature::history) {
                conditional.tested.set(Some(extension), true);
            } else if text.starts_with("cl_khr_") && !self.is_known_extension(name) {
                self.extensions.tested_names.push(name);
            }
        }
    }

    pub(super) fn settle_extension_doubts(&mut self) {
        let Doubts { tested_names, atomics_pragmas } = std::mem::take(&mut self.extensions);
        let mut seen = FxHashSet::default();
        for name in tested_names {
            if seen.insert(name.span) && !self.macros.was_ever_defined(name.symbol) {
                self.report(self.unknown_extension(name, false));
            }
        }
        if !atomics_pragmas.is_empty()
            && !self.output.tokens.iter().any(|&token| self.spelling(token).starts_with("atom_"))
        {
            self.output.diagnostics.extend(atomics_pragmas);
        }
    }
}
