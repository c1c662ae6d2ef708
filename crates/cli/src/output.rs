//! Where a report goes, and in which form.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clarify_report::Format;
use strum::VariantNames;

use crate::destination::Destination;
use crate::inputs::Inputs;

#[derive(Args)]
pub struct Output {
    /// The form of the report; json gives one finding a line
    #[arg(long, default_value = "human")]
    #[arg(value_parser = PossibleValuesParser::new(Format::VARIANTS).try_map(|name| name.parse::<Format>()))]
    pub format: Format,

    /// Show every finding in full, where the human report would only list or count those that are alike
    #[arg(long)]
    pub show_all: bool,

    /// Write the findings to FILE; the summary stays on standard error
    #[arg(long = "output", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Output {
    pub fn open(&self, inputs: &Inputs) -> Result<Option<Destination>> {
        self.file.as_deref().map(|path| Destination::open(path, "report", inputs)).transpose()
    }

    /// Whether a run's findings go to standard error as they occur.
    pub fn is_live(&self) -> bool {
        self.format == Format::Human && self.file.is_none()
    }

    /// Has `report` write to the file, or else to `default`.
    pub fn write(
        &self,
        file: Option<&Destination>,
        default: impl RawStream + AsLockedWrite,
        report: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        match file {
            Some(file) => file.write(|file| self.write_to(file, report)),
            None => self.write_to(default, report).context("cannot write the report"),
        }
    }

    fn write_to(
        &self,
        stream: impl RawStream + AsLockedWrite,
        report: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        // Colours are stripped unless a terminal wants them. JSON has none, and passes untouched.
        let colours = if self.format == Format::Human { ColorChoice::Auto } else { ColorChoice::AlwaysAnsi };
        let mut out = BufWriter::new(AutoStream::new(stream, colours));
        report(&mut out)?;
        out.flush()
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
