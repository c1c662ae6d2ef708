//! Where a report goes, and in which form.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clarify_report::Format;
use strum::VariantNames;

#[derive(Args)]
pub struct Output {
    /// The form of the report; json gives one finding a line
    #[arg(long, default_value = "human")]
    #[arg(value_parser = PossibleValuesParser::new(Format::VARIANTS).try_map(|name| name.parse::<Format>()))]
    pub format: Format,

    /// Write the findings to FILE; the summary stays on standard error
    #[arg(long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Output {
    /// Opens the file, or else takes `default`.
    pub fn open(&self, default: impl RawStream + AsLockedWrite + 'static) -> Result<Box<dyn Write>> {
        // Colours are stripped unless a terminal wants them. JSON has none, and passes untouched.
        let colours = if self.format == Format::Human { ColorChoice::Auto } else { ColorChoice::AlwaysAnsi };
        let Some(path) = &self.file else { return Ok(Box::new(AutoStream::new(default, colours))) };
        let file = File::create(path).with_context(|| format!("cannot write the report to {}", path.display()))?;
        Ok(Box::new(AutoStream::new(file, colours)))
    }
}

/// Writes rows of one length, with their columns aligned.
pub fn write_table(rows: impl Iterator<Item = Vec<String>>, out: &mut dyn Write) -> io::Result<()> {
    let rows: Vec<_> = rows.collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    rows.iter().try_for_each(|row| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())
    })
}
