//! Makes users' text safe to print, so that a file name or a source line cannot steer a terminal or forge a report.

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
