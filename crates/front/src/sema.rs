//! Semantic analysis: one method for each construct, which checks it and adds it to the typed tree.
//!
//! A faulty construct is reported once and becomes a node of [`Type::ERROR`], about which nothing more is said. Where
//! the meaning is plain, as with a type that the device lacks, the fault is reported and analysis goes on as if there
//! were none.

mod access;
mod advice;
mod assign;
mod block;
mod call;
mod call_rules;
mod cast;
mod conditional;
mod convert;
mod declarator;
mod fold;
mod function;
mod initializer;
mod intrinsic;
mod kernel;
mod literal;
mod mend;
mod names;
mod operator;
mod overload;
mod predeclared;
mod scope;
mod specifier;
mod statement;
mod switch;
mod tagged;
mod variable;
mod vector;
mod vendor;

use std::collections::BTreeSet;

use clarify_report::Rule;
pub use operator::{Infix, Prefix};
use rustc_hash::{FxHashMap, FxHashSet};
pub use tagged::{Enumeration, Members};
pub use vendor::has_builtin;

use crate::constant::Value;
use crate::tree::{Expr, ExprId, ExprKind, Stmt, StmtId, StmtKind, Tree, VariableId};
use crate::types::{Qualifiers, RecordId, Type, TypeKind};
use crate::{Diagnostic, Enabled, Interner, Language, Need, Pragma, Span, Support, Symbol};

/// After this many errors the rest of a source is not read.
const MOST_ERRORS: usize = 1000;

pub struct Sema<'a> {
    pub symbols: &'a Interner,
    pub scopes: scope::Scopes,
    pub body: function::Body,
    /// `FP_CONTRACT`.
    pub contract: bool,
    language: &'a Language,
    tree: Tree,
    diagnostics: Vec<Diagnostic>,
    needs: BTreeSet<Need>,
    errors: usize,
    enabled: Enabled,
    pack: Option<u32>,
    /// By symbol.
    predeclared: Vec<Option<predeclared::Predeclared>>,
    /// Names that a declaration with a syntax error may have been about.
    excused: FxHashSet<Symbol>,
    callees: call::Callees,
    /// Variables with linkage, whether or not they are in scope.
    linked: FxHashMap<Symbol, VariableId>,
    /// The values of automatic variables that cannot change.
    known: FxHashMap<VariableId, Value>,
    /// Records that the host cannot lay out, and the type in them that is to blame.
    unfit_for_host: FxHashMap<RecordId, &'static str>,
    static_bytes: u64,
}

impl<'a> Sema<'a> {
    pub fn new(mut tree: Tree, language: &'a Language, symbols: &'a Interner, diagnostics: Vec<Diagnostic>) -> Self {
        let predeclared: Vec<_> = symbols.iter().map(|(_, name)| predeclared::named(name, &mut tree.types)).collect();
        Sema {
            symbols,
            scopes: scope::Scopes::new(predeclared.len()),
            body: Default::default(),
            contract: true,
            language,
            tree,
            diagnostics,
            needs: BTreeSet::new(),
            errors: 0,
            enabled: Enabled::default(),
            pack: None,
            predeclared,
            excused: Default::default(),
            callees: Default::default(),
            linked: Default::default(),
            known: Default::default(),
            unfit_for_host: Default::default(),
            static_bytes: 0,
        }
    }

    pub fn finish(mut self) -> (Tree, Vec<Diagnostic>, BTreeSet<Need>) {
        self.resolve_undefined_callees();
        (self.tree, self.diagnostics, self.needs)
    }

    pub fn obey(&mut self, pragma: Pragma) {
        match pragma {
            Pragma::Extension { extension, enable } => self.enabled.set(extension, enable),
            Pragma::FpContract(on) => self.contract = on,
            Pragma::Pack(bytes) => self.pack = bytes,
            Pragma::Unroll(_) => {}
        }
    }

