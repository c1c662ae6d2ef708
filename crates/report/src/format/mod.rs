//! The forms that a report can take.

mod sarif;

use std::io::{self, Write};

use strum::{EnumString, VariantNames};

use crate::{Baseline, Finding, Fix, Rule, Transcript};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// With ANSI colours, which the stream strips if they are not wanted.
    Human,
    /// One finding a line.
    Json,
    /// SARIF 2.1.0.
    Sarif,
}

/// What a command has to say. Only SARIF has a place for more than the findings.
pub struct Report<'a> {
    pub findings: Vec<&'a Finding>,
    /// For each finding in turn, as far as there are any.
    pub fixes: Vec<Option<&'a Fix>>,
    /// What Clarify cannot check.
    pub not_checked: Vec<&'a String>,
    /// What kept the command from doing its job.
    pub failures: Vec<&'a String>,
    /// A rule's page, in Markdown: a heading, a summary and the rest.
    pub page: fn(Rule) -> Option<&'static str>,
    /// Whether the human report shows even the findings that are alike in full.
    pub shows_all: bool,
}

/// Whether the text is a baseline, or has a line of a human or JSON report in it.
pub fn holds_findings(text: &str) -> bool {
    let names_rule = |line: &str| {
        let ends = [("error[", "]: "), ("warning[", "]: "), ("{\"rule\":\"", "\"")];
        let mut names = ends.into_iter().filter_map(|(before, after)| line.strip_prefix(before)?.split_once(after));
        names.any(|(name, _)| name.parse::<Rule>().is_ok())
    };
    Baseline::is_one(text) || text.lines().any(names_rule)
}

impl Format {
    /// The human report goes on from `transcript`.
    pub fn write(self, report: &Report, transcript: &mut Transcript, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Human => {
                transcript.write(&report.findings, report.shows_all, out)?;
                transcript.recapitulate(&report.findings, out)?;
            }
            Self::Json => {
                for finding in &report.findings {
                    writeln!(out, "{}", serde_json::to_string(finding)?)?;
                }
            }
            Self::Sarif => sarif::write(report, out)?,
        }
        out.flush()
    }
}
