//! What the spelling of an integer, a character or a string stands for.

use crate::types::Scalar;

/// The value and type of an integer constant (C99 6.4.4.1).
pub fn integer(text: &str) -> Option<(u64, Scalar)> {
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

/// The value of a character constant, with its quotes.
pub fn character(text: &str) -> Option<i32> {
    match unquote(text)?[..] {
        [] => None,
        [byte] => Some((byte as i8).into()),
        ref bytes => Some(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The bytes between the quotes of a character constant or a string literal.
pub fn unquote(text: &str) -> Option<Vec<u8>> {
    /// Takes up to `most` digits from the front.
    fn number(rest: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
        let count = rest.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count();
        u32::from_str_radix(str::from_utf8(rest.split_off(..count)?).ok()?, radix).ok()
    }
    let quoted = text.trim_start_matches(|prefix: char| prefix.is_ascii_alphanumeric());
    let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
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
