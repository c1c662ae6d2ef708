//! Declarations, function definitions and initialisers.

use super::declarator::Naming;
use super::{Keyword, Parsed, Parser};
use crate::TokenKind;
use crate::syntax::{Declarator, Derivation, Designator, Init, InitItem, Specifiers};
use crate::tree::StmtId;

impl Parser<'_, '_> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        self.standard_attributes()?;
        match self.keyword() {
            None if self.eat(TokenKind::Semicolon) => Ok(()),
            None if !self.at(TokenKind::Identifier) => Err(self.expected("a declaration")),
            Some(Keyword::Asm) => self.assembly(),
            _ => self.declaration(&mut Vec::new()),
        }
    }

    /// Adds to `statements` what the declaration does at run time.
    pub(super) fn declaration(&mut self, statements: &mut Vec<StmtId>) -> Parsed<()> {
        if self.keyword() == Some(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers_or_auto()?;
        if specifiers.is_deduced {
            statements.extend(self.deduced_variable(specifiers)?);
            return self.semicolon();
        }
        if self.at(TokenKind::Semicolon) || self.keyword().is_some_and(Keyword::is_specifier) {
            return self.semicolon();
        }
        let mut declarator = self.declarator(&specifiers, Naming::Required)?;
        if matches!(declarator.derivations.last(), Some(Derivation::Function { .. })) && self.open_function_body() {
            return self.function_definition(&specifiers, &declarator);
        }
        loop {
            statements.extend(self.initialized_declarator(&specifiers, &declarator)?);
            if !self.eat(TokenKind::Comma) {
                return self.semicolon();
            }
            declarator = self.declarator(&specifiers, Naming::Required)?;
        }
    }

    /// After a function's parameters, says whether a body follows and takes its `{`, or reports that this is lost.
    fn open_function_body(&mut self) -> bool {
        if self.eat(TokenKind::LBrace) {
            return true;
        }
        let is_lost =
            self.at(TokenKind::Identifier) && self.sema.scopes.at_program_scope() && self.orphaned_brace().is_some();
        if is_lost {
            self.syntax_error(self.previous_span(), "expected `{` after this");
        }
        is_lost
    }

    fn initialized_declarator(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<Option<StmtId>> {
        let has_initializer = self.eat(TokenKind::Eq);
        let variable = self.sema.declare(specifiers, declarator, has_initializer);
        let init = has_initializer.then(|| self.initializer()).transpose();
        let init = init.inspect_err(|_| variable.into_iter().for_each(|variable| self.sema.spoil(variable)))?;
        Ok(variable.and_then(|variable| self.sema.define_variable(variable, init)))
    }

    /// What follows `__auto_type`.
    fn deduced_variable(&mut self, mut specifiers: Specifiers) -> Parsed<Option<StmtId>> {
        let mut declarator = self.declarator(&specifiers, Naming::Required)?;
        // Any `*` only says what the initialiser's type has already.
        declarator.derivations.clear();
        self.expect(TokenKind::Eq)?;
        let mut init = self.full(Self::assignment)?;
        specifiers.base.ty = self.sema.deduced_type(&mut init);
        let variable = self.sema.declare(&specifiers, &declarator, true);
        Ok(variable.and_then(|variable| self.sema.define_variable(variable, Some(Init::Expr(init)))))
    }

    fn function_definition(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<()> {
        if !self.sema.scopes.at_program_scope() {
            return Err(self.syntax_error(declarator.span, "a function cannot be defined inside another"));
        }
        self.sema.begin_function(specifiers, declarator);
        let body = self.statements_to_brace();
        self.sema.end_function(body.as_ref().ok().copied());
        body.map(drop)
    }

    pub(super) fn static_assertion(&mut self) -> Parsed<()> {
        self.bump();
        let (condition, message) = self.parenthesized(|parser| {
            let condition = parser.constant_expression()?;
            Ok((condition, if parser.eat(TokenKind::Comma) { Some(parser.string()?) } else { None }))
        })?;
        self.sema.static_assertion(condition, message.as_deref());
        self.semicolon()
    }

    pub(super) fn initializer(&mut self) -> Parsed<Init> {
        if !self.at(TokenKind::LBrace) {
            return self.full(Self::assignment).map(Init::Expr);
        }
        let start = self.peek().span;
        let items = self.enclosed(TokenKind::LBrace, TokenKind::RBrace, |parser| {
            let mut items = Vec::new();
            while !parser.at(TokenKind::RBrace) {
                items.push(InitItem { designators: parser.designation()?, init: parser.initializer()? });
                if !parser.eat(TokenKind::Comma) {
                    break;
                }
            }
            Ok(items)
        })?;
        Ok(Init::List(items, self.since(start)))
    }

    fn designation(&mut self) -> Parsed<Box<[Designator]>> {
        let mut designators = Vec::new();
        if self.ahead(1).kind == TokenKind::Colon && self.at_name() {
            // GNU's old `field: value`.
            designators.push(Designator::Field(self.name()?));
            self.bump();
            return Ok(designators.into());
        }
        self.designators(&mut designators)?;
        if !designators.is_empty() {
            self.expect(TokenKind::Eq)?;
        }
        Ok(designators.into())
    }

    pub(super) fn designators(&mut self, designators: &mut Vec<Designator>) -> Parsed<()> {
        loop {
            if self.eat(TokenKind::Dot) {
                designators.push(Designator::Field(self.word()?));
            } else if self.at(TokenKind::LBracket) {
                let (first, last) = self.enclosed(TokenKind::LBracket, TokenKind::RBracket, Self::constant_range)?;
                designators.push(self.sema.element_designator(first, last));
            } else {
                return Ok(());
            }
        }
    }
}
