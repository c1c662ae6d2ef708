//! The forms that a report can take.

use std::io::{self, Write};

use strum::{EnumString, VariantNames};

use crate::{Finding, human};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// With ANSI colours, which the stream strips if they are not wanted.
    Human,
    /// One finding a line.
    Json,
}

impl Format {
    pub fn write<'a>(self, findings: impl IntoIterator<Item = &'a Finding>, out: &mut dyn Write) -> io::Result<()> {
        for finding in findings {
            match self {
                Self::Human => writeln!(out, "{}\n", human::coloured(finding))?,
                Self::Json => writeln!(out, "{}", serde_json::to_string(finding)?)?,
            }
        }
        out.flush()
    }
}
