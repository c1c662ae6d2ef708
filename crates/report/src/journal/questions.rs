//! What a process cannot decide without `clarify run`, which knows the user's files, settings and baseline.
//!
//! A question is a file in the run's folder, and its answer another. A socket's path could be too long.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, process, thread};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::settings::run;
use crate::{Finding, Location};

const FOLDER: &str = "questions";
const ASKED: &str = "asked";
const ANSWERED: &str = "answered";
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// Whether the user will be shown this error. The answer is a `bool`.
    Stops { error: Finding, by: Stopper },
    /// Where the user knows these places of programs to be. The answer is a list of as many.
    Origins(Vec<Location>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Stopper {
    Debugger,
    /// The process that asks.
    Itself,
    /// The error is another process's, which only `clarify run` can end.
    Run,
}

impl Question {
    /// `None` if nobody answers.
    pub fn ask<A: DeserializeOwned>(&self) -> Option<A> {
        static ASKED_BEFORE: AtomicU32 = AtomicU32::new(0);
        let (folder, began) = (run()?.folder.join(FOLDER), Instant::now());
        let path = folder.join(format!("{}-{}", process::id(), ASKED_BEFORE.fetch_add(1, Ordering::Relaxed)));
        publish(&path, ASKED, self).ok()?;
        while began.elapsed() < PATIENCE && folder.exists() {
            if let Some(answer) = take(&path.with_extension(ANSWERED)) {
                return Some(answer);
            }
            thread::sleep(Duration::from_millis(1));
        }
        None
    }

    pub fn invite(run: &Path) -> io::Result<()> {
        fs::create_dir(run.join(FOLDER))
    }

    /// Answers those that are waiting.
    pub fn answer_all(run: &Path, mut answer: impl FnMut(Question) -> serde_json::Value) {
        let files = fs::read_dir(run.join(FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path());
        for path in files.filter(|path| path.extension().is_some_and(|it| it == ASKED)) {
            // The process does without an answer that cannot be written.
            _ = take(&path).map(|question| publish(&path.with_extension(""), ANSWERED, &answer(question)));
        }
    }
}

/// The file is whole once it has its suffix.
pub(super) fn publish(path: &Path, suffix: &str, contents: &impl Serialize) -> io::Result<()> {
    fs::write(path, serde_json::to_vec(contents)?)?;
    fs::rename(path, path.with_extension(suffix))
}

fn take<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    fs::remove_file(path).ok()?;
    serde_json::from_slice(&bytes).ok()
}
