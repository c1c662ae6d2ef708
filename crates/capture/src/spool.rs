//! How the program's processes hand launches to the replayer: as numbered files in the run's folder.
//!
//! A file is a [`Status`], the length of an [`Entry`], that entry as JSON, and the launch's data. The driver copies those
//! straight into the mapped file, so they outlast a crash. The replayer deletes each file as it takes it.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use memmap2::{Mmap, MmapMut, MmapOptions, MmapRaw};
use serde::{Deserialize, Serialize};

use crate::{Bytes, Snapshot};

/// Before the entry.
const HEADER: usize = 16;
const DATA_ALIGN: usize = 4096;

/// Tells the stores of one process apart.
pub type StoreId = u64;

/// What a command has done to the knowledge of unwritten bytes. A store that is never named counts as written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change {
    Unwritten(StoreId, Bytes),
    Written(StoreId, Bytes),
    /// From some bytes of one store to an offset in another.
    Copied(StoreId, Bytes, StoreId, u64),
    /// The host has got these bytes.
    Shown(StoreId, Bytes),
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// Those since the last entry, all before the launch.
    pub changes: Vec<Change>,
    pub launch: Option<Spooled>,
}

#[derive(Serialize, Deserialize)]
pub struct Spooled {
    /// It lists no unwritten bytes: only the replayer knows those.
    pub snapshot: Snapshot,
    /// One for each of its stores.
    pub ids: Vec<StoreId>,
    /// The digest of its program.
    pub program: u64,
    /// No launch of its kernel has been spooled before.
    pub is_first: bool,
    /// A twin checks its bounds.
    pub is_guarded: bool,
    /// It may wait for a user event, and so for writes that are still to be enqueued.
    pub is_gated: bool,
}

/// The files of one process.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stream {
    pub process: u32,
    /// Numbers of processes come again.
    pub began: u64,
}

impl Stream {
    pub fn path(self, spool: &Path, number: u64) -> PathBuf {
        spool.join(format!("{}-{}-{number}", self.process, self.began))
    }

    /// Each file's stream and number.
    pub fn list(spool: &Path) -> io::Result<Vec<(Stream, u64)>> {
        let parse = |name: &str| {
            let mut parts = name.split('-').map(|part| part.parse::<u64>().ok());
            Some((Stream { process: parts.next()?? as u32, began: parts.next()?? }, parts.next()??))
        };
        Ok(fs::read_dir(spool)?.flatten().filter_map(|entry| parse(entry.file_name().to_str()?)).collect())
    }
}

pub fn program_path(spool: &Path, digest: u64) -> PathBuf {
    spool.join(format!("program-{digest:016x}"))
}

#[derive(Clone, Copy)]
pub enum Stage {
    /// The entry is there.
    Described = 1,
    /// So are the data.
    Copied = 2,
    /// The driver has taken the launch.
    Accepted = 4,
    /// The launch or its copy has failed.
    Void = 8,
    Ended = 16,
}

/// The stages that a file has reached, in memory that both sides share.
pub struct Status(MmapRaw);

impl Status {
    fn of(file: &File) -> io::Result<Status> {
        MmapOptions::new().len(HEADER).map_raw(file).map(Status)
    }

    fn word(&self) -> &AtomicU32 {
        // SAFETY: the mapping is aligned and long enough, and both sides only use the word atomically.
        unsafe { AtomicU32::from_ptr(self.0.as_mut_ptr().cast()) }
    }

    pub fn reach(&self, stage: Stage) {
        self.word().fetch_or(stage as u32, Ordering::Release);
    }

    pub fn has_reached(&self, stage: Stage) -> bool {
        self.word().load(Ordering::Acquire) & stage as u32 != 0
    }
}

/// Writes the entry, and gives the room for its data.
pub fn create(path: &Path, entry: &Entry) -> io::Result<(Status, MmapMut)> {
    let text = serde_json::to_vec(entry)?;
    let start = (HEADER + text.len()).next_multiple_of(DATA_ALIGN) as u64;
    let bytes = entry.launch.as_ref().map_or(0, |launch| launch.snapshot.data_bytes());
    let file = File::options().read(true).write(true).create_new(true).open(path)?;
    let fill = || {
        // SAFETY: the file is open. Without its blocks, a full disk would kill the program at a store to the mapping.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, (start + bytes) as i64) } {
            0 => file.write_all_at(&[&(text.len() as u64).to_ne_bytes(), &text[..]].concat(), HEADER as u64 / 2)?,
            code => return Err(io::Error::from_raw_os_error(code)),
        }
        // SAFETY: the replayer neither changes the file nor reads its data until they are copied.
        let data = unsafe { MmapOptions::new().offset(start).len(bytes as usize).map_mut(&file) }?;
        Ok((Status::of(&file).inspect(|status| status.reach(Stage::Described))?, data))
    };
    fill().inspect_err(|_| _ = fs::remove_file(path))
}

/// A file, as the replayer sees it.
pub struct Opened {
    pub status: Status,
    file: File,
}

impl Opened {
    /// Fails until the file is described.
    pub fn new(path: &Path) -> io::Result<Opened> {
        let file = File::options().read(true).write(true).open(path)?;
        let status = (file.metadata()?.len() >= HEADER as u64).then(|| Status::of(&file)).transpose()?;
        let status = status.filter(|status| status.has_reached(Stage::Described)).ok_or(ErrorKind::WouldBlock)?;
        Ok(Opened { status, file })
    }

    pub fn read(&self) -> io::Result<(Entry, Mmap)> {
        let mut length = [0; HEADER / 2];
        self.file.read_exact_at(&mut length, HEADER as u64 / 2)?;
        let mut text = vec![0; usize::from_ne_bytes(length)];
        self.file.read_exact_at(&mut text, HEADER as u64)?;
        let start = (HEADER + text.len()).next_multiple_of(DATA_ALIGN) as u64;
        // SAFETY: the data are read only once the driver has ended its copy.
        Ok((serde_json::from_slice(&text)?, unsafe { MmapOptions::new().offset(start).map(&self.file) }?))
    }
}
