//! Relocations of AArch64.

use object::elf::{self, RelocationType};

use super::{Reference, Result};

/// `ldr x16, .+8` and `br x16`.
pub const JUMP: [u8; 8] = [0x50, 0, 0, 0x58, 0, 0x02, 0x1f, 0xd6];

/// The word that belongs at the reference's place, which now has the instruction `old`.
pub fn relocate(kind: RelocationType, to: &Reference, old: u32) -> Result<u32> {
    let target = to.symbol + to.addend;
    let page = |address: i64| signed((address >> 12) - (to.place >> 12), 21).map(|it| (it & 3) << 29 | it >> 2 << 5);
    let within_page = |address: i64, scale: u32| (address as u32 & 0xfff) >> scale << 10;
    let field = match kind {
        elf::R_AARCH64_PREL32 => return signed(target - to.place, 32),
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => signed((to.callee + to.addend - to.place) >> 2, 26)?,
        elf::R_AARCH64_ADR_PREL_PG_HI21 => page(target)?,
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => within_page(target, 0),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => within_page(target, 1),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => within_page(target, 2),
        elf::R_AARCH64_LDST64_ABS_LO12_NC => within_page(target, 3),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => within_page(target, 4),
        elf::R_AARCH64_ADR_GOT_PAGE if to.addend == 0 => page(to.got_entry)?,
        elf::R_AARCH64_LD64_GOT_LO12_NC if to.addend == 0 => within_page(to.got_entry, 3),
        _ => return Err(format!("relocations of type {kind:?} are not supported").into()),
    };
    Ok(old | field)
}

/// The low `bits` of a value that must fit in them.
fn signed(value: i64, bits: u32) -> Result<u32> {
    let fits = matches!(value >> (bits - 1), 0 | -1);
    fits.then_some((value & ((1 << bits) - 1)) as u32).ok_or_else(|| "a symbol is out of reach".into())
}

/// The instruction cache does not follow stores.
pub fn flush_caches(code: &[u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    // SAFETY: the range is mapped, and libgcc's routine changes none of it.
    unsafe { __clear_cache(code.as_ptr_range().start, code.as_ptr_range().end) }
}
