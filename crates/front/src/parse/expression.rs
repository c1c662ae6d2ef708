//! Operators, by precedence climbing. A chain of one precedence is a loop, not a recursion.

use super::{Keyword, Parsed, Parser, Stop};
use crate::sema::{Infix, Prefix};
use crate::syntax::WrittenType;
use crate::tree::{BinaryOp, CompareOp, ExprId, LogicalOp};
use crate::{Span, TokenKind, limits, with_stack};

impl Parser<'_, '_> {
    /// Reads an expression that is no part of another.
    pub(super) fn full(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<ExprId>) -> Parsed<ExprId> {
        let outer = std::mem::take(&mut self.operators);
        let result = parse(self);
        self.operators = outer;
        result
    }

    pub(super) fn constant_expression(&mut self) -> Parsed<ExprId> {
        self.full(Self::conditional)
    }

    /// `first` or `first ... last`.
    pub(super) fn constant_range(&mut self) -> Parsed<(ExprId, Option<ExprId>)> {
        let first = self.constant_expression()?;
        Ok((first, if self.eat(TokenKind::Ellipsis) { Some(self.constant_expression()?) } else { None }))
    }

    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let mut lhs = self.assignment()?;
        while self.at(TokenKind::Comma) {
            self.operator()?;
            let rhs = self.assignment()?;
            lhs = self.sema.comma(lhs, rhs);
        }
        Ok(lhs)
    }

    pub(super) fn assignment(&mut self) -> Parsed<ExprId> {
        let place = self.conditional()?;
        let op = assignment_operator(self.peek().kind);
        if op.is_none() && !self.at(TokenKind::Eq) {
            return Ok(place);
        }
        let at = self.operator()?;
        let value = with_stack(|| self.assignment())?;
        Ok(match op {
            Some(op) => self.sema.update(op, place, value, at),
            None => self.sema.assign(place, value),
        })
    }

    pub(super) fn conditional(&mut self) -> Parsed<ExprId> {
        let condition = self.infix(0)?;
        if !self.at(TokenKind::Question) {
            return Ok(condition);
        }
        let at = self.operator()?;
        let then = if self.at(TokenKind::Colon) { None } else { Some(self.nested(Self::expression)?) };
        self.expect(TokenKind::Colon)?;
        let otherwise = with_stack(|| self.conditional())?;
        Ok(self.sema.conditional(condition, then, otherwise, at))
    }

    /// Reads operands joined by operators that bind more tightly than `floor`.
    fn infix(&mut self, floor: u8) -> Parsed<ExprId> {
        let mut lhs = self.unary()?;
        while let Some((op, precedence)) = infix_operator(self.peek().kind)
            && precedence > floor
        {
            let at = self.operator()?;
            let rhs = self.infix(precedence)?;
            lhs = self.sema.infix(op, lhs, rhs, at);
        }
        Ok(lhs)
    }

    /// Takes an operator that adds a term to the expression.
    fn operator(&mut self) -> Parsed<Span> {
        self.operators += 1;
        if self.operators >= limits::EXPRESSION_TERMS {
            return Err(self.too_many_terms());
        }
        Ok(self.bump().span)
    }

    fn too_many_terms(&mut self) -> Stop {
        self.refuse(format!("this expression has more than {} terms, the limit", limits::EXPRESSION_TERMS))
    }

    fn unary(&mut self) -> Parsed<ExprId> {
        let start = self.peek().span;
        if let Some(op) = prefix_operator(self.peek().kind) {
            self.bump();
            let operand = self.prefixed()?;
            return Ok(self.sema.prefix(op, operand, self.since(start)));
        }
        let primary = match self.keyword() {
            None if self.at(TokenKind::LParen) && self.starts_type(1) => {
                let ty = self.parenthesized(Self::type_name)?;
                return self.after_type_name(ty, start);
            }
            Some(keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep)) => return self.measure(keyword),
            Some(Keyword::Extension) => {
                self.bump();
                return self.prefixed();
            }
            _ => self.primary()?,
        };
        self.postfix(primary, start)
    }

    /// The operand of a prefix operator or a cast.
    fn prefixed(&mut self) -> Parsed<ExprId> {
        if self.prefixes >= limits::EXPRESSION_TERMS {
            return Err(self.too_many_terms());
        }
        self.prefixes += 1;
        let operand = with_stack(|| self.unary());
        self.prefixes -= 1;
        operand
    }

    /// A compound literal, a vector literal or a cast.
    fn after_type_name(&mut self, ty: WrittenType, start: Span) -> Parsed<ExprId> {
        let opens_list = self.at(TokenKind::LParen) && !self.starts_type(1) && self.ahead(1).kind != TokenKind::LBrace;
        let literal = if self.at(TokenKind::LBrace) {
            let init = self.initializer()?;
            self.sema.compound_literal(ty, &init, self.since(start))
        } else if opens_list && self.sema.is_vector(ty.ty) {
            let parts = self.arguments()?;
            self.sema.vector_literal(ty.ty, parts, self.since(start))
        } else {
            let operand = self.prefixed()?;
            return Ok(self.sema.cast(operand, ty.ty, self.since(start)));
        };
        self.postfix(literal, start)
    }

    /// `sizeof`, `_Alignof` or `vec_step`.
    fn measure(&mut self, keyword: Keyword) -> Parsed<ExprId> {
        let start = self.bump().span;
        let ty = if self.at(TokenKind::LParen) && self.starts_type(1) {
            let ty = self.parenthesized(Self::type_name)?;
            let is_literal = self.at(TokenKind::LBrace) || self.at(TokenKind::LParen);
            let literal = if is_literal { Some(self.after_type_name(ty, start)?) } else { None };
            literal.map_or(ty, |literal| self.sema.measured_type(literal))
        } else {
            let operand = self.prefixed()?;
            self.sema.measured_type(operand)
        };
        let span = self.since(start);
        Ok(match keyword {
            Keyword::Sizeof => self.sema.size_of(ty.ty, span),
            Keyword::Alignof => self.sema.alignment_of(ty, span),
            _ => self.sema.vec_step(ty.ty, span),
        })
    }

    fn postfix(&mut self, mut operand: ExprId, start: Span) -> Parsed<ExprId> {
        for _ in 0..limits::EXPRESSION_TERMS {
            operand = match self.peek().kind {
                TokenKind::LBracket => {
                    let open = self.peek().span;
                    let index = self.enclosed(TokenKind::LBracket, TokenKind::RBracket, Self::expression)?;
                    self.sema.subscript(operand, index, self.since(open), self.since(start))
                }
                TokenKind::LParen => {
                    let arguments = self.arguments()?;
                    self.sema.call_value(operand, arguments, self.since(start))
                }
                kind @ (TokenKind::Dot | TokenKind::Arrow) => {
                    self.bump();
                    let name = self.word()?;
                    self.sema.select(operand, kind == TokenKind::Arrow, name, self.since(start))
                }
                kind @ (TokenKind::PlusPlus | TokenKind::MinusMinus) => {
                    self.bump();
                    let op = if kind == TokenKind::PlusPlus { BinaryOp::Add } else { BinaryOp::Sub };
                    self.sema.step(op, operand, true, self.since(start))
                }
                _ => return Ok(operand),
            };
        }
        Err(self.too_many_terms())
    }

    /// A parenthesised list.
    pub(super) fn arguments(&mut self) -> Parsed<Vec<ExprId>> {
        self.parenthesized(|parser| {
            let mut arguments = Vec::new();
            let mut more = !parser.at(TokenKind::RParen);
            while more {
                arguments.push(parser.assignment()?);
                more = parser.eat(TokenKind::Comma);
            }
            Ok(arguments)
        })
    }
}

