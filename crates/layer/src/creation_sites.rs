//! Tells the built-in device where each buffer was created, so that it can say so when a kernel finds one unwritten.
#![allow(unsafe_code)]

use std::io::Write;
use std::sync::OnceLock;

use clarify_api::creation_site::CreationSite;
use clarify_api::creation_site::{self, Name, SetCreationSite};
use clarify_api::{RawHandle, catch_panic};

use crate::calls::*;
use crate::{Call, CallSite, Check, Reply};

#[derive(Default)]
pub struct CreationSites(OnceLock<Option<SetCreationSite>>);

impl CreationSites {
    fn tell<A>(&self, call: &Call<'_, A>, memory: RawHandle) {
        // SAFETY: the name is a string, and the driver answers as the specification says.
        let find = || unsafe {
            creation_site::find(|name| {
                call.beneath.call(clGetExtensionFunctionAddress { name: name.as_ptr() }).unwrap_or_default()
            })
        };
        if let Some(set) = self.0.get_or_init(find).filter(|_| call.site != CallSite::UNKNOWN) {
            set(memory, CreationSite { place: call.site.0, describe });
        }
    }
}

extern "C" fn describe(place: u32, name: &mut Name) -> usize {
    let text = catch_panic(|| CallSite(place).to_string()).unwrap_or_default();
    name.as_mut_slice().write(text.as_bytes()).unwrap_or(0)
}

impl Check for CreationSites {
    fn clCreateBuffer(&self, call: Call<'_, clCreateBuffer>) -> Reply<clCreateBuffer> {
        call.forward().inspect(|&buffer| self.tell(&call, buffer))
    }

    fn clCreateBufferWithProperties(
        &self,
        call: Call<'_, clCreateBufferWithProperties>,
    ) -> Reply<clCreateBufferWithProperties> {
        call.forward().inspect(|&buffer| self.tell(&call, buffer))
    }

    fn clDeviceMemAllocINTEL(&self, call: Call<'_, clDeviceMemAllocINTEL>) -> Reply<clDeviceMemAllocINTEL> {
        call.forward().inspect(|&allocation| self.tell(&call, allocation))
    }

    fn clSVMAlloc(&self, call: Call<'_, clSVMAlloc>) -> Reply<clSVMAlloc> {
        call.forward().inspect(|&allocation| self.tell(&call, allocation))
    }
}
