//! Users' text on its way in and out. A file name or a source line must not steer a terminal or forge a report.

use std::borrow::Cow;

/// The text of a file of settings: UTF-8, unless a byte-order mark says UTF-16, as PowerShell writes.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The encoding that a byte-order mark names, unless that is UTF-8.
pub fn foreign_encoding(bytes: &[u8]) -> Option<&'static str> {
    let (encoding, _) = encoding_rs::Encoding::for_bom(bytes)?;
    (encoding != encoding_rs::UTF_8).then(|| encoding.name())
}

/// Replaces each control character, line breaks included, by one visible character, so columns stay as they were.
pub fn printable(text: &str) -> String {
    text.chars().map(visible).collect()
}

/// As [`printable`], for text whose line breaks are meant.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

fn visible(character: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match character {
        '\t' => character,
        '\0'..' ' => char::from_u32(CONTROL_PICTURES + u32::from(character)).unwrap_or(char::REPLACEMENT_CHARACTER),
        // The other controls, and those that reorder text.
        '\x7f'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

/// Such as "1 launch" or "2 launches".
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Such as ", 2 not checked", or nothing for none.
pub fn aside(count: u64, what: &str) -> String {
    if count == 0 { String::new() } else { format!(", {count} {what}") }
}

/// A message without its numbers and quoted names: what those about one kind of thing have in common.
pub fn wording(message: &str) -> String {
    message.split('`').step_by(2).flat_map(str::chars).filter(|character| !character.is_ascii_digit()).collect()
}