fn prefix_operator(kind: TokenKind) -> Option<Prefix> {
    Some(match kind {
        TokenKind::Plus => Prefix::Plus,
        TokenKind::Minus => Prefix::Minus,
        TokenKind::Tilde => Prefix::Complement,
        TokenKind::Bang => Prefix::Not,
        TokenKind::Star => Prefix::Deref,
        TokenKind::Amp => Prefix::AddressOf,
        TokenKind::PlusPlus => Prefix::Increment,
        TokenKind::MinusMinus => Prefix::Decrement,
        _ => return None,
    })
}

fn infix_operator(kind: TokenKind) -> Option<(Infix, u8)> {
    use Infix::{Arithmetic, Compare, Logical};
    Some(match kind {
        TokenKind::PipePipe => (Logical(LogicalOp::Or), 1),
        TokenKind::AmpAmp => (Logical(LogicalOp::And), 2),
        TokenKind::Pipe => (Arithmetic(BinaryOp::Or), 3),
        TokenKind::Caret => (Arithmetic(BinaryOp::Xor), 4),
        TokenKind::Amp => (Arithmetic(BinaryOp::And), 5),
        TokenKind::EqEq => (Compare(CompareOp::Eq), 6),
        TokenKind::Ne => (Compare(CompareOp::Ne), 6),
        TokenKind::Lt => (Compare(CompareOp::Lt), 7),
        TokenKind::Le => (Compare(CompareOp::Le), 7),
        TokenKind::Gt => (Compare(CompareOp::Gt), 7),
        TokenKind::Ge => (Compare(CompareOp::Ge), 7),
        TokenKind::Shl => (Arithmetic(BinaryOp::Shl), 8),
        TokenKind::Shr => (Arithmetic(BinaryOp::Shr), 8),
        TokenKind::Plus => (Arithmetic(BinaryOp::Add), 9),
        TokenKind::Minus => (Arithmetic(BinaryOp::Sub), 9),
        TokenKind::Star => (Arithmetic(BinaryOp::Mul), 10),
        TokenKind::Slash => (Arithmetic(BinaryOp::Div), 10),
        TokenKind::Percent => (Arithmetic(BinaryOp::Rem), 10),
        _ => return None,
    })
}

fn assignment_operator(kind: TokenKind) -> Option<BinaryOp> {
    Some(match kind {
        TokenKind::PlusEq => BinaryOp::Add,
        TokenKind::MinusEq => BinaryOp::Sub,
        TokenKind::StarEq => BinaryOp::Mul,
        TokenKind::SlashEq => BinaryOp::Div,
        TokenKind::PercentEq => BinaryOp::Rem,
        TokenKind::AmpEq => BinaryOp::And,
        TokenKind::PipeEq => BinaryOp::Or,
        TokenKind::CaretEq => BinaryOp::Xor,
        TokenKind::ShlEq => BinaryOp::Shl,
        TokenKind::ShrEq => BinaryOp::Shr,
        _ => return None,
    })
}
