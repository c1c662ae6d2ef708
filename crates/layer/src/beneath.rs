//! The calls that the layer makes for itself. They go straight to the table beneath it, so no check sees them.
#![allow(unsafe_code)]

use std::ptr;

use bytemuck::Pod;
use clarify_api::sys::*;
use clarify_api::{Dispatch, Result, address_of, error};

use crate::calls::{clGetDeviceInfo, clGetProgramBuildInfo, clGetProgramInfo};
use crate::{EntryPoint, Reply};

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
    pub unsafe fn call<A: EntryPoint>(&self, arguments: A) -> Reply<A> {
        // SAFETY: as the caller promises.
        unsafe { arguments.call_through(&self.0) }
    }

    pub(crate) fn has(&self, entry_point: &str) -> bool {
        address_of(&self.0, entry_point).is_some()
    }

    pub fn device_info(&self, device: cl_device_id, name: cl_device_info) -> Result<Info> {
        self.query(|room, answer, size| clGetDeviceInfo { device, name, room, answer, size })
    }

    pub fn program_info(&self, program: cl_program, name: cl_program_info) -> Result<Info> {
        self.query(|room, answer, size| clGetProgramInfo { program, name, room, answer, size })
    }

    pub fn build_log(&self, program: cl_program, device: cl_device_id) -> String {
        let name = CL_PROGRAM_BUILD_LOG;
        let log = self.query(|room, answer, size| clGetProgramBuildInfo { program, device, name, room, answer, size });
        log.map(|log| log.string()).unwrap_or_default()
    }

    /// Asks for the size of an answer, and then for the answer.
    pub(crate) fn query<A: EntryPoint>(&self, question: impl Fn(usize, *mut c_void, *mut usize) -> A) -> Result<Info> {
        let mut size = 0;
        // SAFETY: there is a place for the size, and none for the answer.
        unsafe { self.call(question(0, ptr::null_mut(), &raw mut size)) }?;
        let mut bytes = vec![0u8; size];
        if size > 0 {
            // SAFETY: there is room for `size` bytes, which the allocator aligns for any answer.
            unsafe { self.call(question(size, bytes.as_mut_ptr().cast(), ptr::null_mut())) }?;
        }
        Ok(Info(bytes))
    }
}

/// The answer to a query.
pub struct Info(Vec<u8>);

impl Info {
    pub fn value<T: Pod>(&self) -> Result<T> {
        let wrong_size = |_| error!(CL_INVALID_VALUE, "an answer has {} bytes, not {}", self.0.len(), size_of::<T>());
        bytemuck::try_pod_read_unaligned(&self.0).map_err(wrong_size)
    }

    pub fn text(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn string(&self) -> String {
        String::from_utf8_lossy(self.text()).into_owned()
    }

    pub fn handles(&self) -> Vec<*mut c_void> {
        let addresses = self.0.as_chunks().0.iter().copied().map(usize::from_ne_bytes);
        addresses.map(ptr::with_exposed_provenance_mut).collect()
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}
