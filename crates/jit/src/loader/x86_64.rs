//! Relocations of x86-64.

use object::elf::{self, RelocationType};

use super::{Reference, Result};

/// `jmp [rip + 2]`.
pub const JUMP: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0, 0];

/// The word that belongs at the reference's place.
pub fn relocate(kind: RelocationType, to: &Reference, _old: u32) -> Result<u32> {
    let target = match kind {
        elf::R_X86_64_PC32 => to.symbol,
        elf::R_X86_64_PLT32 => to.callee,
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => to.got_entry,
        _ => return Err(format!("relocations of type {kind:?} are not supported").into()),
    };
    Ok(i32::try_from(target + to.addend - to.place)?.cast_unsigned())
}
