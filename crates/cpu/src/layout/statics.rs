//! The memory of `constant` and `global` variables, which lasts as long as their program.

use clarify_ir::{Global, Module, Space};
use memmap2::{MmapMut, MmapRaw};

use crate::layout::memory_map::{GAP, OBJECT_ALIGN};

#[derive(Default)]
pub struct Statics {
    /// For every global of the module. A `local` variable has no bytes here.
    addresses: Vec<u64>,
    _memory: Option<MmapRaw>,
}

impl Statics {
    /// Arena the globals that the module has gained since `earlier` was made for it. `earlier` must outlive the result.
    pub fn new(module: &Module, earlier: &Statics) -> std::io::Result<Statics> {
        let added = || module.globals.values().skip(earlier.addresses.len());
        let mut end = 0u64;
        let mut place = |global: &clarify_ir::GlobalData| {
            let start = end.next_multiple_of(OBJECT_ALIGN.max(global.align.into()));
            let size = if global.space == Space::Local { 0 } else { global.size };
            end = start.saturating_add(size).saturating_add(GAP).min(isize::MAX as u64);
            start as usize
        };
        let offsets: Vec<usize> = added().map(&mut place).collect();
        let mut addresses = earlier.addresses.clone();
        if offsets.is_empty() {
            return Ok(Statics { addresses, _memory: None });
        }
        let mut memory = MmapMut::map_anon(end as usize)?;
        addresses.extend(offsets.iter().map(|offset| (memory.as_ptr() as usize + offset) as u64));
        for (global, offset) in added().zip(offsets) {
            memory[offset..][..global.bytes.len()].copy_from_slice(&global.bytes);
            for relocation in &global.relocations {
                let address = addresses[relocation.target.as_u32() as usize].wrapping_add_signed(relocation.addend);
                memory[offset + relocation.offset as usize..][..8].copy_from_slice(&address.to_ne_bytes());
            }
        }
        Ok(Statics { addresses, _memory: Some(memory.into()) })
    }

    pub fn address(&self, global: Global) -> u64 {
        self.addresses[global.as_u32() as usize]
    }
}
