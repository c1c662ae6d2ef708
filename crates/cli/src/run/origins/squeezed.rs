//! Text without what differs between a kernel in a string literal and the same kernel as it is built.

use std::ops::Range;

pub struct Squeezed {
    pub bytes: Vec<u8>,
    /// Where each comes from.
    pub offsets: Vec<u32>,
}

impl Squeezed {
    /// Drops blanks, quotes, escapes and what joins literals, and undoes the doubling that format strings need.
    pub fn new(text: &str) -> Self {
        let (mut bytes, mut offsets, mut is_escaped) = (Vec::new(), Vec::new(), false);
        for (offset, byte) in (0..).zip(text.bytes()) {
            let is_dropped = match byte {
                b'n' | b'r' | b't' => is_escaped,
                b'%' | b'{' | b'}' => bytes.last() == Some(&byte),
                b'"' | b'\'' | b'`' | b'\\' | b',' | b'+' => true,
                _ => byte > b'~' || byte.is_ascii_whitespace(),
            };
            is_escaped = byte == b'\\';
            if !is_dropped {
                bytes.push(byte);
                offsets.push(offset);
            }
        }
        Self { bytes, offsets }
    }

    /// What is left of these bytes of the text.
    pub fn of(&self, bytes: Range<usize>) -> Range<usize> {
        let index = |offset| self.offsets.partition_point(|&at| (at as usize) < offset);
        index(bytes.start)..index(bytes.end)
    }
}
