//! Loads an object file into one mapping.
//!
//! The code reaches its constants by 32-bit distances. LLVM's loaders map each section by itself, so a program that
//! maps large buffers meanwhile can leave them too far apart.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod processor;

use std::collections::HashMap;
use std::error::Error;
use std::ffi::CStr;
use std::sync::LazyLock;

use libloading::Library;
use memmap2::{Mmap, MmapMut};
use object::read::elf::{ElfFile64, ElfSection64};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationTarget};
use object::{RelocationKind, SectionIndex, SectionKind, SymbolIndex, elf};

use crate::announce::{self, Debugged};

type Result<T, E = Box<dyn Error>> = std::result::Result<T, E>;

/// A stub for each symbol: a jump through the address that follows it, which also serves as its GOT entry.
const STUB_BYTES: usize = 16;

/// The addresses that a relocation is worked out from.
struct Reference {
    place: i64,
    symbol: i64,
    addend: i64,
    /// The symbol if it is in the mapping, or else its stub.
    callee: i64,
    got_entry: i64,
}

/// An object file, loaded. The address is that of one of its functions, and is valid while this lives.
pub struct Loaded {
    /// If it has debug information. This goes before its memory.
    _debugged: Option<Debugged>,
    memory: Mmap,
    pub address: usize,
}

impl Loaded {
    pub fn new(object: &[u8], symbol: &CStr) -> Result<Loaded, String> {
        load(object, symbol).map_err(|error| format!("the machine code cannot be loaded: {error}"))
    }

    pub fn name_for_perf(&self, name: &str) {
        let code = self.memory.as_ptr_range();
        announce::name_for_perf(code.start.addr()..code.end.addr(), name);
    }
}

fn load(object: &[u8], symbol: &CStr) -> Result<Loaded> {
    let file = ElfFile64::parse(object)?;
    // Nothing unwinds through a kernel, so its frame tables stay behind.
    let is_needed = |section: &ElfSection64<'_, '_>| {
        use SectionKind::*;
        matches!(section.kind(), Text | ReadOnlyData | ReadOnlyString | Data) && section.name() != Ok(".eh_frame")
    };
    let sections: Vec<_> = file.sections().filter(is_needed).collect();
    let (mut starts, mut size) = (HashMap::new(), file.elf_symbol_table().len() * STUB_BYTES);
    for section in &sections {
        let start = size.next_multiple_of(section.align().max(1) as usize);
        starts.insert(section.index(), start);
        size = start + section.size() as usize;
    }
    let mut image = Image { file: &file, starts, memory: MmapMut::map_anon(size)? };
    for section in &sections {
        let start = image.starts[&section.index()];
        image.write(start, section.data()?);
        for (offset, relocation) in section.relocations() {
            image.relocate(start + offset as usize, &relocation)?;
        }
    }
    let entry = file.symbol_by_name_bytes(symbol.to_bytes()).ok_or("it has no entry")?;
    let (address, placed) =
        (image.address_of(entry.index())?, file.section_by_name(".debug_info").map(|_| image.placed(object)));
    let memory = image.memory.make_exec()?;
    #[cfg(target_arch = "aarch64")]
    processor::flush_caches(&memory);
    Ok(Loaded { address, _debugged: placed.map(Debugged::new), memory })
}

struct Image<'a> {
    file: &'a ElfFile64<'a, Endianness>,
    starts: HashMap<SectionIndex, usize>,
    memory: MmapMut,
}

impl Image<'_> {
    fn write(&mut self, at: usize, bytes: &[u8]) {
        self.memory[at..][..bytes.len()].copy_from_slice(bytes);
    }

    /// The object file with the address of each section in its header, from which a debugger relocates it.
    fn placed(&self, object: &[u8]) -> Vec<u8> {
        type Header = elf::SectionHeader64<Endianness>;
        let (mut placed, headers) = (object.to_vec(), self.file.elf_header().e_shoff.get(self.file.endian()) as usize);
        for (section, start) in &self.starts {
            let field = headers + section.0 * size_of::<Header>() + std::mem::offset_of!(Header, sh_addr);
            placed[field..][..8].copy_from_slice(&(self.memory.as_ptr().addr() + start).to_ne_bytes());
        }
        placed
    }

    fn address_of(&self, symbol: SymbolIndex) -> Result<usize> {
        let symbol = self.file.symbol_by_index(symbol)?;
        if let Some(start) = symbol.section_index().and_then(|section| self.starts.get(&section)) {
            return Ok(self.memory.as_ptr().addr() + start + symbol.address() as usize);
        }
        let name = symbol.name()?;
        Ok(support_routine(name).ok_or_else(|| format!("the C library has no `{name}`"))?)
    }

    fn relocate(&mut self, at: usize, relocation: &Relocation) -> Result<()> {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return Err("a relocation has no symbol".into());
        };
        let (base, address, stub) = (self.memory.as_ptr().addr(), self.address_of(symbol)?, symbol.0 * STUB_BYTES);
        self.write(stub, &[processor::JUMP, address.to_le_bytes()].concat());
        let is_own = (base..base + self.memory.len()).contains(&address);
        let reference = Reference {
            place: (base + at) as i64,
            symbol: address as i64,
            addend: relocation.addend(),
            callee: if is_own { address } else { base + stub } as i64,
            got_entry: (base + stub + processor::JUMP.len()) as i64,
        };
        if relocation.kind() == RelocationKind::Absolute && relocation.size() == 64 {
            self.write(at, &(reference.symbol + reference.addend).to_le_bytes());
        } else {
            let word = self.memory[at..].first_chunk_mut().ok_or("a relocation lies past the end")?;
            *word = processor::relocate(r_type, &reference, u32::from_le_bytes(*word))?.to_le_bytes();
        }
        Ok(())
    }
}

/// Machines without an instruction for `fma`, `floor` or a conversion need the system's routine.
fn support_routine(name: &str) -> Option<usize> {
    static LIBRARIES: LazyLock<Vec<Library>> = LazyLock::new(|| {
        // SAFETY: these libraries do nothing as they open, and stay open.
        ["libm.so.6", "libgcc_s.so.1"].iter().flat_map(|name| unsafe { Library::new(name) }).collect()
    });
    // SAFETY: only the address is taken.
    LIBRARIES.iter().find_map(|library| Some(unsafe { library.get::<*const ()>(name.as_bytes()) }.ok()?.addr()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Effort, compile};

    #[test]
    fn code_finds_its_constants_its_functions_and_those_of_the_c_library() {
        const TEXT: &str = "@steps = private constant [3 x double] [double 1.5, double 2.5, double 4.0]
declare double @cbrt(double)
define double @twice(double %x) noinline {
  %y = fmul double %x, 2.0
  ret double %y
}
define double @entry(i64 %index) {
  %at = getelementptr double, ptr @steps, i64 %index
  %step = load double, ptr %at
  %doubled = call double @twice(double %step)
  %root = call double @cbrt(double %doubled)
  %sum = fadd double %root, 0.25
  ret double %sum
}";
        for effort in [Effort::Least, Effort::Tidy] {
            let loaded = Loaded::new(&compile(TEXT, effort).unwrap(), c"entry").unwrap();
            // SAFETY: that is the function's type, and it is still loaded.
            let entry: extern "C" fn(i64) -> f64 = unsafe { std::mem::transmute(loaded.address) };
            assert_eq!(entry(2), 2.25);
        }
    }

    #[test]
    fn what_is_no_object_file_is_refused() {
        assert!(Loaded::new(b"text", c"entry").is_err_and(|error| error.contains("cannot be loaded")));
    }
}
