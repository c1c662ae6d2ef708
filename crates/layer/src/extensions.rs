//! The functions that a program asks for by name. A call through such an address passes no loader and no layer.
//!
//! One that the layer has an entry point for is replaced by that. One that may enqueue a command, make an object or set
//! an argument is wrapped, so that its first call is noticed: many programs ask for every function, and call few.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::sync::OnceLock;
use std::{mem, ptr};

use clarify_api::sys::*;
use clarify_api::{FromC, RawHandle, Result, address_of, catch_panic};

use crate::calls::{clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform};
use crate::chain::SHELLS;
use crate::objects::{self, unseen};
use crate::{Beneath, Call, Check};

/// `clGetExtensionFunctionAddress` knows this name if the call passes through the layer.
pub const MARK: &CStr = c"clIsLayerStackedCLARIFY";

/// Every OpenCL function takes at most this many integers and pointers, and gives one or none. In the C conventions of
/// Linux a caller may pass more of them than the function takes, or fewer than it passes on.
#[rustfmt::skip]
type AnyFunction = unsafe extern "C" fn(
    usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize,
) -> usize;

struct Wrapped {
    name: String,
    address: usize,
}

macro_rules! wrappers {
    ($($high:literal)*) => { [$([wrapper::<$high, 0>, wrapper::<$high, 1>, wrapper::<$high, 2>, wrapper::<$high, 3>]),*] };
}

const WRAPPERS: [[AnyFunction; 4]; 16] = wrappers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
static WRAPPED: [[OnceLock<Wrapped>; 4]; 16] = [const { [const { OnceLock::new() }; 4] }; 16];

pub struct Extensions;

impl Check for Extensions {
    fn clGetExtensionFunctionAddress(&self, call: Call<'_, clGetExtensionFunctionAddress>) -> Result<RawHandle> {
        // SAFETY: it is the program's argument.
        let name = unsafe { FromC::from_c(call.name) };
        if name == MARK.to_bytes() {
            return Ok(ptr::dangling_mut());
        }
        call.forward().map(|address| stand_in(call.beneath, name, address))
    }

    fn clGetExtensionFunctionAddressForPlatform(
        &self,
        call: Call<'_, clGetExtensionFunctionAddressForPlatform>,
    ) -> Result<RawHandle> {
        // SAFETY: it is the program's argument.
        call.forward().map(|address| stand_in(call.beneath, unsafe { FromC::from_c(call.name) }, address))
    }
}

fn stand_in(beneath: &Beneath, name: &[u8], address: RawHandle) -> RawHandle {
    let name = String::from_utf8_lossy(name);
    if address.is_null() {
        return address;
    }
    let shell = address_of(&SHELLS, &name).filter(|_| beneath.has(&name));
    shell.or_else(|| wrap(&name, address.expose_provenance())).unwrap_or(address)
}

fn sets_argument(name: &str) -> bool {
    name.starts_with("clSetKernelArg")
}

fn wrap(name: &str, address: usize) -> Option<RawHandle> {
    if !unseen::matters(name) && !sets_argument(name) {
        return None;
    }
    for (slot, &wrapper) in WRAPPED.as_flattened().iter().zip(WRAPPERS.as_flattened()) {
        let wrapped = slot.get_or_init(|| Wrapped { name: name.into(), address });
        if wrapped.address == address && wrapped.name == name {
            return Some(wrapper as RawHandle);
        }
    }
    unseen::expect_from_extension(name);
    None
}

#[rustfmt::skip]
unsafe extern "C" fn wrapper<const HIGH: usize, const LOW: usize>(
    a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize, h: usize,
    i: usize, j: usize, k: usize, l: usize, m: usize, n: usize, o: usize, p: usize,
) -> usize {
    let Wrapped { name, address } = WRAPPED[HIGH][LOW].wait();
    _ = catch_panic(|| note_call(name, a, b));
    // SAFETY: the driver gave this function, and it gets the arguments that the program meant for it.
    unsafe {
        let function: AnyFunction = mem::transmute(ptr::with_exposed_provenance::<c_void>(*address));
        function(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
    }
}

fn note_call(name: &str, first: usize, second: usize) {
    if !sets_argument(name) {
        unseen::expect_from_extension(name);
    } else if let Some(kernel) = objects::find(ptr::with_exposed_provenance_mut(first)) {
        kernel.kernel().inspect(|kernel| kernel.set_unseen(second as cl_uint));
    }
}
