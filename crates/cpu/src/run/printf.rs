//! OpenCL's `printf`: C's, with vectors.
//!
//! Each argument is read as the type that it has, whatever the format claims, so a wrong format can only give wrong
//! text or a failure. The host's locale plays no part.

use std::str;

use clarify_ir::{Overload, SourceType, Type};
use fish_printf::{Arg, printf_c_locale};

/// The greatest width or precision, so that a short format cannot ask for all the memory.
const LONGEST_FIELD: usize = 1 << 20;

/// Appends what one call prints, and gives its result: 0, or -1 if the format and the arguments do not match.
///
/// `arguments` are the bits of the flattened operands. `memory` gives the bytes from an address to its object's end.
pub fn format<'m>(
    overload: &Overload,
    arguments: &[u64],
    out: &mut Vec<u8>,
    memory: impl Fn(u64) -> Option<&'m [u8]>,
) -> i32 {
    let mut rest = arguments;
    let arguments = overload.params.iter().map_while(|param| {
        let ty = param.flatten().first().copied()?;
        let is_signed = matches!(param, SourceType::Numbers(number, _) if number.is_signed());
        Some(Operand { ty, is_signed, components: rest.split_off(..param.flatten().len())? })
    });
    let string = |argument: Operand| memory(argument.components[0])?.split(|&byte| byte == 0).next();
    print(arguments, string, out).map_or(-1, |()| 0)
}

#[derive(Clone, Copy)]
struct Operand<'a> {
    ty: Type,
    is_signed: bool,
    components: &'a [u64],
}

fn print<'a, 'm>(
    mut arguments: impl Iterator<Item = Operand<'a>>,
    string: impl Fn(Operand) -> Option<&'m [u8]>,
    out: &mut Vec<u8>,
) -> Option<()> {
    let mut format = string(arguments.next()?)?;
    loop {
        out.extend(take_while(&mut format, |byte| byte != b'%'));
        if format.split_off_first().is_none() {
            return Some(());
        }
        let conversion = Conversion::parse(&mut format)?;
        match conversion.letter {
            b'%' => out.push(b'%'),
            b'c' => conversion.pad(&[arguments.next()?.components[0] as u8], out),
            b's' => {
                let text = string(arguments.next()?)?;
                conversion.pad(&text[..conversion.precision.unwrap_or(usize::MAX).min(text.len())], out);
            }
            b'p' => conversion.pad(format!("{:#x}", arguments.next()?.components[0]).as_bytes(), out),
            _ => conversion.numbers(arguments.next()?, out)?,
        }
    }
}

fn take_while<'a>(text: &mut &'a [u8], belongs: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|&&byte| belongs(byte)).count());
    *text = rest;
    taken
}

/// No digits are 0.
fn take_number(text: &mut &[u8]) -> Option<usize> {
    let mut digits = take_while(text, |byte| byte.is_ascii_digit()).iter().map(|digit| usize::from(digit - b'0'));
    digits.try_fold(0, |number, digit| Some(number * 10 + digit).filter(|&number| number <= LONGEST_FIELD))
}

/// A number that this letter introduces, if it comes next.
fn take_marked(text: &mut &[u8], mark: u8) -> Option<Option<usize>> {
    match text.strip_prefix(&[mark]) {
        Some(rest) => {
            *text = rest;
            take_number(text).map(Some)
        }
        None => Some(None),
    }
}

struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    components: usize,
    /// What the length modifier makes of an integer.
    integer: Type,
    letter: u8,
}

impl<'a> Conversion<'a> {
    /// Reads what follows a `%`.
    fn parse(text: &mut &'a [u8]) -> Option<Self> {
        Some(Conversion {
            flags: str::from_utf8(take_while(text, |byte| b"-+ #0".contains(&byte))).ok()?,
            width: take_number(text)?,
            precision: take_marked(text, b'.')?,
            components: take_marked(text, b'v')?.unwrap_or(1),
            integer: match take_while(text, |byte| b"hlzt".contains(&byte)) {
                b"hh" => Type::I8,
                b"h" => Type::I16,
                b"" | b"hl" => Type::I32,
                _ => Type::I64,
            },
            letter: *text.split_off_first()?,
        })
    }

    fn pad(&self, text: &[u8], out: &mut Vec<u8>) {
        let spaces = vec![b' '; self.width.saturating_sub(text.len())];
        out.extend(if self.flags.contains('-') { [text, &spaces] } else { [&spaces, text] }.concat());
    }

    fn numbers(&self, argument: Operand, out: &mut Vec<u8>) -> Option<()> {
        let width = if self.width == 0 { String::new() } else { self.width.to_string() };
        let precision = self.precision.map(|precision| format!(".{precision}")).unwrap_or_default();
        let in_c = format!("%{}{width}{precision}{}", self.flags, char::from(self.letter));
        let mut text = String::new();
        for (index, &bits) in argument.components.get(..self.components)?.iter().enumerate() {
            if index > 0 {
                text.push(',');
            }
            printf_c_locale(&mut text, in_c.as_str(), &mut [self.number(argument, bits)?]).ok()?;
        }
        out.extend(text.as_bytes());
        Some(())
    }

    fn number(&self, argument: Operand, bits: u64) -> Option<Arg<'static>> {
        let extended = if argument.is_signed { argument.ty.signed(bits) as u64 } else { bits };
        Some(match (self.letter.to_ascii_lowercase(), argument.ty) {
            (b'd' | b'i', _) => Arg::SInt(self.integer.signed(extended), 64),
            (b'o' | b'u' | b'x', _) => Arg::UInt(extended & self.integer.ones()),
            (b'a' | b'e' | b'f' | b'g', Type::F16) => Arg::Float(half::f16::from_bits(bits as u16).into()),
            (b'a' | b'e' | b'f' | b'g', Type::F32) => Arg::Float(f32::from_bits(bits as u32).into()),
            (b'a' | b'e' | b'f' | b'g', _) => Arg::Float(f64::from_bits(bits)),
            _ => return None,
        })
    }
}
