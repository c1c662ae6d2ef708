//! Writes one process's file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use strum::EnumCount;

use super::format::{Counter, EXTENSION, Entry, Key, Line, RunningKernel, SLOTS, TABLE_BYTES};
use super::table::Table;

pub struct Writer {
    /// No descriptor is kept, because programs close and reuse descriptors that they did not open.
    path: PathBuf,
    pub process: u32,
    pub table: Table,
    kernels: AtomicU32,
    slots: Mutex<HashMap<Key, usize>>,
}

impl Writer {
    pub fn create(folder: &Path) -> io::Result<Self> {
        // Names sort by time, so the report follows the order in which the processes began.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let path = folder.join(format!("{now:024}-{}.{EXTENSION}", std::process::id()));
        let mut file = File::create_new(&path)?;
        // Real zeros: a store to a hole would kill the program if the disk were full.
        file.write_all(&vec![0; TABLE_BYTES])?;
        Ok(Self {
            path,
            process: std::process::id(),
            table: Table::map(&file)?,
            kernels: AtomicU32::new(0),
            slots: Mutex::default(),
        })
    }

    pub fn add(&self, counter: Counter, times: u64) {
        self.add_to_slot(counter as usize, times);
    }

    /// Says whether the entry is new.
    pub fn record(&self, entry: &Entry, times: u64) -> io::Result<bool> {
        let key = entry.key();
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let next = Counter::COUNT + slots.len();
        if let Some(&slot) = slots.get(&key) {
            self.add_to_slot(slot, times);
        } else if next == SLOTS {
            self.add(Counter::Lost, 1);
        } else {
            self.append(&Line::Counted { slot: next, entry }).inspect_err(|_| self.add(Counter::Lost, 1))?;
            self.add_to_slot(next, times);
            slots.insert(key, next);
            return Ok(true);
        }
        Ok(false)
    }

    /// Gives its number, which is not 0.
    pub fn describe(&self, kernel: RunningKernel) -> io::Result<u32> {
        let number = self.kernels.fetch_add(1, Ordering::Relaxed) + 1;
        self.append(&Line::Kernel { number: number.into(), kernel }).map(|()| number)
    }

    fn add_to_slot(&self, slot: usize, times: u64) {
        self.table.slots()[slot].fetch_add(times, Ordering::Relaxed);
    }

    fn append(&self, line: &Line<&Entry>) -> io::Result<()> {
        let text = serde_json::to_string(line)? + "\n";
        File::options().append(true).open(&self.path)?.write_all(text.as_bytes())
    }
}
