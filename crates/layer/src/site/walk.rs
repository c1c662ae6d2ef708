//! Collects return addresses. The rule for leaving each frame is cached, so a frame costs some nanoseconds where the
//! C library's unwinder takes a microsecond, and programs need no frame pointers.
#![allow(unsafe_code)]

use std::arch::asm;
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;
use std::sync::LazyLock;

use framehop::{
    CacheNative, FrameAddress, MayAllocateDuringUnwind, Module, UnwindRegsNative, Unwinder, UnwinderNative,
};
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;

use super::library::Library;
use super::thread_number;

/// Enough to get out of a wrapper or a library.
const DEPTH: usize = 12;
/// With the frames of Clarify, the loader and SYCL.
const MOST_STEPS: usize = 6 * DEPTH;
/// The starts of the names of the libraries between a SYCL program and the loader, whose frames would use up the depth.
const SYCL_RUNTIME: [&str; 3] = ["libsycl.", "libur_", "libpi_"];

pub type Returns = SmallVec<[usize; DEPTH]>;
type Cache = CacheNative<MayAllocateDuringUnwind>;

static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(RwLock::default);
/// Not thread-local, because exit handlers make calls after a thread's storage is gone.
static CACHES: [Mutex<Option<Cache>>; 16] = [const { Mutex::new(None) }; 16];

/// The code that walks have passed through.
#[derive(Default)]
struct Known {
    unwinder: UnwinderNative<Vec<u8>, MayAllocateDuringUnwind>,
    code: Vec<(Range<usize>, Owner)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Program,
    Sycl,
    /// Clarify, or a loader.
    OpenCl,
    /// Code that was generated at run time. It has no tables to go on by.
    Nobody,
}

#[inline(never)]
pub fn returns() -> Returns {
    let (pc, registers) = registers();
    let stack = registers.sp() as usize..stack_top(registers.sp() as usize);
    let mut cache = CACHES[thread_number() as usize % CACHES.len()].lock();
    loop {
        let walked = KNOWN.read().walk(pc, registers, &stack, cache.get_or_insert_with(Cache::new));
        match walked {
            Ok(returns) => return returns,
            Err(unknown) => learn(unknown),
        }
    }
}

impl Known {
    /// Fails with an address in code that is not known yet.
    fn walk(
        &self,
        pc: u64,
        mut registers: UnwindRegsNative,
        stack: &Range<usize>,
        cache: &mut Cache,
    ) -> Result<Returns, usize> {
        let mut read = |address: u64| {
            let is_in_use = stack.contains(&(address as usize)) && address.is_multiple_of(8);
            // SAFETY: the word is in the part of this thread's stack that is in use.
            is_in_use
                .then(|| unsafe { ptr::with_exposed_provenance::<u64>(address as usize).read_volatile() })
                .ok_or(())
        };
        let (mut returns, mut frame) = (Returns::new(), FrameAddress::from_instruction_pointer(pc));
        for _ in 0..MOST_STEPS {
            let address = frame.address() as usize;
            match self.code.iter().find(|(code, _)| code.contains(&address)).ok_or(address)?.1 {
                Owner::Program => returns.push(address),
                // The innermost frame shows who made the call.
                Owner::Sycl => returns.extend(returns.is_empty().then_some(address)),
                Owner::OpenCl if returns.is_empty() => {}
                // What calls a callback is of no interest.
                Owner::OpenCl | Owner::Nobody => break,
            }
            let caller = self.unwinder.unwind_frame(frame, &mut registers, cache, &mut read).ok().flatten();
            let Some(caller) = caller.and_then(FrameAddress::from_return_address) else { break };
            if returns.len() == DEPTH {
                break;
            }
            frame = caller;
        }
        Ok(returns)
    }
}

#[cold]
fn learn(address: usize) {
    let Some(library) = Library::at(address) else {
        const BLOCK: usize = 0xfff;
        return KNOWN.write().code.push((address & !BLOCK..(address | BLOCK).saturating_add(1), Owner::Nobody));
    };
    let is_ours = library.code.contains(&(learn as fn(usize) as usize));
    let owner = match library.name() {
        name if is_ours || name.starts_with("libOpenCL") => Owner::OpenCl,
        name if SYCL_RUNTIME.iter().any(|start| name.starts_with(start)) => Owner::Sycl,
        _ => Owner::Program,
    };
    // SAFETY: a frame of this thread is in the library.
    let tables = unsafe { library.unwind_tables() }.unwrap_or_default();
    let mut known = KNOWN.write();
    if known.code.iter().all(|(code, _)| !code.contains(&address)) {
        let code = library.code.start as u64..library.code.end as u64;
        known.unwinder.add_module(Module::new(library.name(), code, library.base as u64, tables));
        known.code.push((library.code, owner));
    }
}

/// Where the stack that holds `sp` ends. On a coroutine's stack that is unknown, and nothing is read.
fn stack_top(sp: usize) -> usize {
    thread_local!(static STACK: Cell<Option<(usize, usize)>> = const { Cell::new(None) });
    let (start, end) = STACK.get().unwrap_or_else(own_stack);
    STACK.set(Some((start, end)));
    if (start..end).contains(&sp) { end } else { sp }
}

#[cold]
fn own_stack() -> (usize, usize) {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the attributes are used only if the first call has filled them.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    (start.addr(), start.addr() + size)
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn registers() -> (u64, UnwindRegsNative) {
    let (pc, sp, bp);
    // SAFETY: it only copies registers.
    unsafe { asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp", out("rax") pc, out("rcx") sp, out("rdx") bp) };
    (pc, UnwindRegsNative::new(pc, sp, bp))
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn registers() -> (u64, UnwindRegsNative) {
    let (pc, lr, sp, fp);
    // SAFETY: it only copies registers.
    unsafe {
        asm!("adr x0, .", "mov x1, lr", "mov x2, sp", "mov x3, fp", out("x0") pc, out("x1") lr, out("x2") sp, out("x3") fp);
    }
    (pc, UnwindRegsNative::new(lr, sp, fp))
}
