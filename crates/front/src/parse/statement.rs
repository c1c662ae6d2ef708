//! Statements.

use super::{Keyword, Parsed, Parser};
use crate::TokenKind;
use crate::syntax::Attributes;
use crate::tree::{ExprId, Loop, StmtId, StmtKind, Unroll};

impl Parser<'_, '_> {
    /// `{ ... }`, in the scope that the caller opened.
    pub(super) fn braced_statements(&mut self) -> Parsed<StmtId> {
        self.expect(TokenKind::LBrace)?;
        self.statements_to_brace()
    }

    /// What follows a `{`.
    pub(super) fn statements_to_brace(&mut self) -> Parsed<StmtId> {
        let (start, contract) = (self.previous_span(), self.sema.contract);
        let mut statements = Vec::new();
        self.nested(|parser| {
            while !parser.at(TokenKind::RBrace) && !parser.at(TokenKind::Eof) && !parser.at_kernel_definition() {
                parser.recovering(|parser| parser.block_item(&mut statements));
            }
            Ok(())
        })?;
        self.expect(TokenKind::RBrace)?;
        self.sema.contract = contract;
        Ok(self.sema.statement(StmtKind::Block(statements.into()), self.since(start)))
    }

    /// The statement that another controls.
    fn substatement(&mut self) -> Parsed<StmtId> {
        if self.at(TokenKind::LBrace) {
            return self.scoped(Self::braced_statements);
        }
        let start = self.peek().span;
        let mut statements = Vec::new();
        self.nested(|parser| parser.scoped(|parser| parser.block_item(&mut statements)))?;
        Ok(self.sema.sequence(statements, self.since(start)))
    }

    /// Labels, and then a declaration or a statement.
    fn block_item(&mut self, statements: &mut Vec<StmtId>) -> Parsed<()> {
        while let Some(label) = self.label()? {
            statements.push(label);
            if self.at(TokenKind::RBrace) {
                return Ok(());
            }
        }
        self.standard_attributes()?;
        let mut attributes = Attributes::default();
        if self.past_attributes().is_some_and(|distance| !self.starts_type(distance)) {
            self.attributes(&mut attributes)?;
        }
        if self.starts_declaration() {
            return self.declaration(statements);
        }
        statements.extend(self.statement(attributes.unroll)?);
        Ok(())
    }

    /// How far ahead the token after the attributes at this point is, if there are any.
    fn past_attributes(&self) -> Option<usize> {
        let (mut distance, mut depth) = (0, 0usize);
        while depth > 0 || self.keyword_ahead(distance) == Some(Keyword::Attribute) {
            distance += usize::from(depth == 0);
            match self.ahead(distance).kind {
                TokenKind::LParen => depth += 1,
                TokenKind::RParen => depth = depth.saturating_sub(1),
                TokenKind::Eof | TokenKind::Semicolon => break,
                _ => {}
            }
            distance += 1;
        }
        (distance > 0).then_some(distance)
    }

    fn starts_declaration(&self) -> bool {
        match self.keyword() {
            Some(Keyword::StaticAssert) => true,
            Some(Keyword::Extension) => self.starts_type(1),
            _ => self.starts_type(0) || self.at_unknown_type(),
        }
    }

    fn label(&mut self) -> Parsed<Option<StmtId>> {
        let start = self.peek().span;
        let label = match self.keyword() {
            Some(Keyword::Case) => {
                self.bump();
                let range = self.constant_range()?;
                self.sema.case(Some(range), self.since(start))
            }
            Some(Keyword::Default) => {
                self.bump();
                self.sema.case(None, start)
            }
            None if self.at(TokenKind::Identifier) && self.ahead(1).kind == TokenKind::Colon => {
                let name = self.word()?;
                self.sema.define_label(name)
            }
            _ => return Ok(None),
        };
        self.expect(TokenKind::Colon)?;
        Ok(Some(label))
    }

    fn statement(&mut self, unroll: Unroll) -> Parsed<Option<StmtId>> {
        let start = self.peek().span;
        let kind = match self.keyword() {
            None if self.eat(TokenKind::Semicolon) => return Ok(None),
            None if self.at(TokenKind::LBrace) => return self.substatement().map(Some),
            Some(Keyword::Asm) => return self.assembly().map(|()| None),
            Some(Keyword::If) => self.if_chain()?,
            Some(Keyword::Switch) => self.switch()?,
            Some(keyword @ (Keyword::While | Keyword::Do | Keyword::For)) => {
                self.bump();
                let (after_pragma, pragma) = self.unroll;
                let unroll = if after_pragma + 1 == self.position { pragma } else { unroll };
                self.scoped(|parser| parser.iteration(keyword, unroll))?
            }
            keyword => {
                let kind = self.simple_statement(keyword)?;
                self.semicolon()?;
                kind
            }
        };
        Ok(Some(self.sema.statement(kind, self.since(start))))
    }

