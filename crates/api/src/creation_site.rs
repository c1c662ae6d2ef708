//! A private extension: a layer tells the built-in device where the program created some memory, for its findings.
#![allow(unsafe_code)]

use std::ffi::CStr;

use crate::sys::*;

pub const FUNCTION_NAME: &CStr = c"clSetCreationSiteCLARIFY";

/// Takes a memory object or the address of an SVM allocation, and ignores anything else.
pub type SetCreationSite = extern "C" fn(memory: *mut c_void, site: CreationSite);

const LONGEST_NAME: usize = 4096;
pub type Name = [u8; LONGEST_NAME];

/// A place in the program. Finding its name is slow, so that waits until a report needs it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CreationSite {
    pub place: u32,
    /// Writes the name of a place, and gives its length.
    pub describe: extern "C" fn(place: u32, name: &mut Name) -> usize,
}

impl CreationSite {
    pub fn name(self) -> String {
        let mut name = [0; LONGEST_NAME];
        let length = (self.describe)(self.place, &mut name);
        String::from_utf8_lossy(&name[..length]).into_owned()
    }
}

/// # Safety
/// `address_of` answers as `clGetExtensionFunctionAddress` does.
pub unsafe fn find(address_of: impl FnOnce(&CStr) -> *mut c_void) -> Option<SetCreationSite> {
    // SAFETY: the answer is null, or the function of that name.
    unsafe { std::mem::transmute::<*mut c_void, Option<SetCreationSite>>(address_of(FUNCTION_NAME)) }
}
