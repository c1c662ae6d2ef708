//! `clarify lsp`: a language server on standard input and output.
//!
//! One thread reads messages and one does everything else. An edit only marks documents as stale; they are judged
//! afresh, as `clarify check` judges files, once the editor has been quiet for a moment.

mod analysis;
mod hover;
mod position;
mod server;
mod transport;
mod workspace;

use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use lsp_server::Message;
use lsp_types::notification::{Exit, Notification};

use server::Server;

/// Edits that follow each other within this time are judged together.
const PAUSE: Duration = Duration::from_millis(50);

/// Serve an editor: findings as you type, quick fixes, and what each built-in requires
#[derive(Args)]
pub struct Lsp {
    /// Some clients pass this. There is no other transport.
    #[arg(long = "stdio", hide = true)]
    _stdio: bool,
}

impl Lsp {
    pub fn execute(self) -> Result<u8> {
        let incoming = transport::incoming();
        let mut server = Server::default();
        loop {
            let next =
                if server.has_work() { incoming.recv_timeout(PAUSE) } else { incoming.recv().map_err(Into::into) };
            match next {
                Ok(Ok(Message::Notification(notification))) if notification.method == Exit::METHOD => break,
                Ok(Ok(message)) => server.handle(message)?,
                Ok(Err(error)) => transport::log_error(format!("ignored a message that is not JSON-RPC: {error}"))?,
                Err(RecvTimeoutError::Timeout) => server.publish()?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(server.exit_status())
    }
}
