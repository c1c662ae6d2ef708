//! `struct`, `union` and `enum` specifiers.

use super::declarator::Naming;
use super::{Keyword, Parsed, Parser};
use crate::sema::{Enumeration, Members};
use crate::syntax::{Attributes, Name, TagKind};
use crate::types::Type;
use crate::{Symbol, TokenKind};

impl Parser<'_, '_> {
    pub(super) fn tagged_type(&mut self, kind: TagKind) -> Parsed<(Type, Option<Symbol>)> {
        self.bump();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = if self.at(TokenKind::LBrace) { None } else { Some(self.name()?) };
        let ty = match tag {
            Some(tag) if !self.at(TokenKind::LBrace) => self.sema.use_tag(kind, tag, self.at(TokenKind::Semicolon)),
            _ if kind == TagKind::Enum => self.enum_body(tag, attributes)?,
            _ => self.record_body(kind, tag, attributes)?,
        };
        Ok((ty, tag.map(|tag| tag.symbol)))
    }

    fn record_body(&mut self, kind: TagKind, tag: Option<Name>, mut attributes: Attributes) -> Parsed<Type> {
        let mut members = self.sema.begin_record(kind, tag);
        self.enclosed(TokenKind::LBrace, TokenKind::RBrace, |parser| {
            while !parser.at(TokenKind::RBrace) && !parser.at(TokenKind::Eof) {
                parser.recovering(|parser| parser.member_declaration(&mut members));
            }
            Ok(())
        })?;
        self.attributes(&mut attributes)?;
        Ok(self.sema.end_record(members, &attributes))
    }

    fn member_declaration(&mut self, members: &mut Members) -> Parsed<()> {
        if self.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        if self.keyword() == Some(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if self.eat(TokenKind::Semicolon) {
            self.sema.anonymous_member(members, &specifiers);
            return Ok(());
        }
        loop {
            let naming = if self.at(TokenKind::Colon) { Naming::Optional } else { Naming::Required };
            let mut declarator = self.declarator(&specifiers, naming)?;
            if self.eat(TokenKind::Colon) {
                self.sema.unsupported("bit-fields", self.previous_span());
                self.conditional()?;
                self.attributes(&mut declarator.attributes)?;
            }
            self.sema.member(members, &specifiers, &declarator);
            if !self.eat(TokenKind::Comma) {
                return self.semicolon();
            }
        }
    }

    fn enum_body(&mut self, tag: Option<Name>, mut attributes: Attributes) -> Parsed<Type> {
        let mut enumeration = Enumeration::default();
        self.enclosed(TokenKind::LBrace, TokenKind::RBrace, |parser| {
            loop {
                let name = parser.name()?;
                parser.attributes(&mut Attributes::default())?;
                let value = if parser.eat(TokenKind::Eq) { Some(parser.constant_expression()?) } else { None };
                parser.sema.enumerator(&mut enumeration, name, value);
                if !parser.eat(TokenKind::Comma) || parser.at(TokenKind::RBrace) {
                    return Ok(());
                }
            }
        })?;
        self.attributes(&mut attributes)?;
        Ok(self.sema.end_enum(&enumeration, tag, attributes.packed))
    }
}