    fn simple_statement(&mut self, keyword: Option<Keyword>) -> Parsed<StmtKind> {
        let start = self.peek().span;
        Ok(match keyword {
            Some(jump @ (Keyword::Break | Keyword::Continue)) => {
                self.bump();
                self.sema.leave(jump == Keyword::Continue, start)
            }
            Some(Keyword::Goto) => {
                self.bump();
                let name = self.name()?;
                self.sema.goto(name)
            }
            Some(Keyword::Return) => {
                self.bump();
                let value = self.optional_expression(TokenKind::Semicolon)?;
                self.sema.return_statement(value, start)
            }
            _ => {
                let expression = self.full(Self::expression)?;
                StmtKind::Expr(self.sema.discarded(expression))
            }
        })
    }

    fn optional_expression(&mut self, end: TokenKind) -> Parsed<Option<ExprId>> {
        if self.at(end) { Ok(None) } else { self.full(Self::expression).map(Some) }
    }

    fn condition(&mut self) -> Parsed<ExprId> {
        let condition = self.controlling_expression()?;
        Ok(self.sema.condition(condition))
    }

    fn controlling_expression(&mut self) -> Parsed<ExprId> {
        let start = self.peek().span;
        let expression = self.header(|parser| parser.full(Self::expression))?;
        Ok(expression.unwrap_or_else(|| self.sema.poison(start)))
    }

    fn if_chain(&mut self) -> Parsed<StmtKind> {
        let mut arms = Vec::new();
        while self.eat_keyword(Keyword::If) {
            arms.push((self.condition()?, self.substatement()?));
            if !self.eat_keyword(Keyword::Else) {
                return Ok(StmtKind::If { arms: arms.into(), otherwise: None });
            }
        }
        Ok(StmtKind::If { arms: arms.into(), otherwise: Some(self.substatement()?) })
    }

    fn switch(&mut self) -> Parsed<StmtKind> {
        self.bump();
        let value = self.controlling_expression()?;
        self.sema.begin_switch(value);
        let body = self.substatement();
        let switch = self.sema.end_switch(body.as_ref().ok().copied());
        switch.ok_or(super::Stop)
    }

    /// A loop, after its first keyword.
    fn iteration(&mut self, keyword: Keyword, unroll: Unroll) -> Parsed<StmtKind> {
        let start = self.previous_span();
        let mut statements = Vec::new();
        let (mut condition, step) = match keyword {
            Keyword::For => self.header(|parser| parser.for_clauses(&mut statements))?.unwrap_or_default(),
            Keyword::While => (Some(self.condition()?), None),
            _ => (None, None),
        };
        self.sema.body.loops += 1;
        let body = self.substatement();
        self.sema.body.loops -= 1;
        let body = body?;
        if keyword == Keyword::Do {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.expected("`while`"));
            }
            condition = Some(self.condition()?);
            self.semicolon()?;
        }
        let repeat = StmtKind::Loop(Loop { condition, tests_first: keyword != Keyword::Do, body, step, unroll });
        if statements.is_empty() {
            return Ok(repeat);
        }
        statements.push(self.sema.statement(repeat, self.since(start)));
        Ok(StmtKind::Block(statements.into()))
    }

    /// Gives the condition and the step.
    fn for_clauses(&mut self, before: &mut Vec<StmtId>) -> Parsed<(Option<ExprId>, Option<ExprId>)> {
        if self.starts_declaration() {
            self.declaration(before)?;
        } else if !self.eat(TokenKind::Semicolon) {
            let start = self.peek().span;
            let first = self.simple_statement(None)?;
            before.push(self.sema.statement(first, self.since(start)));
            self.expect(TokenKind::Semicolon)?;
        }
        let condition = self.optional_expression(TokenKind::Semicolon)?.map(|it| self.sema.condition(it));
        self.expect(TokenKind::Semicolon)?;
        let step = self.optional_expression(TokenKind::RParen)?.map(|it| self.sema.value(it));
        Ok((condition, step))
    }

    pub(super) fn assembly(&mut self) -> Parsed<()> {
        let start = self.bump().span;
        while self.at(TokenKind::Identifier) {
            self.bump();
        }
        let is_empty = self.sema.text(self.ahead(1).symbol) == "\"\"" && self.ahead(2).kind != TokenKind::String;
        self.skip_parenthesized()?;
        self.sema.assembly(is_empty, start);
        self.semicolon()
    }
}
