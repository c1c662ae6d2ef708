//! An editor's side of the protocol, with a project folder of its own.

use std::io::{BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::clarify;

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    server: Child,
    incoming: Receiver<Message>,
    folder: TempDir,
}

impl Client {
    pub fn start() -> Self {
        let mut client = Self::uninitialised();
        assert_eq!(
            client.request("initialize", json!({ "capabilities": {} })).unwrap()["serverInfo"]["name"],
            "clarify"
        );
        client.notify("initialized", json!({}));
        client
    }

    pub fn uninitialised() -> Self {
        let mut server = clarify(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        thread::spawn(move || {
            while let Some(message) = Message::read(&mut output).unwrap()
                && sender.send(message).is_ok()
            {}
        });
        Self { server, incoming, folder: TempDir::with_prefix("my kernels").unwrap() }
    }

    pub fn save(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}/{name}", self.folder.path().canonicalize().unwrap().display()).replace(' ', "%20")
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&frame(Notification::new(method.into(), params)));
    }

    /// The result, or the code of the error.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, i32> {
        self.write(&frame(Request::new(1.into(), method.into(), params)));
        loop {
            if let Message::Response(response) = self.next() {
                return response.response_result.map_err(|error| error.code);
            }
        }
    }

    pub fn next(&self) -> Message {
        self.incoming.recv_timeout(PATIENCE).expect("the server says more")
    }

    /// Returns the document's diagnostics.
    pub fn open(&mut self, name: &str, text: &str) -> Vec<Value> {
        let document = json!({ "uri": self.uri(name), "languageId": "opencl", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.diagnostics(name)
    }

    /// The message that changes a document.
    pub fn change(&self, name: &str, version: i32, text: &str) -> Vec<u8> {
        let document = json!({ "uri": self.uri(name), "version": version });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        frame(Notification::new("textDocument/didChange".into(), params))
    }

    /// Asks something about a place in a document.
    pub fn ask(&mut self, method: &str, name: &str, line: u32, character: u32) -> Value {
        let position = json!({ "line": line, "character": character });
        let params = json!({
            "textDocument": { "uri": self.uri(name) },
            "position": position,
            "range": { "start": position, "end": position },
            "context": { "diagnostics": [] },
        });
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    /// The next that are published for the document.
    pub fn diagnostics(&self, name: &str) -> Vec<Value> {
        self.publication(name)["diagnostics"].as_array().unwrap().clone()
    }

    pub fn publication(&self, name: &str) -> Value {
        loop {
            match self.next() {
                Message::Notification(news) if news.params["uri"] == self.uri(name) => return news.params,
                _ => {}
            }
        }
    }

    /// Closes the server's input, and returns its exit status.
    pub fn leave(&mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.leave();
    }
}

fn frame(message: impl Into<Message>) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.into().write(&mut bytes).unwrap();
    bytes
}
