//! What kernels did, for `--stats`.
//!
//! Each variant of a kernel has a sheet in each process: a heading, and totals that are written anew after every launch.

use std::ops::{AddAssign, Index, IndexMut};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;
use std::{fs, io, process};

use serde::{Deserialize, Serialize};
use strum::EnumCount;

use super::questions::publish;
use super::settings::run;
use crate::Location;

/// The model of a GPU: the work-items that run in step, the bytes that global memory gives at once, and the banks of local memory.
pub const WARP: u32 = 32;
pub const SECTOR: u64 = 32;
pub const BANKS: u64 = 32;

const HEADING: &str = "heading";
const TOTALS: &str = "totals";

#[derive(Clone, Copy, EnumCount)]
pub enum Count {
    Float,
    Integer,
    Comparison,
    Builtin,
    /// These are bytes.
    GlobalRead,
    GlobalWritten,
    ConstantRead,
    LocalRead,
    LocalWritten,
    PrivateRead,
    PrivateWritten,
    /// The accesses of whole warps, the sectors that they touch, and the fewest that could hold as many bytes.
    GlobalRequests,
    Sectors,
    LeastSectors,
    /// Likewise. In one wavefront each bank gives one word.
    LocalRequests,
    Wavefronts,
    LeastWavefronts,
    /// The operations and accesses of whole warps, the work-items that performed them, and those in those warps.
    Instructions,
    BusyLanes,
    PresentLanes,
}

impl Count {
    pub const OPERATIONS: [Count; 4] = [Count::Float, Count::Integer, Count::Comparison, Count::Builtin];
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts([u64; Count::COUNT]);

impl Counts {
    pub fn operations(&self) -> u64 {
        Count::OPERATIONS.into_iter().map(|kind| self[kind]).sum()
    }
}

impl Index<Count> for Counts {
    type Output = u64;

    fn index(&self, count: Count) -> &u64 {
        &self.0[count as usize]
    }
}

impl IndexMut<Count> for Counts {
    fn index_mut(&mut self, count: Count) -> &mut u64 {
        &mut self.0[count as usize]
    }
}

impl AddAssign<&Counts> for Counts {
    fn add_assign(&mut self, more: &Counts) {
        self.0.iter_mut().zip(more.0).for_each(|(own, more)| *own += more);
    }
}

impl<'a> std::iter::Sum<&'a Counts> for Counts {
    fn sum<I: Iterator<Item = &'a Counts>>(all: I) -> Counts {
        let mut sum = Counts::default();
        all.for_each(|more| sum += more);
        sum
    }
}

#[derive(Serialize, Deserialize)]
pub struct Heading {
    pub kernel: String,
    pub declared: Location,
    pub warp: u32,
    /// One for each row of the totals.
    pub places: Vec<Location>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    pub launches: u64,
    pub work_items: u64,
    pub rows: Vec<Counts>,
}

/// With the process that it is of, and its files less their suffixes.
#[derive(Default)]
pub struct Sheet(Mutex<Option<(u32, PathBuf, Totals)>>);

impl Sheet {
    pub fn add_launch(&self, heading: impl FnOnce() -> Heading, work_items: u64, rows: impl Iterator<Item = Counts>) {
        static SHEETS: AtomicU32 = AtomicU32::new(0);
        let (Some(run), mut sheet) = (run(), self.0.lock().unwrap_or_else(PoisonError::into_inner)) else { return };
        sheet.take_if(|(owner, ..)| *owner != process::id());
        let mut written = Ok(());
        let (_, path, totals) = sheet.get_or_insert_with(|| {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
            let path =
                run.folder.join(format!("{now:024}-{}-{}", process::id(), SHEETS.fetch_add(1, Ordering::Relaxed)));
            let mut heading = heading();
            let mut quoted = format!("`{}`", heading.kernel);
            crate::demangle::demangle_quoted(&mut quoted);
            quoted.trim_matches('`').clone_into(&mut heading.kernel);
            written = publish(&path, HEADING, &heading);
            (process::id(), path, Totals { rows: vec![Counts::default(); heading.places.len()], ..Totals::default() })
        });
        (totals.launches, totals.work_items) = (totals.launches + 1, totals.work_items + work_items);
        totals.rows.iter_mut().zip(rows).for_each(|(all, more)| *all += &more);
        if let Err(error) = written.and_then(|()| publish(path, TOTALS, totals)) {
            super::failure(format!("cannot record what a kernel did: {error}"));
        }
    }

    /// Those of a run, in the order of their first launches.
    pub fn read_all(run: &Path) -> io::Result<Vec<(Heading, Totals)>> {
        let mut paths: Vec<_> = fs::read_dir(run)?.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|suffix| suffix == TOTALS));
        paths.sort();
        let read = |path: PathBuf| {
            Ok((
                serde_json::from_slice(&fs::read(path.with_extension(HEADING))?)?,
                serde_json::from_slice(&fs::read(path)?)?,
            ))
        };
        paths.into_iter().map(read).collect()
    }
}