    pub fn text(&self, symbol: Symbol) -> &'a str {
        self.symbols.resolve(symbol)
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.is_abandoned() {
            return;
        }
        self.errors += usize::from(diagnostic.stops_build);
        let last = self.is_abandoned().then(|| Diagnostic::invalid(diagnostic.span, "too many errors; stopping here"));
        self.diagnostics.push(diagnostic);
        self.diagnostics.extend(last);
    }

    /// Reports an error after which nothing else is.
    pub fn abandon(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic);
        self.errors = MOST_ERRORS;
    }

    pub fn is_abandoned(&self) -> bool {
        self.errors >= MOST_ERRORS
    }

    /// Reports a part of C99, named in the plural, that OpenCL C leaves out.
    pub fn unsupported(&mut self, what: &str, span: Span) {
        self.error(Rule::UnsupportedC99, span, format!("OpenCL C has no {what}"));
    }

    fn error(&mut self, rule: Rule, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(rule, span, message));
    }

    fn invalid(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::invalid(span, message));
    }

    /// Reports an invalid expression and gives its stand-in.
    fn fail(&mut self, span: Span, message: impl Into<String>) -> ExprId {
        self.reject(Diagnostic::invalid(span, message))
    }

    fn reject(&mut self, diagnostic: Diagnostic) -> ExprId {
        let span = diagnostic.span;
        self.report(diagnostic);
        self.poison(span)
    }

    /// Reports the first of the needs of `what` that is not met at this point, and says whether all are.
    fn require(&mut self, needs: &[Need], what: &str, span: Span) -> bool {
        self.needs.extend(needs);
        let unmet = needs.iter().filter(|&&need| !self.is_met(need));
        let worst = unmet.min_by_key(|&&need| match self.language.support(need) {
            Support::NeedsVersion(_) => 0,
            Support::MissingFeature(_) => 1,
            Support::MissingExtension(_) => 2,
            Support::NeedsPragma(_) | Support::Present => 3,
        });
        let Some(&need) = worst else { return true };
        if let Some(diagnostic) = self.language.require(need, &format!("`{what}`"), span, self.enabled) {
            self.report(diagnostic);
        }
        false
    }

    fn is_met(&self, need: impl Into<Need>) -> bool {
        self.language.is_met(need, self.enabled)
    }

    fn ty(&self, expr: ExprId) -> Type {
        self.tree[expr].ty
    }

    fn span(&self, expr: ExprId) -> Span {
        self.tree[expr].span
    }

    fn kind(&self, ty: Type) -> TypeKind {
        self.tree.types.kind(ty)
    }

    fn kind_of(&self, expr: ExprId) -> TypeKind {
        self.kind(self.ty(expr))
    }

    fn is_poison(&self, expr: ExprId) -> bool {
        self.ty(expr) == Type::ERROR
    }

    /// In backticks, for a message.
    fn spell(&self, ty: Type) -> String {
        format!("`{}`", self.tree.types.spell_briefly(ty))
    }

    /// For a message about address spaces.
    fn spell_with_spaces(&self, ty: Type) -> String {
        format!("`{}`", self.tree.types.spell(ty))
    }

    fn spell_type_of(&self, expr: ExprId) -> String {
        self.spell(self.ty(expr))
    }

    fn new_value(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        self.tree.exprs.push(Expr { kind, ty, place: None, span })
    }

    fn new_place(&mut self, kind: ExprKind, ty: Type, quals: Qualifiers, span: Span) -> ExprId {
        self.tree.exprs.push(Expr { kind, ty, place: Some(quals), span })
    }

    pub fn poison(&mut self, span: Span) -> ExprId {
        self.new_value(ExprKind::Error, Type::ERROR, span)
    }

    pub fn int(&mut self, bits: u64, ty: Type, span: Span) -> ExprId {
        self.new_value(ExprKind::Int(bits), ty, span)
    }

    pub fn statement(&mut self, kind: StmtKind, span: Span) -> StmtId {
        self.tree.stmts.push(Stmt { kind, span })
    }
}
