//! Primary expressions: names, calls, literals, and the keywords that look like calls.

use super::declarator::Naming;
use super::{Keyword, Parsed, Parser};
use crate::syntax::{Designator, Name, WrittenType};
use crate::tree::ExprId;
use crate::types::Type;
use crate::{Token, TokenKind};

impl Parser<'_, '_> {
    pub(super) fn primary(&mut self) -> Parsed<ExprId> {
        let token = self.peek();
        match token.kind {
            TokenKind::Identifier => match self.keyword() {
                Some(keyword) => self.keyword_expression(keyword),
                None if self.sema.is_type_name(token.symbol) => Err(self.expected("an expression")),
                None => {
                    let name = self.word()?;
                    self.name_or_call(name)
                }
            },
            TokenKind::Number => {
                self.bump();
                Ok(self.sema.number(token))
            }
            TokenKind::Char => {
                self.bump();
                Ok(self.sema.character(token))
            }
            TokenKind::String => {
                let bytes = self.string()?;
                Ok(self.sema.string(bytes, self.since(token.span)))
            }
            TokenKind::LParen if self.ahead(1).kind == TokenKind::LBrace => {
                let first = self.sema.next_statement();
                let block = self.parenthesized(|parser| parser.scoped(Self::braced_statements))?;
                Ok(self.sema.statement_expression(first, block, self.since(token.span)))
            }
            TokenKind::LParen if self.at_parenthesized_callee() => {
                let name = self.parenthesized(Self::word)?;
                self.name_or_call(name)
            }
            TokenKind::LParen => self.parenthesized(Self::expression),
            TokenKind::Caret if self.at_block_literal() => self.block_literal(),
            _ => Err(self.expected("an expression")),
        }
    }

    /// `(name)(`, which keeps a macro of that name from expanding.
    fn at_parenthesized_callee(&self) -> bool {
        [1, 2, 3].map(|distance| self.ahead(distance).kind)
            == [TokenKind::Identifier, TokenKind::RParen, TokenKind::LParen]
    }

    fn name_or_call(&mut self, name: Name) -> Parsed<ExprId> {
        if !self.at(TokenKind::LParen) {
            return Ok(self.sema.name(name));
        }
        let arguments = self.arguments()?;
        Ok(self.sema.call(name, arguments, self.since(name.span)))
    }

    /// The bytes of adjacent string literals.
    pub(super) fn string(&mut self) -> Parsed<Vec<u8>> {
        if !self.at(TokenKind::String) {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while self.at(TokenKind::String) {
            let token = self.bump();
            bytes.extend(self.sema.unquote(token));
        }
        Ok(bytes)
    }

    fn at_block_literal(&self) -> bool {
        let next = self.ahead(1).kind;
        let opens_parameters = self.starts_type(2) || self.ahead(2).kind == TokenKind::RParen;
        next == TokenKind::LBrace || self.starts_type(1) || next == TokenKind::LParen && opens_parameters
    }

    /// `^ result (parameters) { ... }`, where the result and the parameters may each be left out.
    fn block_literal(&mut self) -> Parsed<ExprId> {
        let caret = self.bump().span;
        let outer = if self.starts_type(0) {
            let specifiers = self.specifiers()?;
            let declarator = self.declarator(&specifiers, Naming::Forbidden)?;
            self.sema.begin_typed_block(&specifiers, &declarator, caret)
        } else {
            let (params, variadic) =
                if self.at(TokenKind::LParen) { self.parameter_list()? } else { Default::default() };
            self.sema.begin_block(None, &params, variadic, caret)
        };
        let body = self.braced_statements();
        let block = self.sema.end_block(outer, body.as_ref().ok().copied(), caret);
        body.map(|_| block)
    }

    fn keyword_expression(&mut self, keyword: Keyword) -> Parsed<ExprId> {
        let Token { symbol, span: start, .. } = self.peek();
        if self.sema.text(symbol).starts_with("__builtin_") {
            self.sema.vendor_only(Name { symbol, span: start });
        }
        Ok(match keyword {
            Keyword::Boolean(value) => {
                self.bump();
                self.sema.int(value.into(), Type::BOOL, start)
            }
            Keyword::FunctionName => {
                self.bump();
                self.sema.function_name(start)
            }
            Keyword::Offsetof => {
                let (ty, path) = self.two_operands(Self::type_name, Self::member_path)?;
                self.sema.offset_of(ty.ty, &path, self.since(start))
            }
            Keyword::AsType => {
                let (operand, ty) = self.two_operands(Self::assignment, Self::type_name)?;
                self.sema.reinterpret(operand, ty.ty, self.since(start))
            }
            Keyword::ConvertVector => {
                let (operand, ty) = self.two_operands(Self::assignment, Self::type_name)?;
                self.sema.convert_vector(operand, ty.ty, self.since(start))
            }
            Keyword::TypesCompatible => {
                let (first, second) = self.two_operands(Self::type_name, Self::type_name)?;
                self.sema.int((first.ty == second.ty).into(), Type::INT, self.since(start))
            }
            Keyword::Generic => {
                let (control, choices) = self.two_operands(Self::assignment, Self::associations)?;
                self.sema.generic_selection(control, &choices, self.since(start))
            }
            _ => return Err(self.expected("an expression")),
        })
    }

    /// `keyword(first, second)`.
    fn two_operands<A, B>(
        &mut self,
        first: fn(&mut Self) -> Parsed<A>,
        second: fn(&mut Self) -> Parsed<B>,
    ) -> Parsed<(A, B)> {
        self.bump();
        self.parenthesized(|parser| {
            let first = first(parser)?;
            parser.expect(TokenKind::Comma)?;
            Ok((first, second(parser)?))
        })
    }

    fn member_path(&mut self) -> Parsed<Vec<Designator>> {
        let mut path = vec![Designator::Field(self.word()?)];
        self.designators(&mut path)?;
        Ok(path)
    }

    fn associations(&mut self) -> Parsed<Vec<(Option<WrittenType>, ExprId)>> {
        let mut choices = Vec::new();
        loop {
            let ty = if self.eat_keyword(Keyword::Default) { None } else { Some(self.type_name()?) };
            self.expect(TokenKind::Colon)?;
            choices.push((ty, self.assignment()?));
            if !self.eat(TokenKind::Comma) {
                return Ok(choices);
            }
        }
    }
}
