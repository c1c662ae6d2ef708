//! Refuses addresses in SVM allocations that the program has freed.
#![allow(unsafe_code)]

use clarify_api::sys::*;
use clarify_api::{Error, FromC, List, RawHandle, Result};

use super::handles::after_release;
use crate::calls::*;
use crate::objects::{self, Kind, Released, Standing, unseen};
use crate::{Arguments, Call, Check, Reply};

pub struct FreedSvm;

/// Each row gives the fields that hold an address, and what judges them.
macro_rules! screen {
    ($($name:ident: $screen:ident($($address:ident),+);)*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            $($screen(&call, call.$address.addr())?;)+
            call.forward()
        }
    )*};
}

impl Check for FreedSvm {
    screen! {
        clSVMFree: screen_svm(pointer);
        clEnqueueSVMMap: screen_svm(pointer);
        clEnqueueSVMUnmap: screen_svm(pointer);
        clEnqueueSVMMemFill: screen_svm(pointer);
        clEnqueueSVMMemcpy: screen_any(source, target);
        clMemFreeINTEL: screen_svm(pointer);
        clMemBlockingFreeINTEL: screen_svm(pointer);
        clEnqueueMemcpyINTEL: screen_any(source, target);
        clEnqueueMemFillINTEL: screen_any(pointer);
        clEnqueueMemsetINTEL: screen_any(pointer);
        clEnqueueReadBuffer: screen_any(host);
        clEnqueueWriteBuffer: screen_any(host);
        clEnqueueReadBufferRect: screen_any(host);
        clEnqueueWriteBufferRect: screen_any(host);
        clEnqueueReadImage: screen_any(host);
        clEnqueueWriteImage: screen_any(host);
        clCreateBuffer: screen_any(host);
        clCreateBufferWithProperties: screen_any(host);
        clCreateImage: screen_any(host);
        clCreateImageWithProperties: screen_any(host);
    }

    fn clSVMAlloc(&self, call: Call<'_, clSVMAlloc>) -> Reply<clSVMAlloc> {
        let (context, name) = (call.context, CL_CONTEXT_DEVICES);
        let devices = call.beneath.query(|room, answer, size| clGetContextInfo { context, name, room, answer, size });
        let shares_all_memory = |device| {
            let abilities = call.beneath.device_info(device, CL_DEVICE_SVM_CAPABILITIES).and_then(|info| info.value());
            abilities.is_ok_and(|abilities: cl_ulong| abilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0)
        };
        if devices.is_ok_and(|devices| devices.handles().into_iter().any(shares_all_memory)) {
            unseen::expect_made(Kind::Svm);
        }
        call.forward()
    }

    fn clEnqueueSVMFree(&self, call: Call<'_, clEnqueueSVMFree>) -> Reply<clEnqueueSVMFree> {
        // The program's own function may take any pointer.
        if call.free.is_none() {
            // SAFETY: they are the program's arguments.
            screen_all(&call, unsafe { List::from_c((call.count, call.pointers)) })?;
        }
        call.forward()
    }

    fn clEnqueueSVMMigrateMem(&self, call: Call<'_, clEnqueueSVMMigrateMem>) -> Reply<clEnqueueSVMMigrateMem> {
        // SAFETY: they are the program's arguments.
        screen_all(&call, unsafe { List::new(call.count as usize, call.pointers.cast()) })?;
        call.forward()
    }

    fn clSetKernelExecInfo(&self, call: Call<'_, clSetKernelExecInfo>) -> Reply<clSetKernelExecInfo> {
        if call.name == CL_KERNEL_EXEC_INFO_SVM_PTRS {
            // SAFETY: under this name the value is a list of pointers.
            screen_all(&call, unsafe { List::new(call.size / size_of::<RawHandle>(), call.value.cast()) })?;
        }
        call.forward()
    }
}

fn screen_all<A: Arguments>(call: &Call<'_, A>, pointers: List<'_, RawHandle>) -> Result<()> {
    pointers.items.unwrap_or_default().iter().try_for_each(|pointer| screen_svm(call, pointer.addr()))
}

/// For an address that must be in SVM.
pub(super) fn screen_svm<A: Arguments>(call: &Call<'_, A>, address: usize) -> Result<()> {
    match objects::freed_svm_at(address) {
        // Memory from an extension, or on some devices from `malloc`, can stand in for SVM and may have that address now.
        Some(freed) if unseen::may_have_made(Kind::Svm, &Standing::Released(freed)) => screen_any(call, address),
        freed => refuse(call, freed),
    }
}

/// For an address that may be in any memory of the host.
fn screen_any<A: Arguments>(call: &Call<'_, A>, address: usize) -> Result<()> {
    refuse(call, objects::quarantined_svm_at(address))
}

fn refuse<A: Arguments>(call: &Call<'_, A>, freed: Option<Released>) -> Result<()> {
    let Some(freed) = freed else { return Ok(()) };
    let message = format!("{} is given an address in {freed}, which the program has freed", A::NAME);
    let report = after_release(&message, call.site, freed);
    if A::NAME.contains("Free") { report.help("free each allocation only once") } else { report }.send();
    Err(Error::new(CL_INVALID_VALUE, message))
}
