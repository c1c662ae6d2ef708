//! `clarify lsp`, by its protocol and through a real editor.

mod client;

use std::fs;
use std::process::Command;

use expect_test::expect;
use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{CLARIFY, Finish, in_package};
use client::Client;

const FAULTY: &str = "kernel void k(global read_only int *p) {}\n";
const CLEAN: &str = "kernel void k(global int *p) {}\n";
const DOUBLE: &str = "kernel void k(global double *p) {}\n";

fn span(range: &Value) -> String {
    let (start, end) = (&range["start"], &range["end"]);
    format!("{}:{}-{}:{}", start["line"], start["character"], end["line"], end["character"])
}

fn brief(diagnostics: &[Value]) -> Vec<String> {
    diagnostics.iter().map(|it| format!("{} {}", it["code"].as_str().unwrap_or("-"), span(&it["range"]))).collect()
}

fn message(diagnostic: &Value) -> &str {
    diagnostic["message"].as_str().unwrap()
}

#[test]
fn diagnostics_follow_edits_and_go_with_the_document() {
    let mut client = Client::start();
    assert_eq!(brief(&client.open("a.cl", FAULTY)), ["access-qualifier-on-non-image 0:21-0:30"]);
    client.write(&client.change("a.cl", 1, CLEAN));
    assert!(client.diagnostics("a.cl").is_empty());
    client.write(&client.change("a.cl", 2, FAULTY));
    assert_eq!(client.diagnostics("a.cl")[0]["severity"], 1);
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("a.cl") } }));
    assert!(client.diagnostics("a.cl").is_empty());
}

#[test]
fn positions_are_the_editors() {
    let mut client = Client::start();
    for (index, (before, place)) in [
        ("/*é😀*/", "0:28-0:37"),
        ("\u{feff}", "0:22-0:31"),
        ("\u{feff}\r\n\r\n\t", "2:22-2:31"),
        ("\r\\\n", "2:21-2:30"),
        ("#line 90 \"template\"\n", "1:21-1:30"),
    ]
    .into_iter()
    .enumerate()
    {
        let diagnostics = client.open(&format!("{index}.cl"), &format!("{before}{FAULTY}"));
        assert_eq!(span(&diagnostics[0]["range"]), place, "{before:?}");
    }
}

#[test]
fn the_edits_of_a_burst_are_judged_together() {
    let mut client = Client::start();
    client.open("a.cl", CLEAN);
    let burst: Vec<u8> = (1..=20).flat_map(|version| client.change("a.cl", version, FAULTY)).collect();
    client.write(&burst);
    let earlier = std::iter::repeat_with(|| client.publication("a.cl")).take_while(|news| news["version"] != 20);
    // A busy machine may pause within the burst.
    assert!(earlier.count() < 10);
}

#[test]
fn the_project_file_gives_profiles_options_and_allowed_rules() {
    let mut client = Client::start();
    let source = format!("#ifdef WIDE\n{DOUBLE}#endif\n");
    let configure = |client: &mut Client, rest: &str| {
        client.save("clarify.toml", format!("format = 1\noptions = '-DWIDE'\n{rest}"));
        client.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
        client.diagnostics("a.cl")
    };
    assert!(client.open("a.cl", &source).is_empty());
    let found = configure(&mut client, "profiles = ['cl1.2-min', 'cl1.2-max']");
    assert_eq!(brief(&found), ["missing-feature 1:21-1:27"]);
    assert!(message(&found[0]).contains("(on cl1.2-min)"), "{found:?}");
    assert!(configure(&mut client, "profiles = ['cl1.2-min']\nallow = ['missing-feature']").is_empty());
    let found = configure(&mut client, "profile = []");
    assert!(message(&found[0]).contains("not checked") && message(&found[0]).contains("`profiles`"), "{found:?}");
}

#[test]
fn a_fault_in_a_header_shows_at_its_include_and_is_fixed_in_the_header() {
    let mut client = Client::start();
    client.save("lib/inner.h", [b"\xEF\xBB\xBF/*\xE9*/", FAULTY.as_bytes()].concat());
    client.save("lib/outer.h", "#include \"inner.h\"\n");
    let found = client.open("a.cl", "\n#include \"lib/outer.h\"\n");
    assert_eq!(found[0]["range"]["start"]["line"], 1);
    assert!(message(&found[0]).starts_with("in inner.h:1: "), "{found:?}");
    let origin = &found[0]["relatedInformation"][0]["location"];
    assert_eq!((&origin["uri"], span(&origin["range"])), (&json!(client.uri("lib/inner.h")), "0:26-0:35".into()));
    let actions = client.ask("codeAction", "a.cl", 1, 0);
    let edit = &actions[0]["edit"]["changes"][client.uri("lib/inner.h")][0];
    assert_eq!((span(&edit["range"]), &edit["newText"]), ("0:26-0:36".into(), &json!("")));
    assert_eq!(client.ask("codeAction", "a.cl", 0, 0), json!([]));
}

