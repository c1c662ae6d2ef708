//! The macros whose values are computed where they are used.

use std::rc::Rc;

use super::Preprocessor;
use super::define::{Dynamic, Macro};
use super::directive::escape;
use crate::{Token, TokenKind};

const MACROS: &[(&str, Dynamic)] = &[
    ("__FILE__", Dynamic::File),
    ("__LINE__", Dynamic::Line),
    ("__COUNTER__", Dynamic::Counter),
    ("__has_include", Dynamic::HasInclude),
    ("__has_builtin", Dynamic::HasBuiltin),
    ("__has_feature", Dynamic::Has(|_| false)),
    ("__has_extension", Dynamic::Has(|_| false)),
    ("__has_attribute", Dynamic::Has(is_attribute)),
];

fn is_attribute(name: &str) -> bool {
    const KNOWN: &str = "aligned always_inline endian noinline nosvm opencl_unroll_hint overloadable packed \
        reqd_work_group_size unused vec_type_hint work_group_size_hint";
    KNOWN.split(' ').any(|known| known == name.trim_matches('_'))
}

impl Preprocessor<'_> {
    pub(super) fn define_dynamic_macros(&mut self) {
        for &(name, dynamic) in MACROS {
            let definition = Macro { dynamic: Some(dynamic), predefined: true, ..Macro::default() };
            self.macros.set(self.output.symbols.intern(name), Some(Rc::new(definition)));
        }
    }

    pub(super) fn dynamic_value(&mut self, dynamic: Dynamic, name: Token) -> Token {
        let text = match dynamic {
            Dynamic::File => {
                let file = escape(self.output.sources.file_and_line(name.span).0);
                format!("\"{}\"", file.replace('\n', "\\n").replace('\r', "\\r"))
            }
            Dynamic::Line => self.output.sources.file_and_line(name.span).1.to_string(),
            Dynamic::Counter => {
                self.expansion.counter += 1;
                (self.expansion.counter - 1).to_string()
            }
            Dynamic::HasInclude => {
                let found = self.has_include(name);
                return self.truth(found, name);
            }
            Dynamic::HasBuiltin => {
                let operand = self.operand(name);
                self.guards.ask(&operand);
                return self.truth(crate::sema::has_builtin(&self.text_of(&operand)), name);
            }
            Dynamic::Has(knows) => {
                let operand = self.operand(name);
                return self.truth(knows(&self.text_of(&operand)), name);
            }
        };
        self.single_token(&text, name).unwrap_or(name)
    }

    pub(super) fn truth(&mut self, holds: bool, place: Token) -> Token {
        self.single_token(if holds { "1" } else { "0" }, place).unwrap_or(place)
    }

    fn has_include(&mut self, operator: Token) -> bool {
        let operand = self.operand(operator);
        // Its operand is expanded by a nested call, which must not nest further.
        self.macros.set_busy(operator.symbol, true);
        let header = self.header_name(&operand);
        self.macros.set_busy(operator.symbol, false);
        let dirs = &self.language.options().include_dirs;
        header.is_some_and(|header| matches!(self.files.find(&header, dirs), Ok(Some(_))))
    }

    /// The tokens in the parentheses after an operator, as written.
    fn operand(&mut self, operator: Token) -> Vec<Token> {
        let mut tokens = Vec::new();
        let mut depth = usize::from(self.take_unexpanded(TokenKind::LParen).is_some());
        while depth > 0 {
            let token = self.next_unexpanded();
            match token.kind {
                TokenKind::RParen if depth == 1 => return tokens,
                TokenKind::RParen => depth -= 1,
                TokenKind::LParen => depth += 1,
                TokenKind::Eof => {
                    self.expansion.pending.push(token);
                    break;
                }
                _ => {}
            }
            tokens.push(token);
        }
        self.error(operator.span, format!("`{}` needs an operand in parentheses", self.spelling(operator)));
        Vec::new()
    }
}
