//! Numbers, characters and strings.

use clarify_report::Rule;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Half, Single};

use super::Sema;
use crate::tree::{Data, ExprId, ExprKind, Linkage, Storage};
use crate::types::{AddressSpace, Qualifiers, Scalar, Type, TypeKind};
use crate::{Diagnostic, Extension, Feature, Span, Switches, Token};

impl Sema<'_> {
    pub fn number(&mut self, token: Token) -> ExprId {
        let text = self.text(token.symbol);
        let is_hex = matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]);
        let exponent = if is_hex { b'p' } else { b'e' };
        let number = if text.bytes().any(|byte| byte == b'.' || byte.to_ascii_lowercase() == exponent) {
            self.floating(text, is_hex, token.span)
        } else {
            integer(text).map(|(bits, ty)| self.int(bits, Type::scalar(ty), token.span))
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
        let warning = Diagnostic::warning(Rule::DoubleLiteral, span, message);
        self.report(warning.with_help("append `f`").with_fix(span.after(), "f"));
        Scalar::Float
    }

    pub fn character(&mut self, token: Token) -> ExprId {
        let value = match self.unquote(token)[..] {
            [] => return self.fail(token.span, "a character constant cannot be empty"),
            [byte] => (byte as i8).into(),
            ref bytes => bytes.iter().fold(0i32, |value, &byte| value << 8 | i32::from(byte)),
        };
        self.int(value as u64, Type::INT, token.span)
    }

    /// The bytes between the quotes of a character constant or a string literal.
    pub fn unquote(&mut self, token: Token) -> Vec<u8> {
        let quoted = self.text(token.symbol).trim_start_matches(|prefix: char| prefix.is_ascii_alphanumeric());
        unescape(&quoted.as_bytes()[1..quoted.len() - 1]).unwrap_or_else(|| {
            self.invalid(token.span, "an escape in this stands for no character");
            vec![0]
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

/// The value and type of an integer constant (C99 6.4.4.1).
fn integer(text: &str) -> Option<(u64, Scalar)> {
    let number = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (is_unsigned, is_long) = match &*text[number.len()..].to_ascii_lowercase() {
        "" => (false, false),
        "u" => (true, false),
        "l" | "ll" => (false, true),
        "ul" | "lu" | "ull" | "llu" => (true, true),
        _ => return None,
    };
    let (radix, digits) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &number[2..]),
        [b'0', b'b' | b'B', ..] => (2, &number[2..]),
        [b'0', ..] => (8, number),
        _ => (10, number),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let suits = |ty: &Scalar| {
        let sign_suits = if ty.is_signed() { !is_unsigned } else { is_unsigned || radix != 10 };
        sign_suits && (!is_long || ty.size() == 8) && ty.range().contains(&value.into())
    };
    Some((value, [Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(suits).unwrap_or(Scalar::ULong)))
}

fn unescape(mut rest: &[u8]) -> Option<Vec<u8>> {
    /// Takes up to `most` digits from the front.
    fn number(rest: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
        let count = rest.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count();
        u32::from_str_radix(str::from_utf8(rest.split_off(..count)?).ok()?, radix).ok()
    }
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' {
            bytes.push(byte);
        } else if matches!(rest, [b'0'..=b'7', ..]) {
            bytes.push(number(&mut rest, 8, 3)?.try_into().ok()?);
        } else {
            match *rest.split_off_first()? {
                b'x' => bytes.push(number(&mut rest, 16, usize::MAX)?.try_into().ok()?),
                letter @ (b'u' | b'U') => {
                    let character = char::from_u32(number(&mut rest, 16, if letter == b'u' { 4 } else { 8 })?)?;
                    bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                }
                b'e' => bytes.push(0x1b),
                letter => bytes.push(b"abtnvfr".iter().zip(7..).find(|it| *it.0 == letter).map_or(letter, |it| it.1)),
            }
        }
    }
    Some(bytes)
}
