//! The protocol's life cycle, and which message asks for what.

use std::io;

use anyhow::{Result, bail};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    DidChangeConfiguration, DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument,
    DidSaveTextDocument, Initialized, Notification as _, PublishDiagnostics,
};
use lsp_types::request::{CodeActionRequest, HoverRequest, Initialize, RegisterCapability, Request as _, Shutdown};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, PublishDiagnosticsParams,
    TextDocumentSyncKind,
};
use serde_json::{Value, from_value, json};

use super::transport::{log_error, notify, send};
use super::workspace::Workspace;

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Starting,
    Serving,
    ShutDown,
}

#[derive(Default)]
pub struct Server {
    phase: Phase,
    client_watches_files: bool,
    workspace: Workspace,
}

impl Server {
    pub fn has_work(&self) -> bool {
        self.phase == Phase::Serving && self.workspace.is_stale()
    }

    /// The protocol wants 1 from a server that ends without having been shut down.
    pub fn exit_status(&self) -> u8 {
        u8::from(self.phase != Phase::ShutDown)
    }

    /// Fails only if the client can no longer be written to.
    pub fn handle(&mut self, message: Message) -> io::Result<()> {
        match message {
            Message::Request(request) => send(self.answer(request)),
            Message::Notification(Notification { method, params }) if self.phase == Phase::Serving => {
                self.take_note(&method, params).or_else(|error| log_error(format!("ignored `{method}`: {error:#}")))
            }
            Message::Notification(_) | Message::Response(_) => Ok(()),
        }
    }

    pub fn publish(&mut self) -> io::Result<()> {
        self.workspace.news().into_iter().try_for_each(notify::<PublishDiagnostics>)
    }

    fn answer(&mut self, request: Request) -> Response {
        let refuse = |code, why: &str| Response::new_err(request.id.clone(), code as i32, why.to_owned());
        let result = match (self.phase, request.method.as_str()) {
            (Phase::Starting, Initialize::METHOD) => Ok(self.initialize(&request.params)),
            (Phase::Starting, _) => return refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Phase::ShutDown, _) => return refuse(ErrorCode::InvalidRequest, "the server has been shut down"),
            (_, Initialize::METHOD) => return refuse(ErrorCode::InvalidRequest, "the server is already initialised"),
            (_, Shutdown::METHOD) => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (_, HoverRequest::METHOD) => from_value(request.params).map(|params| json!(self.workspace.hover(&params))),
            (_, CodeActionRequest::METHOD) => {
                from_value(request.params).map(|params| json!(self.workspace.quick_fixes(&params)))
            }
            (_, method) => return refuse(ErrorCode::MethodNotFound, &format!("`{method}` is not supported")),
        };
        match result {
            Ok(result) => Response::new_ok(request.id, result),
            Err(error) => refuse(ErrorCode::InvalidParams, &error.to_string()),
        }
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.phase = Phase::Serving;
        self.client_watches_files =
            params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        json!({
            "serverInfo": { "name": "clarify", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::FULL, "save": true },
                "hoverProvider": true,
                "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            },
        })
    }

    fn take_note(&mut self, method: &str, params: Value) -> Result<()> {
        match method {
            Initialized::METHOD if self.client_watches_files => watch_files()?,
            DidOpenTextDocument::METHOD => {
                self.workspace.open(from_value::<DidOpenTextDocumentParams>(params)?.text_document);
            }
            DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document, mut content_changes } = from_value(params)?;
                match content_changes.pop() {
                    Some(change) if change.range.is_none() => self.workspace.change(&text_document, change.text)?,
                    _ => bail!("a change must hold the whole text"),
                }
            }
            DidCloseTextDocument::METHOD => {
                let uri = from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.workspace.close(&uri);
                notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None))?;
            }
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD | DidChangeConfiguration::METHOD => {
                self.workspace.forget_disk();
            }
            _ => {}
        }
        Ok(())
    }
}

/// Asks to hear of changes to headers, profiles and `clarify.toml`.
fn watch_files() -> io::Result<()> {
    let registration = json!({
        "id": "files",
        "method": DidChangeWatchedFiles::METHOD,
        "registerOptions": { "watchers": [{ "globPattern": "**/*.{cl,clh,h,toml}" }] },
    });
    send(Request::new(0.into(), RegisterCapability::METHOD.to_owned(), json!({ "registrations": [registration] })))
}