#[test]
fn an_unsaved_header_is_used_and_is_judged_as_included() {
    let mut client = Client::start();
    client.save("src/other.cl", "");
    assert_eq!(client.open("src/a.cl", "typedef float real;\n#include \"../new.h\"\n")[0]["code"], "invalid-source");
    assert!(client.open("new.h", "real one(void) { return 1; }\n").is_empty());
    assert!(client.diagnostics("src/a.cl").is_empty());
    client.write(&client.change("new.h", 1, "real one(void) { return two; }\n"));
    assert_eq!(brief(&client.diagnostics("new.h")), ["invalid-source 0:24-0:27"]);
    assert!(message(&client.diagnostics("src/a.cl")[0]).starts_with("in new.h:1: "));
}

#[test]
fn hover_gives_signatures_by_what_they_need() {
    let mut client = Client::start();
    client.save("clarify.toml", "format = 1\nprofiles = ['cl1.2-min', 'cl1.2-max']");
    client.open("a.cl", "/*😀*/ sqrt(\nget_global_linear_id ()\nDBL_MAX\nlength = 1;\nmine()\nshuffle(");
    let mut hover =
        |line, column| client.ask("hover", "a.cl", line, column)["contents"]["value"].as_str().map(String::from);
    expect![[r#"
        On every device.
        ```opencl
        float sqrt(float)
        floatn sqrt(floatn)
        ```

        Needs `__opencl_c_fp64`. **Not on** `cl1.2-min` as OpenCL C 1.2.
        ```opencl
        double sqrt(double)
        doublen sqrt(doublen)
        ```

        Needs `cl_khr_fp16`. Enable `cl_khr_fp16` first. **Not on** `cl1.2-min` as OpenCL C 1.2.
        ```opencl
        half sqrt(half)
        halfn sqrt(halfn)
        ```
        ---
        Needs OpenCL C 2.0. **Not on** `cl1.2-min` as OpenCL C 1.2, `cl1.2-max` as OpenCL C 1.2.
        ```opencl
        size_t get_global_linear_id()
        ```
        ---
        `DBL_MAX` is a predefined macro. Needs `__opencl_c_fp64`. **Not on** `cl1.2-min` as OpenCL C 1.2."#]]
    .assert_eq(&[(0, 7), (1, 20), (2, 900)].map(|(line, column)| hover(line, column).unwrap()).join("\n---\n"));
    assert!(hover(5, 0).unwrap().contains(" more\n```\n\nNeeds"));
    for (line, column) in [(0, 3), (3, 0), (4, 0), (99, 0)] {
        assert_eq!(hover(line, column), None);
    }
}

#[test]
fn bad_messages_do_not_end_the_server() {
    let mut client = Client::start();
    for garbage in [
        &b"Content-Length: 3\r\n\r\n{\xFF]"[..],
        b"Content-Length: 2\r\n\r\n{}",
        b"Content-Length: 2\r\n\r\n{\"longer\": \"than it says\"}",
        b"Content-Length: 99999999999999999\r\n\r\n{}",
        b"no header\n\n",
    ] {
        client.write(garbage);
        assert_eq!(client.request("no/such", Value::Null), Err(ErrorCode::MethodNotFound as i32));
    }
    assert_eq!(client.request("textDocument/hover", json!(7)), Err(ErrorCode::InvalidParams as i32));
    client.write(&client.change("closed.cl", 1, CLEAN));
    assert!(matches!(client.next(), Message::Notification(note) if note.method == "window/logMessage"));
    assert_eq!(client.ask("codeAction", "closed.cl", 0, 0), json!([]));
    assert_eq!(client.open("a.cl", FAULTY).len(), 1);
}

#[test]
fn the_life_cycle_is_the_protocols() {
    let mut client = Client::uninitialised();
    assert_eq!(client.request("shutdown", Value::Null), Err(ErrorCode::ServerNotInitialized as i32));
    let watching = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    client.request("initialize", json!({ "capabilities": watching })).unwrap();
    client.notify("initialized", json!({}));
    assert!(matches!(client.next(), Message::Request(request) if request.method == "client/registerCapability"));
    assert_eq!(client.request("shutdown", Value::Null), Ok(Value::Null));
    assert_eq!(client.request("shutdown", Value::Null), Err(ErrorCode::InvalidRequest as i32));
    client.notify("exit", Value::Null);
    assert_eq!(client.leave(), Some(0));
    assert_eq!(Client::start().leave(), Some(1));
}

#[test]
fn neovim_shows_a_finding_applies_its_fix_and_hovers() {
    let folder = TempDir::with_prefix("my kernels").unwrap();
    let kernel = folder.path().join("é.cl");
    let source =
        |qualifier| format!("\u{feff}/*😀*/ kernel void k(global {qualifier}int *p) {{\r\n*p = abs(1);\r\n}}\r\n");
    fs::write(&kernel, source("read_only ")).unwrap();
    let mut neovim = Command::new("nvim");
    neovim.args(["--headless", "--clean", "-n", "-S"]).arg(in_package("tests/programs/editor.lua")).arg(&kernel);
    let homes = ["XDG_CACHE_HOME", "XDG_STATE_HOME"].map(|name| (name, folder.path()));
    let done = neovim.env("CLARIFY", CLARIFY).envs(homes).finish();
    assert_eq!(done.status, 0, "{done:?}");
    assert_eq!(fs::read_to_string(&kernel).unwrap(), source(""));
}
