//! Counts the characters before a byte of a text, at a cost that does not grow with the length of its lines.

use std::ops::Range;

/// About this many bytes lie between two marks.
const STRIDE: usize = 512;

/// The length of a stretch of text. Bytes that are not UTF-8 count as the characters that replace them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub bytes: usize,
    pub characters: usize,
    pub utf16_units: usize,
}

impl Extent {
    fn and(self, more: &[u8]) -> Self {
        let (characters, utf16_units) = if more.is_ascii() {
            (more.len(), more.len())
        } else {
            let text = String::from_utf8_lossy(more);
            (text.chars().count(), text.encode_utf16().count())
        };
        Self {
            bytes: self.bytes + more.len(),
            characters: self.characters + characters,
            utf16_units: self.utf16_units + utf16_units,
        }
    }
}

/// The extents of some of a text's beginnings, in ascending order. Each method takes that text again.
#[derive(Clone, Debug)]
pub struct Columns(Vec<Extent>);

impl Columns {
    pub fn new(text: &[u8]) -> Self {
        let next = |mark: &Extent| {
            (mark.bytes + STRIDE < text.len()).then(|| mark.and(&text[mark.bytes..boundary(text, mark.bytes + STRIDE)]))
        };
        Self(std::iter::successors(Some(Extent::default()), next).collect())
    }

    pub fn extent(&self, text: &[u8], bytes: Range<usize>) -> Extent {
        let (start, end) = (self.before(text, bytes.start), self.before(text, bytes.end));
        Extent {
            bytes: end.bytes.saturating_sub(start.bytes),
            characters: end.characters.saturating_sub(start.characters),
            utf16_units: end.utf16_units.saturating_sub(start.utf16_units),
        }
    }

    /// The byte that lies so many characters after `start`, or else the end of the text.
    pub fn advance(&self, text: &[u8], start: usize, characters: usize) -> usize {
        let wanted = self.before(text, start).characters + characters;
        let next = self.0.partition_point(|mark| mark.characters <= wanted);
        let (mark, end) = (self.0[next - 1], self.0.get(next).map_or(text.len(), |mark| mark.bytes));
        let lengths = text[mark.bytes..end].utf8_chunks().flat_map(|chunk| {
            chunk.valid().chars().map(char::len_utf8).chain(Some(chunk.invalid().len()).filter(|&length| length > 0))
        });
        mark.bytes + lengths.take(wanted - mark.characters).sum::<usize>()
    }

    fn before(&self, text: &[u8], offset: usize) -> Extent {
        let mark = self.0[self.0.partition_point(|mark| mark.bytes <= offset) - 1];
        mark.and(&text[mark.bytes..offset.min(text.len())])
    }
}

/// The first offset from this one on that splits no character.
pub fn boundary(text: &[u8], offset: usize) -> usize {
    const MOST_CONTINUATIONS: usize = 3;
    let rest = text.get(offset..).unwrap_or_default();
    offset.min(text.len()) + rest.iter().take(MOST_CONTINUATIONS).take_while(|&&byte| byte & 0xC0 == 0x80).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_agree_with_decoding_the_whole_text() {
        let piece = ["a\u{e9}\u{20ac}\u{1f600}".as_bytes(), b"\xE9 \x80\x80\x80\x80\x80\xF0\x9F,"].concat();
        let text = piece.repeat(200);
        let columns = Columns::new(&text);
        for end in (0..=text.len()).step_by(piece.len()) {
            let (decoded, extent) = (String::from_utf8_lossy(&text[..end]), columns.extent(&text, 0..end));
            assert_eq!(
                (extent.characters, extent.utf16_units),
                (decoded.chars().count(), decoded.encode_utf16().count())
            );
            assert_eq!(columns.advance(&text, 0, extent.characters), end);
        }
    }
}
