//! Tells the built-in device where the program creates and launches, so that its findings can point there.
#![allow(unsafe_code)]

use std::io::Write;
use std::sync::OnceLock;

use clarify_api::call_site::{self, Description, SetCallSite};
use clarify_api::{RawHandle, catch_panic};

use crate::calls::*;
use crate::{Call, CallSite, Check, Reply};

#[derive(Default)]
pub struct TellingSites(OnceLock<Option<SetCallSite>>);

impl TellingSites {
    fn tell<A>(&self, call: &Call<'_, A>, object: RawHandle) {
        // SAFETY: the name is a string, and the driver answers as the specification says.
        let find = || unsafe {
            call_site::find(|name| {
                call.beneath.call(clGetExtensionFunctionAddress { name: name.as_ptr() }).unwrap_or_default()
            })
        };
        if let Some(set) = self.0.get_or_init(find).filter(|_| call.site != CallSite::UNKNOWN) {
            set(object, call_site::CallSite { place: call.site.0, describe });
        }
    }
}

extern "C" fn describe(place: u32, room: &mut Description) -> usize {
    let json = catch_panic(|| CallSite(place).location("").to_json()).unwrap_or_default();
    room.as_mut_slice().write(&json).unwrap_or(0)
}

macro_rules! told {
    (creations: $($creation:ident)*; launches: $($launch:ident)*) => {
        $(fn $creation(&self, call: Call<'_, $creation>) -> Reply<$creation> {
            call.forward().inspect(|&made| self.tell(&call, made))
        })*
        $(fn $launch(&self, call: Call<'_, $launch>) -> Reply<$launch> {
            self.tell(&call, call.kernel);
            call.forward()
        })*
    };
}

impl Check for TellingSites {
    told! {
        creations: clCreateBuffer clCreateBufferWithProperties clCreateImage clCreateImage2D clCreateImage3D
            clCreateImageWithProperties clSVMAlloc clDeviceMemAllocINTEL clHostMemAllocINTEL clSharedMemAllocINTEL
            clCreateProgramWithSource clCreateProgramWithBinary clCreateProgramWithIL clLinkProgram;
        launches: clEnqueueNDRangeKernel clEnqueueTask
    }
}
