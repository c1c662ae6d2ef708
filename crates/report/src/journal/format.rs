//! The layout of one process's file.

use serde::{Deserialize, Serialize};
use strum::EnumCount;

use crate::Location;
use crate::finding::{Finding, FindingKey};

pub const EXTENSION: &str = "journal";

/// The table holds each [`Counter`], then one counter for each entry.
pub const SLOTS: usize = 16_384;
/// Then come the words of each thread that runs a kernel, each on a cache line of their own.
pub const THREAD_WORDS: usize = 8;
pub const TABLE_WORDS: usize = SLOTS + 64 * THREAD_WORDS;
pub const TABLE_BYTES: usize = TABLE_WORDS * size_of::<u64>();

#[derive(Clone, Copy, EnumCount)]
pub enum Counter {
    Programs,
    Launches,
    Replays,
    /// Those of the replays that left out some work-groups.
    PartialReplays,
    /// Not 0 in a process that only replays others' launches.
    Replayers,
    /// Entries that could not be kept, because the table or the disk was full.
    Lost,
}

/// A line of the file.
#[derive(Serialize, Deserialize)]
pub enum Line<E> {
    Counted { slot: usize, entry: E },
    Kernel { number: u64, kernel: RunningKernel },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Entry {
    Finding(Finding),
    NotChecked(String),
    Remark(String),
    Failure(String),
}

/// What the repeats of an entry have in common.
#[derive(PartialEq, Eq, Hash)]
pub enum Key {
    Finding(FindingKey),
    NotChecked(String),
    Remark(String),
    Failure(String),
}

impl Entry {
    pub fn key(&self) -> Key {
        match self {
            Self::Finding(finding) => Key::Finding(finding.fault()),
            Self::NotChecked(reason) => Key::NotChecked(reason.clone()),
            Self::Remark(remark) => Key::Remark(remark.clone()),
            Self::Failure(message) => Key::Failure(message.clone()),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunningKernel {
    pub name: String,
    /// By the numbers that a thread leaves for them, none of which is 0.
    pub loops: Vec<(u64, Location)>,
}
