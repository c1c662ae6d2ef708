//! The `clarify` command. Each subcommand has a module, which owns its arguments and its exit statuses.

mod check;
mod destination;
mod driver;
mod explain;
mod gate;
mod icd;
mod inputs;
mod layer;
mod lsp;
mod manual;
mod output;
mod profile;
mod project;
mod replace;
mod replay;
mod run;

use std::env;
use std::io::Write;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use clarify_report::text::printable_lines;

/// An OpenCL implementation that tells you where your program relies on luck.
#[derive(Parser)]
#[command(name = "clarify", version)]
enum Command {
    Run(run::Run),
    Replay(replay::Replay),
    Check(check::Check),
    Explain(explain::Explain),
    Profile(profile::Profiles),
    Lsp(lsp::Lsp),
    Icd(icd::Icd),
    Layer(layer::Layer),
    Completions(manual::Completions),
    Man(manual::Man),
}

fn main() -> ExitCode {
    // Under `run` the small statuses belong to the program.
    let verb = env::args_os().nth(1).unwrap_or_default();
    let is_run = ["run", "replay", replay::Play::NAME, run::Attend::NAME].iter().any(|name| verb == *name);
    let failed = if is_run { run::FAILED } else { check::FAILED };
    let status = match Command::try_parse() {
        // These two are no subcommands, or completions and manuals would show them.
        _ if verb == run::Attend::NAME => run::Attend::parse_from(env::args_os().skip(1)).execute(),
        _ if verb == replay::Play::NAME => replay::Play::parse_from(env::args_os().skip(1)).execute(),
        Ok(Command::Replay(replay)) => replay.execute(),
        Ok(Command::Run(run)) => run.execute(),
        Ok(Command::Check(check)) => check.execute(),
        Ok(Command::Explain(explain)) => explain.execute(),
        Ok(Command::Layer(layer)) => layer.execute(),
        Ok(Command::Lsp(lsp)) => lsp.execute(),
        Ok(Command::Profile(profiles)) => profiles.execute(),
        Ok(Command::Icd(icd)) => icd.execute(),
        Ok(Command::Completions(completions)) => completions.execute(Command::command()),
        Ok(Command::Man(man)) => man.execute(Command::command()),
        Err(asked) if asked.kind() == ErrorKind::DisplayVersion => manual::version(&Command::command()),
        Err(usage) => usage.print().map(|()| if usage.use_stderr() { failed } else { 0 }).map_err(Into::into),
    };
    ExitCode::from(status.unwrap_or_else(|error| {
        // If standard error is closed, the status alone has to tell.
        let _ = writeln!(std::io::stderr(), "clarify: {}", printable_lines(&format!("{error:#}")));
        failed
    }))
}
