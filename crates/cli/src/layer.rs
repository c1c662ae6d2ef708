//! `clarify layer`: puts the library where it lasts, for `OPENCL_LAYERS` to name.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result};
use clap::Args;

use crate::driver;

/// Install the layer for this user, and print its path for OPENCL_LAYERS
#[derive(Args)]
#[command(after_help = "Example: OPENCL_LAYERS=$(clarify layer) ./app")]
pub struct Layer {}

impl Layer {
    pub fn execute(self) -> Result<u8> {
        let folder = driver::lasting_folder("layer")?;
        let library = driver::install(&folder)
            .with_context(|| format!("cannot install the layer in {} (set XDG_DATA_HOME)", folder.display()))?;
        io::stdout().write_all(&[library.as_os_str().as_bytes(), b"\n"].concat())?;
        Ok(0)
    }
}
