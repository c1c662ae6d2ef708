//! A private extension: a layer tells the built-in device where the program made its calls, for its findings.
#![allow(unsafe_code)]

use std::ffi::CStr;

use crate::sys::*;

pub const FUNCTION_NAME: &CStr = c"clSetCallSiteCLARIFY";

/// Says where a program, a memory object or the SVM at an address was created, or where a kernel is about to be launched.
pub type SetCallSite = extern "C" fn(object: *mut c_void, site: CallSite);

const LONGEST_DESCRIPTION: usize = 16 << 10;
pub type Description = [u8; LONGEST_DESCRIPTION];

/// A place in the program. Describing it is slow, so that waits until a report needs it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CallSite {
    pub place: u32,
    /// Writes a place as a finding's JSON has it, and gives its length.
    pub describe: extern "C" fn(place: u32, room: &mut Description) -> usize,
}

impl CallSite {
    pub fn description(self) -> Vec<u8> {
        let mut room: Box<Description> = vec![0; LONGEST_DESCRIPTION].try_into().expect("the lengths agree");
        let length = (self.describe)(self.place, &mut room);
        room[..length].to_vec()
    }
}

/// # Safety
/// `address_of` answers as `clGetExtensionFunctionAddress` does.
pub unsafe fn find(address_of: impl FnOnce(&CStr) -> *mut c_void) -> Option<SetCallSite> {
    // SAFETY: the answer is null, or the function of that name.
    unsafe { std::mem::transmute::<*mut c_void, Option<SetCallSite>>(address_of(FUNCTION_NAME)) }
}
