//! The processor that code is made for.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::{LazyLock, OnceLock};

use parking_lot::Mutex;

use crate::api::{Api, Handle};
use crate::{Effort, Owned, movmsk, take_message};

const QUICK_CODE: u32 = 0;
const OPTIMISED_CODE: u32 = 2;
const POSITION_INDEPENDENT: u32 = 2;
const SMALL_CODE_MODEL: u32 = 3;

/// The size of the widest vectors in use: the machine's, unless `CLARIFY_SIMD` names an older instruction set.
pub fn vector_bits() -> u32 {
    static BITS: LazyLock<u32> = LazyLock::new(|| match std::env::var("CLARIFY_SIMD").as_deref() {
        Ok("sse") => 128,
        Ok("avx2") => widest_vector().min(256),
        _ => widest_vector(),
    });
    *BITS
}

/// Whether a multiplication and an addition are quicker as one instruction.
pub fn has_fma() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

fn widest_vector() -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512bw") {
        return 512;
    } else if is_x86_feature_detected!("avx2") {
        return 256;
    }
    128
}

#[derive(Debug)]
pub struct Machine {
    triple: CString,
    processor: CString,
    features: CString,
    shielded_features: CString,
}

/// What tells the host's target machines apart.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Kind {
    level: u32,
    is_shielded: bool,
}

/// LLVM's target machines for the host that no thread is using, with their kinds. Making one takes as long as a small
/// kernel's passes.
static IDLE: Mutex<Vec<(usize, Kind)>> = Mutex::new(Vec::new());

/// A target machine for the host, which is kept for the next compilation.
pub struct Borrowed(pub Handle, Kind);

impl Drop for Borrowed {
    fn drop(&mut self) {
        IDLE.lock().push((self.0 as usize, self.1));
    }
}

impl Machine {
    pub fn host(api: &Api) -> &'static Machine {
        static HOST: OnceLock<Machine> = OnceLock::new();
        HOST.get_or_init(|| Machine::detect(api))
    }

    pub fn borrow_host(api: &Api, effort: Effort, is_shielded: bool) -> Result<Borrowed, String> {
        let level = if effort == Effort::Least { QUICK_CODE } else { OPTIMISED_CODE };
        let kind = Kind { level, is_shielded };
        let idle = IDLE.lock().extract_if(.., |idle| idle.1 == kind).next();
        let machine = idle.map_or_else(|| Machine::host(api).create(api, kind), |idle| Ok(idle.0 as Handle));
        machine.map(|machine| Borrowed(machine, kind))
    }

    fn detect(api: &Api) -> Machine {
        let [triple, processor, features] =
            [api.LLVMGetDefaultTargetTriple, api.LLVMGetHostCPUName, api.LLVMGetHostCPUFeatures].map(|get| {
                // SAFETY: each gives a string of its own, which lives until it is disposed of.
                unsafe { CStr::from_ptr(Owned(get(), api.LLVMDisposeMessage).0.cast()).to_owned() }
            });
        let [features, shielded_features] = ["", movmsk::SHIELD].map(|shield| {
            CString::new([features.as_bytes(), changed_features().as_bytes(), shield.as_bytes()].concat())
                .expect("no part has a zero byte")
        });
        Machine { triple, processor, features, shielded_features }
    }

    fn create(&self, api: &Api, Kind { level, is_shielded }: Kind) -> Result<Handle, String> {
        let features = if is_shielded { &self.shielded_features } else { &self.features };
        let [triple, processor, features] =
            [&self.triple, &self.processor, features].map(|text| text.as_ptr().cast_mut().cast());
        let (relocation, model) = (POSITION_INDEPENDENT, SMALL_CODE_MODEL);
        let (mut target, mut message) = (null_mut(), null_mut());
        // SAFETY: LLVM copies the strings that it is given.
        unsafe {
            if (api.LLVMGetTargetFromTriple)(triple, &mut target, &mut message) != 0 {
                return Err(take_message(api, message));
            }
            Ok((api.LLVMCreateTargetMachine)(target, triple, processor, features, level, relocation, model))
        }
    }
}

/// Without `fast-gather` a masked gather becomes a branch for each lane. A feature that goes takes along those that
/// build on it.
fn changed_features() -> &'static str {
    match vector_bits() {
        _ if !cfg!(target_arch = "x86_64") => "",
        512 => ",+fast-gather",
        256 => ",+fast-gather,-avx512f",
        _ => ",-avx2",
    }
}
