//! `clarify explain`: the page of a rule.
//!
//! Each rule has one file, `rules/NAME.md`: a heading, a one-line summary, its text, and a `Bad` and a `Good`
//! example. The tests run those examples and make `docs/rules.md` from the same files.

use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clarify_report::Rule;
use include_dir::{Dir, include_dir};
use strum::IntoEnumIterator;

static PAGES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules");

/// Say what a rule means and how to mend its findings, or list the rules
#[derive(Args)]
pub struct Explain {
    /// The name in a finding's brackets, such as out-of-bounds
    #[arg(hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(pages().map(|(name, _)| name)).try_map(|name| name.parse::<Rule>()))]
    rule: Option<Rule>,
}

impl Explain {
    pub fn execute(self) -> Result<u8> {
        let text = match self.rule {
            Some(rule) => page(rule).context("the rule has no page")?.to_owned(),
            None => list(),
        };
        io::stdout().write_all(text.as_bytes())?;
        Ok(0)
    }
}

pub fn page(rule: Rule) -> Option<&'static str> {
    PAGES.get_file(format!("{rule}.md"))?.contents_utf8()
}

fn pages() -> impl Iterator<Item = (&'static str, &'static str)> {
    Rule::iter().filter_map(|rule| Some((rule.into(), page(rule)?)))
}

fn list() -> String {
    let width = pages().map(|(name, _)| name.len()).max().unwrap_or_default();
    let summary = |page: &'static str| page.lines().nth(2).unwrap_or_default();
    pages().map(|(name, page)| format!("{name:width$}  {}\n", summary(page))).collect()
}
