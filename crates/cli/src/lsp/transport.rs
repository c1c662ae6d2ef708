//! Messages in and out.
//!
//! The frames are cut here, because lsp-server's reader stops at the first bad message and cannot find the next.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use lsp_server::Message;
use lsp_types::notification::{LogMessage, Notification};
use lsp_types::{LogMessageParams, MessageType};

/// What arrives on standard input, until that ends.
pub fn incoming() -> Receiver<serde_json::Result<Message>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(Some(body)) = next_body(&mut input)
            && sender.send(serde_json::from_slice(&body)).is_ok()
        {}
    });
    receiver
}

/// Skips whatever comes before the next length, which may be the rest of a broken message on the same line.
fn next_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    for line in input.split(b'\n') {
        let line = String::from_utf8_lossy(&line?).to_ascii_lowercase();
        if let Some((_, digits)) = line.rsplit_once("content-length:") {
            length = digits.trim().parse::<u32>().ok();
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length.into()).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
    Ok(None)
}

pub fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

pub fn notify<N: Notification>(params: N::Params) -> io::Result<()> {
    send(lsp_server::Notification::new(N::METHOD.to_owned(), params))
}

/// For faults that no response can carry.
pub fn log_error(message: String) -> io::Result<()> {
    notify::<LogMessage>(LogMessageParams { typ: MessageType::ERROR, message })
}
