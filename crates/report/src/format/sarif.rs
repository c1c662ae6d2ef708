//! SARIF 2.1.0, which code-scanning services and editors read.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use twox_hash::XxHash3_64;

use crate::{Edit, Finding, Fix, Location, Report, Rule, baseline, paths};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ROOT: &str = "%SRCROOT%";
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rules: BTreeSet<_> = report.findings.iter().map(|finding| finding.rule).collect();
    let notification = |level, text| json!({ "level": level, "message": { "text": text } });
    let failures = report.failures.iter().map(|text| notification("error", text.to_string()));
    let gaps = report.not_checked.iter().map(|text| notification("warning", format!("not checked: {text}")));
    let mut alike = HashMap::<_, u32>::new();
    let results = report.findings.iter().enumerate().map(|(index, finding)| {
        let mut result = result(finding, rules.range(..finding.rule).count());
        let hash = XxHash3_64::oneshot(baseline::entry(finding, finding.severity).as_bytes());
        let number = *alike.entry(hash).and_modify(|count| *count += 1).or_insert(1);
        result["partialFingerprints"] = json!({ "clarify/v1": format!("{hash:016x}:{number}") });
        if let Some(Some(found)) = report.fixes.get(index) {
            result["fixes"] = json!([fix(found)]);
        }
        result
    });
    let root = paths::root().join("");
    let run = json!({
        "tool": { "driver": {
            "name": "Clarify",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": rules.iter().map(|&rule| descriptor(rule, (report.page)(rule))).collect::<Value>(),
        } },
        "invocations": [{
            "executionSuccessful": report.failures.is_empty(),
            "toolExecutionNotifications": failures.chain(gaps).collect::<Value>(),
        }],
        "columnKind": "unicodeCodePoints",
        "originalUriBaseIds": { ROOT: { "uri": file_uri(&root.to_string_lossy()) } },
        "results": results.collect::<Value>(),
    });
    writeln!(out, "{:#}", json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}

fn descriptor(rule: Rule, page: Option<&str>) -> Value {
    let Some(page) = page else { return json!({ "id": rule }) };
    let prose = page.split("\n## ").next().unwrap_or(page);
    let paragraphs: Vec<_> = prose.split("\n\n").skip(1).map(|paragraph| paragraph.trim().replace('\n', " ")).collect();
    json!({
        "id": rule,
        "shortDescription": { "text": paragraphs.first() },
        "fullDescription": { "text": paragraphs.join("\n\n") },
        "help": { "text": page, "markdown": page },
    })
}

fn result(finding: &Finding, rule_index: usize) -> Value {
    let help = finding.help.iter().map(|help| format!("help: {help}"));
    let notes = finding.all_notes().map(|note| format!("note: {note}"));
    let lines: Vec<_> = [finding.message.clone()].into_iter().chain(notes).chain(help).collect();
    // Code scanning shows only a result that starts in a file of the repository.
    let is_shown =
        |place: &Location| place.line > 0 && !place.is_in_program() && paths::from_root(&place.file).is_some();
    let mut places: Vec<_> = finding.locations.iter().collect();
    if let Some(first) = places.iter().position(|place| is_shown(place)) {
        places[..=first].rotate_right(1);
    }
    let mut locations = places.into_iter().enumerate().map(location);
    json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": { "text": lines.join("\n") },
        "locations": locations.next().into_iter().collect::<Value>(),
        "relatedLocations": locations.collect::<Value>(),
        "occurrenceCount": finding.count,
        "properties": { "profiles": finding.profiles },
    })
}

fn file_uri(path: &str) -> String {
    format!("file://{}", utf8_percent_encode(path, ESCAPED_IN_PATH))
}

fn artifact(file: &str) -> Value {
    match paths::from_root(file) {
        Some(path) => json!({ "uri": utf8_percent_encode(&path, ESCAPED_IN_PATH).to_string(), "uriBaseId": ROOT }),
        None => json!({ "uri": file_uri(&std::path::absolute(file).unwrap_or_default().to_string_lossy()) }),
    }
}

fn fix(Fix { title, edits }: &Fix) -> Value {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    edits.iter().for_each(|edit| by_file.entry(&edit.file).or_default().push(edit));
    let change = |(file, edits): (&String, Vec<&Edit>)| {
        let contents = fs::read(file).unwrap_or_default();
        let position = |offset: usize| {
            let before = String::from_utf8_lossy(contents.get(..offset).unwrap_or_default());
            let line = before.trim_start_matches('\u{feff}').rsplit('\n').next().unwrap_or_default();
            (before.matches('\n').count() + 1, line.chars().count() + 1)
        };
        let replacement = |Edit { bytes, replacement, .. }: &Edit| {
            let (start, end) = (position(bytes.start), position(bytes.end));
            let region = json!({
                "startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1,
                "byteOffset": bytes.start, "byteLength": bytes.len(),
            });
            json!({ "deletedRegion": region, "insertedContent": { "text": replacement } })
        };
        json!({ "artifactLocation": artifact(file), "replacements": edits.into_iter().map(replacement).collect::<Value>() })
    };
    json!({ "description": { "text": title }, "artifactChanges": by_file.into_iter().map(change).collect::<Value>() })
}

fn location((id, place): (usize, &Location)) -> Value {
    let mut physical = json!({ "artifactLocation": artifact(&place.file) });
    if place.line > 0 {
        physical["region"] = json!({ "startLine": place.line });
        if place.column > 0 {
            physical["region"]["startColumn"] = place.column.into();
            physical["region"]["endColumn"] = place.column.saturating_add(place.length).into();
        }
        if !place.text.is_empty() {
            physical["contextRegion"] = json!({ "startLine": place.line, "snippet": { "text": place.text } });
        }
        if let Some(start) = place.text_column {
            let end = start.saturating_add(place.text.chars().count() as u32);
            // A context must hold all of its region.
            if end >= place.column.saturating_add(place.length) {
                physical["contextRegion"]["startColumn"] = start.into();
                physical["contextRegion"]["endColumn"] = end.into();
            } else {
                physical["contextRegion"] = json!({ "startLine": place.line });
            }
        }
    }
    let mut location = json!({ "id": id, "physicalLocation": physical });
    if !place.label.is_empty() {
        location["message"] = json!({ "text": place.label });
    }
    location
}
