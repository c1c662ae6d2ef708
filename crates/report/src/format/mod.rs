//! The forms that a report can take.

mod sarif;

use std::io::{self, Write};

use strum::{EnumString, VariantNames};

use crate::fold::{Entry, fold};
use crate::{Finding, Rule, human};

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
    /// What Clarify cannot check.
    pub not_checked: Vec<&'a String>,
    /// What kept the command from doing its job.
    pub failures: Vec<&'a String>,
    /// A rule's page, in Markdown: a heading, a summary and the rest.
    pub page: fn(Rule) -> Option<&'static str>,
    /// Whether the human report shows even the findings that are alike in full.
    pub shows_all: bool,
}

impl Format {
    pub fn write(self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Human => human::write(&entries(report), report.shows_all, out)?,
            Self::Json => {
                for finding in &report.findings {
                    writeln!(out, "{}", serde_json::to_string(finding)?)?;
                }
            }
            Self::Sarif => sarif::write(report, out)?,
        }
        out.flush()
    }

    /// A line for the summary, if the report shows fewer findings in full than the summary counts.
    pub fn folding(self, report: &Report) -> Option<String> {
        let (all, shown) = (report.findings.len(), (self == Self::Human).then(|| entries(report).len())?);
        (shown < all).then(|| format!("{all} findings are shown as {shown}; `--show-all` shows each in full"))
    }
}

fn entries<'a>(report: &Report<'a>) -> Vec<Entry<'a>> {
    if report.shows_all { report.findings.iter().copied().map(Entry::alone).collect() } else { fold(&report.findings) }
}
