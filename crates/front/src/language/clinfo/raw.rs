//! The form of `clinfo --raw`: `[NV/0]  CL_DEVICE_NAME  NVIDIA H200`.

use super::Record;

/// A record runs from its tag to the next.
pub fn records<'t>(words: &'t [&'t str]) -> impl Iterator<Item = Record<'t>> {
    words.split(|word| is_tag(word)).skip(1).filter_map(<[_]>::split_first).map(|(&query, answer)| (query, answer))
}

/// `[PLATFORM/NUMBER]` or `[PLATFORM/*]`.
fn is_tag(word: &str) -> bool {
    let device = word.trim_start_matches('>').strip_prefix('[').and_then(|tag| tag.strip_suffix(']')?.rsplit_once('/'));
    device.is_some_and(|(_, device)| device == "*" || device.parse::<u32>().is_ok())
}
