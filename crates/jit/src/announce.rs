//! Tells debuggers and `perf` of code that was made at run time.

use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::ptr::null_mut;
use std::{env, fs, process};

use parking_lot::Mutex;

/// These two types and two symbols are GDB's JIT interface.
#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object_file: *const u8,
    size: u64,
}

#[repr(C)]
pub struct Descriptor {
    version: u32,
    action: u32,
    subject: *mut Entry,
    first: *mut Entry,
}

#[unsafe(no_mangle)]
static mut __jit_debug_descriptor: Descriptor =
    Descriptor { version: 1, action: 0, subject: null_mut(), first: null_mut() };

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn __jit_debug_register_code() {
    // SAFETY: it does nothing, but keeps the call, and the stores before it, for the debugger's breakpoint.
    unsafe { std::arch::asm!("/* {} */", in(reg) &raw const __jit_debug_descriptor) };
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;
static DESCRIPTOR_LOCK: Mutex<()> = Mutex::new(());

/// An object file that a debugger knows of while this lives. Its sections have the addresses at which they were loaded.
pub struct Debugged {
    entry: usize,
    _object_file: Vec<u8>,
}

impl Debugged {
    pub fn new(object_file: Vec<u8>) -> Self {
        let (_locked, descriptor) = (DESCRIPTOR_LOCK.lock(), &raw mut __jit_debug_descriptor);
        // SAFETY: the lock covers the list, whose entries live until they are taken out.
        unsafe {
            let (next, size) = ((*descriptor).first, object_file.len() as u64);
            let entry =
                Box::into_raw(Box::new(Entry { next, previous: null_mut(), object_file: object_file.as_ptr(), size }));
            next.as_mut().into_iter().for_each(|next| next.previous = entry);
            *descriptor = Descriptor { version: 1, action: REGISTER, subject: entry, first: entry };
            __jit_debug_register_code();
            Self { entry: entry.expose_provenance(), _object_file: object_file }
        }
    }
}

impl Drop for Debugged {
    fn drop(&mut self) {
        let (_locked, descriptor) = (DESCRIPTOR_LOCK.lock(), &raw mut __jit_debug_descriptor);
        let entry = std::ptr::with_exposed_provenance_mut::<Entry>(self.entry);
        // SAFETY: as above, and the entry is ours.
        unsafe {
            let Entry { next, previous, .. } = *entry;
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
            *previous.as_mut().map_or(&mut (*descriptor).first, |previous| &mut previous.next) = next;
            ((*descriptor).action, (*descriptor).subject) = (UNREGISTER, entry);
            __jit_debug_register_code();
            drop(Box::from_raw(entry));
        }
    }
}

/// `perf record` sets the first variable for its command.
pub fn name_for_perf(code: Range<usize>, name: &str) {
    if !env::var_os("CLARIFY_PERF").map_or_else(|| env::var_os("PERF_BUILDID_DIR").is_some(), |it| it != "off") {
        return;
    }
    let mut options = fs::File::options();
    options.append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    // SAFETY: it has no condition.
    let is_ours = |map: &fs::File| map.metadata().is_ok_and(|it| it.uid() == unsafe { libc::geteuid() });
    // perf looks nowhere else. Without the file it shows addresses.
    if let Some(mut map) = options.open(format!("/tmp/perf-{}.map", process::id())).ok().filter(is_ours) {
        _ = map.write_all(format!("{:x} {:x} {}\n", code.start, code.len(), name.escape_debug()).as_bytes());
    }
}
