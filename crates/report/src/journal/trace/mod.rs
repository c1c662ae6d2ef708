//! What the processes of a run record for `--trace`, and the one timeline that is made of it.
//!
//! Tracing is on if the run's folder has a folder for it. There each process appends lines of JSON to a file of its
//! own as things happen, so a crash loses nothing and the process keeps nothing.

mod timeline;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
pub use timeline::write_timeline;

use super::settings::run;
use crate::Rule;

const FOLDER: &str = "trace";

static RECORDS: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| run().map(|run| run.folder.join(FOLDER)).filter(|folder| folder.is_dir()));

#[derive(Serialize, Deserialize)]
pub enum Record {
    Slice(Slice),
    /// With the ids of its one or two commands.
    Hazard(Rule, Vec<u64>),
}

/// Something that others can wait for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    Command(u64),
    /// The setting of this user event.
    UserEvent(u64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Track {
    Queue(u64),
    Thread(u32),
}

/// A command, or a call of the host.
#[derive(Serialize, Deserialize)]
pub struct Slice {
    pub step: Option<Step>,
    pub track: Track,
    pub name: String,
    /// When the call began and returned, by [`now`].
    pub start: u64,
    pub end: u64,
    /// The command before it on an in-order queue, which needs no arrow.
    pub follows: Option<Step>,
    pub after: Vec<Step>,
    pub details: Vec<(String, String)>,
}

/// Asks the processes of the run in this folder for a trace.
pub fn switch_on(run: &Path) -> io::Result<()> {
    fs::create_dir(run.join(FOLDER))
}

pub fn is_on() -> bool {
    RECORDS.is_some()
}

/// Nanoseconds, on a clock that all processes share.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

pub fn record(record: &Record) {
    if let Some(folder) = &*RECORDS
        && let Err(error) = append(folder, record)
    {
        super::failure(format!("cannot record the trace: {error}"));
    }
}

fn append(folder: &Path, record: &Record) -> io::Result<()> {
    let line = serde_json::to_string(record)? + "\n";
    File::options()
        .append(true)
        .create(true)
        .open(folder.join(std::process::id().to_string()))?
        .write_all(line.as_bytes())
}
