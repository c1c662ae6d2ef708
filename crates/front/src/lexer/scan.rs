//! The shape of one token.

use crate::TokenKind::{self, *};
use crate::source::is_identifier_byte;

pub(super) fn first_char(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// The kind and length of the token that `text` starts with.
#[inline]
pub(crate) fn scan(text: &[u8]) -> (TokenKind, usize) {
    match text {
        [] => (Eof, 0),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Number, number_length(text)),
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L', b'"' | b'\'', ..] => quoted(text, 1),
        [first, ..] if is_identifier_byte(*first) || !first.is_ascii() => match identifier_length(text) {
            0 => (Unknown, first_char(text).map_or(1, char::len_utf8)),
            length => (Identifier, length),
        },
        _ => punctuator(text),
    }
}

fn identifier_length(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(&byte) = text.get(length) {
        if is_identifier_byte(byte) {
            length += 1;
        } else if !byte.is_ascii()
            && let Some(letter) = first_char(&text[length..]).filter(|letter| letter.is_alphanumeric())
        {
            length += letter.len_utf8();
        } else {
            break;
        }
    }
    length
}

fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        let signs_exponent = matches!(byte, b'+' | b'-') && matches!(text[length - 1], b'e' | b'E' | b'p' | b'P');
        if !(is_identifier_byte(byte) || byte == b'.' || signs_exponent) {
            break;
        }
        length += 1;
    }
    length
}

/// A quote that is never closed takes the rest of its line.
pub(super) fn quoted(text: &[u8], open: usize) -> (TokenKind, usize) {
    let quote = text[open];
    let mut length = open + 1;
    loop {
        match text[length..] {
            [] | [b'\n' | b'\r', ..] => return (Unknown, length),
            [byte, ..] if byte == quote => return (if quote == b'"' { String } else { Char }, length + 1),
            [b'\\', b'\\' | b'"' | b'\'', ..] => length += 2,
            _ => length += 1,
        }
    }
}

fn punctuator(text: &[u8]) -> (TokenKind, usize) {
    let or_assignment = |plain, assignment, length: usize| match text.get(length) {
        Some(b'=') => (assignment, length + 1),
        _ => (plain, length),
    };
    match text {
        [b'(', ..] => (LParen, 1),
        [b')', ..] => (RParen, 1),
        [b'[', ..] => (LBracket, 1),
        [b']', ..] => (RBracket, 1),
        [b'{', ..] => (LBrace, 1),
        [b'}', ..] => (RBrace, 1),
        [b',', ..] => (Comma, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        [b':', b'>', ..] => (RBracket, 2),
        [b':', ..] => (Colon, 1),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'+', ..] => or_assignment(Plus, PlusEq, 1),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', ..] => or_assignment(Minus, MinusEq, 1),
        [b'*', ..] => or_assignment(Star, StarEq, 1),
        [b'/', ..] => or_assignment(Slash, SlashEq, 1),
        [b'%', b':', b'%', b':', ..] => (HashHash, 4),
        [b'%', b':', ..] => (Hash, 2),
        [b'%', b'>', ..] => (RBrace, 2),
        [b'%', ..] => or_assignment(Percent, PercentEq, 1),
        [b'&', b'&', ..] => (AmpAmp, 2),
        [b'&', ..] => or_assignment(Amp, AmpEq, 1),
        [b'|', b'|', ..] => (PipePipe, 2),
        [b'|', ..] => or_assignment(Pipe, PipeEq, 1),
        [b'^', ..] => or_assignment(Caret, CaretEq, 1),
        [b'!', ..] => or_assignment(Bang, Ne, 1),
        [b'=', ..] => or_assignment(Eq, EqEq, 1),
        [b'<', b':', ..] => (LBracket, 2),
        [b'<', b'%', ..] => (LBrace, 2),
        [b'<', b'<', ..] => or_assignment(Shl, ShlEq, 2),
        [b'<', ..] => or_assignment(Lt, Le, 1),
        [b'>', b'>', ..] => or_assignment(Shr, ShrEq, 2),
        [b'>', ..] => or_assignment(Gt, Ge, 1),
        _ => (Unknown, 1),
    }
}
