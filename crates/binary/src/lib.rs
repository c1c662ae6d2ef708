//! Program binaries. They hold everything that was compiled rather than its result, so a program from a binary is
//! checked like any other, and a binary outlives changes to the compiler.
//!
//! The stored form is [`MAGIC`], the version as four little-endian bytes, and a [`Binary`] in Postcard's encoding.

mod parameters;
mod recipe;
mod unit;

use clarify_api::sys::*;
use clarify_api::{Result, error, fail};
use clarify_front::{Options, Switches, Version};
pub use clarify_spirv::Specialisation;
pub use parameters::image_type;
pub use recipe::{Lowered, Recipe};
use serde::{Deserialize, Serialize};
pub use unit::{Files, Unit};

const MAGIC: &[u8] = b"Clarify\0";
const VERSION: u32 = 2;

#[derive(Clone, Serialize, Deserialize)]
pub struct Binary {
    pub kind: BinaryKind,
    pub units: Vec<Unit>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum BinaryKind {
    Object,
    Library,
    Executable,
}

impl Binary {
    pub fn has_argument_info(&self) -> bool {
        let asked = |unit: &Unit| Options::parse(&unit.options).is_ok_and(|it| it.has(Switches::KERNEL_ARG_INFO));
        self.units.iter().any(asked)
    }

    /// Whether all of it was compiled so that a local size need not divide the global one.
    pub fn allows_non_uniform_work_groups(&self) -> bool {
        let allows = |unit: &Unit, it: Options| {
            (unit.is_spirv() || it.std >= Some(Version::V2_0)) && !it.has(Switches::UNIFORM_WORK_GROUP_SIZE)
        };
        self.units.iter().all(|unit| Options::parse(&unit.options).is_ok_and(|options| allows(unit, options)))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_extend(self, [MAGIC, &VERSION.to_le_bytes()].concat()).expect("every binary can be encoded")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Some((version, body)) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk) else {
            fail!(CL_INVALID_BINARY, "the binary was not made by Clarify");
        };
        let binary = match u32::from_le_bytes(*version) {
            1 => postcard::from_bytes(body).map(Self::from_format_1),
            VERSION => postcard::from_bytes(body),
            other => fail!(CL_INVALID_BINARY, "the binary has format {other}, and this Clarify reads 1 to {VERSION}"),
        };
        binary.map_err(|error| error!(CL_INVALID_BINARY, "the binary is damaged: {error}"))
    }

    fn from_format_1((kind, units): (BinaryKind, Vec<Unit1>)) -> Self {
        let unit = |(source, options, headers, includes)| Unit {
            source,
            specialisation: None,
            options,
            headers,
            includes,
            tree: None,
        };
        Self { kind, units: units.into_iter().map(unit).collect() }
    }
}

/// In format 1 a unit is its source, options, headers and includes.
type Unit1 = (Vec<u8>, String, Files, Option<Files>);
