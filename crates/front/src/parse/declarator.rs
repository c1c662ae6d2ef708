//! Declarators and parameter lists.

use smallvec::SmallVec;

use super::{Keyword, Parsed, Parser};
use crate::syntax::{Attributes, Declarator, Derivation, Param, Specifiers, StorageClass, TypeWord};
use crate::{TokenKind, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Required,
    Optional,
    Forbidden,
}

impl Parser<'_, '_> {
    pub(super) fn declarator(&mut self, specifiers: &Specifiers, naming: Naming) -> Parsed<Declarator> {
        let attributes = specifiers.attributes.clone();
        let mut declarator = Declarator { name: None, derivations: SmallVec::new(), attributes, span: specifiers.span };
        self.declarator_level(&mut declarator, naming)?;
        declarator.derivations.reverse();
        self.attributes(&mut declarator.attributes)?;
        Ok(declarator)
    }

    /// Adds derivations from the name outwards.
    fn declarator_level(&mut self, declarator: &mut Declarator, naming: Naming) -> Parsed<()> {
        self.attributes(&mut declarator.attributes)?;
        let mut pointers = SmallVec::<[_; 4]>::new();
        while self.at(TokenKind::Star) || self.at(TokenKind::Caret) {
            let (sign, quals) = (self.bump(), self.qualifiers(&mut declarator.attributes)?);
            pointers.push(if sign.kind == TokenKind::Star {
                Derivation::Pointer(quals)
            } else {
                Derivation::Block(sign.span)
            });
        }
        if naming != Naming::Forbidden && self.at_name() {
            let name = self.name()?;
            (declarator.name, declarator.span) = (Some(name), name.span);
        } else if self.at(TokenKind::LParen) && (naming == Naming::Required || !self.at_parameters()) {
            self.parenthesized(|parser| parser.declarator_level(declarator, naming))?;
        } else if naming == Naming::Required {
            return Err(self.expected("a name"));
        }
        while let Some(suffix) = self.declarator_suffix()? {
            declarator.derivations.push(suffix);
        }
        declarator.derivations.extend(pointers.into_iter().rev());
        if declarator.derivations.len() > limits::NESTING {
            return Err(
                self.refuse(format!("this type is nested more than {} levels deep, the limit", limits::NESTING))
            );
        }
        Ok(())
    }

    fn at_parameters(&self) -> bool {
        self.ahead(1).kind == TokenKind::RParen || self.starts_type(1)
    }

    fn declarator_suffix(&mut self) -> Parsed<Option<Derivation>> {
        match self.peek().kind {
            TokenKind::LBracket => self.enclosed(TokenKind::LBracket, TokenKind::RBracket, Self::dimension).map(Some),
            TokenKind::LParen => {
                let (params, variadic) = self.parameter_list()?;
                Ok(Some(Derivation::Function { params, variadic }))
            }
            _ => Ok(None),
        }
    }

    fn dimension(&mut self) -> Parsed<Derivation> {
        self.eat_keyword(Keyword::Storage(StorageClass::Static));
        let quals = self.qualifiers(&mut Attributes::default())?;
        self.eat_keyword(Keyword::Storage(StorageClass::Static));
        let length = if self.at(TokenKind::RBracket) { None } else { Some(self.assignment()?) };
        Ok(Derivation::Array(length, quals))
    }

    /// Also says whether it ends in `...`.
    pub(super) fn parameter_list(&mut self) -> Parsed<(Vec<Param>, bool)> {
        let (mut params, start) = (Vec::new(), self.peek().span);
        let variadic = self.header(|parser| parser.scoped(|parser| parser.parameters(&mut params)))?;
        if variadic.is_none() {
            params.push(self.sema.faulty_parameter(start));
        }
        Ok((params, variadic.unwrap_or(false)))
    }

    fn parameters(&mut self, params: &mut Vec<Param>) -> Parsed<bool> {
        if self.keyword() == Some(Keyword::Type(TypeWord::Void)) && self.ahead(1).kind == TokenKind::RParen {
            self.bump();
        }
        let mut more = !self.at(TokenKind::RParen);
        while more {
            if self.eat(TokenKind::Ellipsis) {
                return Ok(true);
            }
            let specifiers = self.specifiers()?;
            let declarator = self.declarator(&specifiers, Naming::Optional)?;
            more = self.eat(TokenKind::Comma);
            params.extend(self.sema.parameter(&specifiers, &declarator, params.is_empty() && !more));
        }
        Ok(false)
    }
}
