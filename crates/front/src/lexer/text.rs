//! Trigraphs and line splices, taken out once so that nothing later has to look for them.

use std::sync::Arc;

#[derive(Debug)]
pub(crate) struct Text {
    pub(super) bytes: Arc<[u8]>,
    /// Ascending. From the first offset on, the text is behind the file by the second number of bytes.
    pub(super) shifts: Vec<(u32, u32)>,
}

impl Text {
    pub(crate) fn new(file: &Arc<[u8]>) -> Self {
        let mut bytes = Vec::new();
        let mut shifts = Vec::new();
        let mut copied = 0;
        for at in memchr::memchr2_iter(b'\\', b'?', file) {
            let Some((byte, length)) = special_at(&file[at..]).filter(|_| at >= copied) else { continue };
            let splice = if byte == b'\\' { line_end_length(&file[at + length..]) } else { None };
            if splice.is_none() && length == 1 {
                continue;
            }
            bytes.extend_from_slice(&file[copied..at]);
            bytes.extend(splice.is_none().then_some(byte));
            copied = at + length + splice.unwrap_or(0);
            shifts.push((bytes.len() as u32, (copied - bytes.len()) as u32));
        }
        if shifts.is_empty() {
            return Self { bytes: file.clone(), shifts };
        }
        bytes.extend_from_slice(&file[copied..]);
        Self { bytes: bytes.into(), shifts }
    }
}

/// The backslash or trigraph that `text` starts with: what it stands for, and its length.
fn special_at(text: &[u8]) -> Option<(u8, usize)> {
    match text {
        [b'\\', ..] => Some((b'\\', 1)),
        [b'?', b'?', third, ..] => Some((b"#[\\]^{|}~"[memchr::memchr(*third, b"=(/)'<!>-")?], 3)),
        _ => None,
    }
}

/// Like other compilers, lets blanks stand between a backslash and the end of its line.
fn line_end_length(text: &[u8]) -> Option<usize> {
    let blanks = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match text[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 2),
        [b'\r' | b'\n', ..] => Some(blanks + 1),
        _ => None,
    }
}
