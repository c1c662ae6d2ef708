//! The file that `--capture` writes.
//!
//! It is [`MAGIC`], the version as four little-endian bytes, the XXH3 hash of the rest as eight, then in Postcard's
//! encoding the [`Snapshot`] as JSON and the [`StoredProgram`], and then the data.

use std::fmt::Display;
use std::hash::Hasher;
use std::io::{self, Write};

use twox_hash::XxHash3_64;

use crate::{Snapshot, StoredProgram};

const MAGIC: &[u8] = b"Clarify capture\0";
const VERSION: u32 = 1;

pub struct Capture<'a> {
    pub snapshot: Snapshot,
    pub program: StoredProgram,
    pub data: &'a [u8],
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Damage {
    #[error("it is no capture; `clarify run --capture DIR` makes those")]
    Foreign,
    #[error("it has format {0}, and this Clarify reads {VERSION}: use a newer one")]
    Newer(u32),
    #[error("it is damaged: {0}")]
    Broken(String),
}

impl Damage {
    pub(crate) fn of(reason: impl Display) -> Damage {
        Damage::Broken(reason.to_string())
    }
}

impl<'a> Capture<'a> {
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let header = (serde_json::to_string(&self.snapshot)?, &self.program.0);
        let (header, mut hasher) = (postcard::to_allocvec(&header).map_err(io::Error::other)?, XxHash3_64::new());
        [&header, self.data].into_iter().for_each(|part| hasher.write(part));
        let parts = [MAGIC, &VERSION.to_le_bytes(), &hasher.finish().to_le_bytes(), &header, self.data];
        parts.into_iter().try_for_each(|part| out.write_all(part))
    }

    pub fn read(bytes: &'a [u8]) -> Result<Self, Damage> {
        const CHANGED: &str = "it was cut short, or some of its bytes were changed";
        let rest = bytes.strip_prefix(MAGIC).ok_or(Damage::Foreign)?;
        let (&version, rest) = rest.split_first_chunk().ok_or(Damage::of(CHANGED))?;
        if u32::from_le_bytes(version) != VERSION {
            return Err(Damage::Newer(u32::from_le_bytes(version)));
        }
        match rest.split_first_chunk() {
            Some((&hash, body)) if u64::from_le_bytes(hash) == XxHash3_64::oneshot(body) => Self::read_body(body),
            _ => Err(Damage::of(CHANGED)),
        }
    }

    /// All that follows the hash.
    pub fn read_body(body: &'a [u8]) -> Result<Self, Damage> {
        let ((snapshot, program), data): ((&str, &[u8]), _) = postcard::take_from_bytes(body).map_err(Damage::of)?;
        let snapshot: Snapshot = serde_json::from_str(snapshot).map_err(Damage::of)?;
        match snapshot.fault(data.len() as u64) {
            Some(fault) => Err(Damage::of(fault)),
            None => Ok(Capture { snapshot, program: StoredProgram(program.to_vec()), data }),
        }
    }
}
