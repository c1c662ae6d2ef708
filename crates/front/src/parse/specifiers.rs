//! Declaration specifiers, qualifiers and type names.

use super::declarator::Naming;
use super::{Keyword, Parsed, Parser};
use crate::TokenKind;
use crate::syntax::{Attributes, Specifiers, Spelling, TypeSpecifiers, WrittenQualifiers, WrittenType};
use crate::types::Type;

impl Parser<'_, '_> {
    /// Whether the token so far ahead begins declaration specifiers.
    pub(super) fn starts_type(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        token.kind == TokenKind::Identifier
            && self.keyword_ahead(distance).map_or_else(|| self.sema.is_type_name(token.symbol), Keyword::is_specifier)
    }

    /// Whether a name that is not a type stands where one was surely meant.
    pub(super) fn at_unknown_type(&self) -> bool {
        let stars = (1..).take_while(|&distance| self.ahead(distance).kind == TokenKind::Star).count();
        let after = self.ahead(stars + 2).kind;
        self.at_name()
            && self.sema.scopes.get(self.peek().symbol).is_none()
            && self.ahead(stars + 1).kind == TokenKind::Identifier
            && (stars == 0 || matches!(after, TokenKind::Eq | TokenKind::Semicolon | TokenKind::Comma))
    }

    pub(super) fn type_name(&mut self) -> Parsed<WrittenType> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers, Naming::Forbidden)?;
        Ok(self.sema.type_name(&specifiers, &declarator))
    }

    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        let specifiers = self.specifiers_or_auto()?;
        if specifiers.is_deduced {
            return Err(self.syntax_error(specifiers.span, "only a variable can be `__auto_type`"));
        }
        Ok(specifiers)
    }

    pub(super) fn specifiers_or_auto(&mut self) -> Parsed<Specifiers> {
        let (start, first) = (self.peek().span, self.position);
        let mut ty = TypeSpecifiers::default();
        let mut specifiers = Specifiers {
            base: Type::ERROR.into(),
            spelling: Spelling::Other,
            storage: None,
            inline: None,
            qualifier_words: Default::default(),
            is_kernel: false,
            is_deduced: false,
            attributes: Attributes::default(),
            span: start,
        };
        while self.at(TokenKind::Identifier) && self.specifier(&mut specifiers, &mut ty)? {}
        if self.position == first {
            return Err(self.expected("a type"));
        }
        specifiers.span = self.since(start);
        specifiers.spelling = ty.spelling;
        specifiers.base = self.sema.specified_type(ty, specifiers.span);
        Ok(specifiers)
    }

    /// Reads one specifier, if the next word is one.
    fn specifier(&mut self, specifiers: &mut Specifiers, ty: &mut TypeSpecifiers) -> Parsed<bool> {
        let span = self.peek().span;
        let has_type = ty.named.is_some() || !ty.words.is_empty();
        let Some(keyword) = self.keyword() else {
            return if has_type { Ok(false) } else { self.named_type(ty) };
        };
        match keyword {
            // More likely than two types is a `;` missing after a struct.
            Keyword::Type(_) | Keyword::Tag(_) if ty.named.is_some() => return Ok(false),
            Keyword::Tag(_) | Keyword::Typeof if has_type => return Ok(false),
            Keyword::Type(word) => {
                ty.words.push(word);
                ty.span = ty.span.to(self.bump().span);
            }
            Keyword::Tag(kind) => {
                let (tagged, tag) = self.tagged_type(kind)?;
                (ty.named, ty.spelling) = (Some(tagged.into()), Spelling::Tag(kind, tag));
            }
            Keyword::Typeof => ty.named = Some(self.type_of()?),
            Keyword::AutoType => {
                self.bump();
                (specifiers.is_deduced, ty.named) = (true, Some(Type::ERROR.into()));
            }
            Keyword::Cuda => {
                let name = self.word()?;
                self.sema.cuda_name(name);
            }
            Keyword::Storage(class) => {
                self.bump();
                self.sema.storage_class(&mut specifiers.storage, class, span);
            }
            Keyword::Access(access) => ty.access.push((access, self.bump().span)),
            Keyword::Pipe => ty.pipe = Some(self.bump().span),
            Keyword::Inline => specifiers.inline = Some(self.bump().span),
            Keyword::Const | Keyword::Volatile | Keyword::Restrict => {
                specifiers.qualifier_words.push(span);
                self.qualifier(&mut ty.quals);
            }
            Keyword::Kernel => specifiers.is_kernel = self.eat_keyword(keyword),
            Keyword::NoReturn | Keyword::Extension => _ = self.bump(),
            Keyword::Attribute => self.attributes(&mut specifiers.attributes)?,
            Keyword::Alignas => {
                self.bump();
                self.alignment(&mut specifiers.attributes)?;
            }
            _ => return Ok(self.qualifier(&mut ty.quals)),
        }
        Ok(true)
    }

    fn named_type(&mut self, ty: &mut TypeSpecifiers) -> Parsed<bool> {
        let is_meant_as_type = matches!(self.ahead(1).kind, TokenKind::Identifier | TokenKind::Star);
        let is_type = self.sema.is_type_name(self.peek().symbol);
        if !is_type && (ty.has_unknown_word || !is_meant_as_type) {
            return Ok(false);
        }
        let name = self.word()?;
        let (named, spelling) = self.sema.named_type(name);
        ty.has_unknown_word |= !is_type;
        (ty.named, ty.spelling, ty.span) = (is_type.then_some(named), spelling, name.span);
        Ok(true)
    }

    fn type_of(&mut self) -> Parsed<WrittenType> {
        self.bump();
        self.parenthesized(|parser| {
            if parser.starts_type(0) {
                return parser.type_name();
            }
            let operand = parser.expression()?;
            Ok(parser.sema.written_type_of(operand))
        })
    }

    /// Reads one qualifier, if the next token is one.
    fn qualifier(&mut self, quals: &mut WrittenQualifiers) -> bool {
        match self.keyword() {
            Some(Keyword::Const) => quals.is_const = true,
            Some(Keyword::Volatile) => quals.is_volatile = true,
            Some(Keyword::Restrict) => quals.is_restrict = true,
            Some(Keyword::Space(space)) => self.sema.address_space(quals, space, self.peek().span),
            Some(Keyword::Access(access)) => self.sema.misplaced_access(access, self.peek().span),
            _ => return false,
        }
        self.bump();
        true
    }

    /// The qualifiers after a `*` or a `[`.
    pub(super) fn qualifiers(&mut self, attributes: &mut Attributes) -> Parsed<WrittenQualifiers> {
        let mut quals = WrittenQualifiers::default();
        loop {
            self.attributes(attributes)?;
            if !self.qualifier(&mut quals) {
                return Ok(quals);
            }
        }
    }
}
