//! SARIF 2.1.0, which code-scanning services and editors read.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Finding, Location, Report, Rule};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rules: BTreeSet<_> = report.findings.iter().map(|finding| finding.rule).collect();
    let notification = |level, text| json!({ "level": level, "message": { "text": text } });
    let failures = report.failures.iter().map(|text| notification("error", text.to_string()));
    let gaps = report.not_checked.iter().map(|text| notification("warning", format!("not checked: {text}")));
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
        "results": report.findings.iter().map(|it| result(it, rules.range(..it.rule).count())).collect::<Value>(),
    });
    writeln!(out, "{:#}", json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}

fn descriptor(rule: Rule, page: Option<&str>) -> Value {
    let Some(page) = page else { return json!({ "id": rule }) };
    let summary = page.lines().nth(2).unwrap_or_default();
    json!({ "id": rule, "shortDescription": { "text": summary }, "help": { "text": page, "markdown": page } })
}

fn result(finding: &Finding, rule_index: usize) -> Value {
    let help = finding.help.iter().map(|help| format!("help: {help}"));
    let notes = finding.all_notes().map(|note| format!("note: {note}"));
    let lines: Vec<_> = [finding.message.clone()].into_iter().chain(notes).chain(help).collect();
    let mut locations = finding.locations.iter().enumerate().map(location);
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

fn location((id, place): (usize, &Location)) -> Value {
    let scheme = if place.file.starts_with('/') { "file://" } else { "" };
    let path = utf8_percent_encode(place.file.trim_start_matches("./"), ESCAPED_IN_PATH);
    let mut physical = json!({ "artifactLocation": { "uri": format!("{scheme}{path}") } });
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
