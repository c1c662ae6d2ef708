//! What the command says about itself: its version, its manual page and its completions.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;
use clarify_report::text::printable;

/// Print the completions for a shell
#[derive(Args)]
#[command(after_help = "Example: clarify completions bash > ~/.local/share/bash-completion/completions/clarify")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self, mut clarify: Command) -> Result<u8> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut clarify, "clarify", &mut script);
        io::stdout().write_all(&script)?;
        Ok(0)
    }
}

/// Print the manual page
#[derive(Args)]
#[command(after_help = "Example: clarify man | man -l -")]
pub struct Man {}

impl Man {
    /// One page holds every subcommand, so that it is one file to install.
    pub fn execute(self, clarify: Command) -> Result<u8> {
        let (mut clarify, mut page) = (clarify.disable_help_subcommand(true), Vec::new());
        clarify.build();
        let whole = clap_mangen::Man::new(clarify.clone());
        whole.render_title(&mut page)?;
        whole.render_name_section(&mut page)?;
        whole.render_synopsis_section(&mut page)?;
        whole.render_options_section(&mut page)?;
        write_subcommands(&clarify, &mut page)?;
        io::stdout().write_all(&page)?;
        Ok(0)
    }
}

fn write_subcommands(parent: &Command, page: &mut Vec<u8>) -> Result<()> {
    for command in parent.get_subcommands() {
        let (own, mut part) = (clap_mangen::Man::new(command.clone()), Vec::new());
        own.render_synopsis_section(&mut part)?;
        own.render_description_section(&mut part)?;
        own.render_options_section(&mut part)?;
        if command.get_after_help().is_some() {
            own.render_extra_section(&mut part)?;
        }
        let name = command.get_bin_name().unwrap_or_default().to_uppercase();
        write!(page, ".SH \"{name}\"\n{}", String::from_utf8(part)?.replace(".SH ", ".SS "))?;
        write_subcommands(command, page)?;
    }
    Ok(())
}

pub fn version(clarify: &Command) -> Result<u8> {
    let llvm = clarify_jit::llvm_in_use().unwrap_or_else(|reason| reason);
    writeln!(io::stdout(), "{}{}", clarify.render_version(), printable(&llvm))?;
    Ok(0)
}
