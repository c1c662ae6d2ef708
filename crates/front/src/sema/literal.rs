//! Numbers, characters and strings.

use clarify_report::Rule;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Half, Single};

use super::Sema;
use crate::tree::{Data, ExprId, ExprKind, Linkage, Storage};
use crate::types::{AddressSpace, Qualifiers, Scalar, Type, TypeKind};
use crate::{Diagnostic, Extension, Feature, Span, Switches, Token, literal};

impl Sema<'_> {
    pub fn number(&mut self, token: Token) -> ExprId {
        let text = self.text(token.symbol);
        let is_hex = matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]);
        let exponent = if is_hex { b'p' } else { b'e' };
        let number = if text.bytes().any(|byte| byte == b'.' || byte.to_ascii_lowercase() == exponent) {
            self.floating(text, is_hex, token.span)
        } else {
            literal::integer(text).map(|(bits, ty)| self.int(bits, Type::scalar(ty), token.span))
        };
        number.unwrap_or_else(|| self.fail(token.span, format!("`{text}` is not a number that any type holds")))
    }

    fn floating(&mut self, text: &str, is_hex: bool, span: Span) -> Option<ExprId> {
        let (digits, ty) = match text.as_bytes().last()?.to_ascii_lowercase() {
            b'f' => (&text[..text.len() - 1], Scalar::Float),
            b'h' => (&text[..text.len() - 1], Scalar::Half),
            b'l' => (&text[..text.len() - 1], self.unsuffixed_type(span)),
            _ => (text, self.unsuffixed_type(span)),
        };
        let value = match ty {
            Scalar::Half => {
                self.require(&[Extension::Fp16.into()], text, span);
                half::f16::from_bits(digits.parse::<Half>().ok()?.to_bits() as u16).to_f64()
            }
            Scalar::Float if is_hex => f32::from_bits(digits.parse::<Single>().ok()?.to_bits() as u32).into(),
            Scalar::Float => digits.parse::<f32>().ok()?.into(),
            _ if is_hex => f64::from_bits(digits.parse::<Double>().ok()?.to_bits() as u64),
            _ => digits.parse().ok()?,
        };
        Some(self.new_value(ExprKind::Float(value), Type::scalar(ty), span))
    }

    fn unsuffixed_type(&mut self, span: Span) -> Scalar {
        if self.language.options().has(Switches::SINGLE_PRECISION_CONSTANT) {
            return Scalar::Float;
        }
        if self.is_met(Feature::Fp64) {
            return Scalar::Double;
        }
        let message = "this literal is a `double`, which is not available here, so it is taken as a `float`";
        let warning = Diagnostic::warning(Rule::DoubleLiteral, span, message).pedantic();
        self.report(warning.with_help("append `f`").with_fix(span.after(), "f"));
        Scalar::Float
    }

    pub fn character(&mut self, token: Token) -> ExprId {
        match literal::character(self.text(token.symbol)) {
            Some(value) => self.int(value as u64, Type::INT, token.span),
            None => self.fail(token.span, "this stands for no character"),
        }
    }

    /// The bytes of a string literal.
    pub fn unquote(&mut self, token: Token) -> Vec<u8> {
        literal::unquote(self.text(token.symbol)).unwrap_or_else(|| {
            self.invalid(token.span, "an escape in this string stands for no character");
            Vec::new()
        })
    }

    pub fn string(&mut self, mut bytes: Vec<u8>, span: Span) -> ExprId {
        bytes.push(0);
        let ty = self.tree.types.intern(TypeKind::Array(Type::CHAR, Some(bytes.len() as u64)));
        let storage =
            Storage::Static { linkage: Linkage::Internal, data: Some(Data { bytes, relocations: Vec::new() }) };
        let id = self.new_variable(None, ty.qualified(Qualifiers::in_space(AddressSpace::Constant)), storage, span);
        self.variable(id, span)
    }

    /// `__func__`.
    pub fn function_name(&mut self, span: Span) -> ExprId {
        let name = self.body.function.map(|function| self.tree[function].name.as_bytes().to_vec());
        self.string(name.unwrap_or_default(), span)
    }
}
