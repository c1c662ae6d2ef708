//! The calls that the layer makes for itself. They go straight to the table beneath it, so no check sees them.
#![allow(unsafe_code)]

use std::ptr;

use clarify_api::sys::*;
use clarify_api::{Dispatch, Result};

use crate::calls::{clGetDeviceInfo, clGetProgramInfo};
use crate::{Arguments, Reply};

/// The driver, or the next layer.
pub struct Beneath(Dispatch);

impl Beneath {
    /// # Safety
    /// Each entry is absent or behaves as the specification says, for the rest of the process.
    pub unsafe fn new(table: Dispatch) -> Self {
        Self(table)
    }

    /// # Safety
    /// The arguments keep the specification's promises about pointers.
    pub unsafe fn call<A: Arguments>(&self, arguments: A) -> Reply<A> {
        // SAFETY: as the caller promises.
        unsafe { arguments.call_through(&self.0) }
    }

    pub fn device_info(&self, device: cl_device_id, name: cl_device_info) -> Result<Info> {
        self.query(|room, answer, size| clGetDeviceInfo { device, name, room, answer, size })
    }

    pub fn program_info(&self, program: cl_program, name: cl_program_info) -> Result<Info> {
        self.query(|room, answer, size| clGetProgramInfo { program, name, room, answer, size })
    }

    /// Asks for the size of an answer, and then for the answer.
    fn query<A: Arguments>(&self, question: impl Fn(usize, *mut c_void, *mut usize) -> A) -> Result<Info> {
        let mut size = 0;
        // SAFETY: there is a place for the size, and none for the answer.
        unsafe { self.call(question(0, ptr::null_mut(), &raw mut size)) }?;
        let mut words = vec![0u64; size.div_ceil(size_of::<u64>())];
        if size > 0 {
            // SAFETY: there is room for `size` bytes, aligned for any answer.
            unsafe { self.call(question(size, words.as_mut_ptr().cast(), ptr::null_mut())) }?;
        }
        Ok(Info { words, size })
    }
}

/// The answer to a query.
pub struct Info {
    words: Vec<u64>,
    size: usize,
}

impl Info {
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.size]
    }

    /// A string, without the null byte that ends it.
    pub fn text(&self) -> &[u8] {
        self.bytes().split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn handles(&self) -> Vec<*mut c_void> {
        let addresses = self.bytes().as_chunks().0.iter().copied().map(usize::from_ne_bytes);
        addresses.map(ptr::with_exposed_provenance_mut).collect()
    }
}
