//! The `bounds` checks over a vendor's driver.
//!
//! The program's own programs and kernels stay as they are, and answer every query. A launch whose accesses are all
//! proved right runs its own kernel. Any other goes to a private twin, whose log is read once the host has waited.
#![allow(unsafe_code)]

mod arguments;
mod kernel;
mod logs;
pub(crate) mod owned;
mod program;

use std::ptr;
use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{FromC, List, Result};
use clarify_emit::{Refusal, Touched};
use clarify_launch::Range;
use clarify_report::journal;

use crate::calls::*;
use crate::command::{Command, Enqueued};
use crate::decoder::{TASK, range_of};
use crate::objects::{self, Object};
use crate::source::Build;
use crate::{Arguments, Call, Check, Onward, Reply, event_place};
use arguments::ForeignExecInfo;
use owned::Owned;

pub struct Twins;

impl Check for Twins {
    fn clBuildProgram(&self, call: Call<'_, clBuildProgram>) -> Reply<clBuildProgram> {
        call.forward().inspect(|()| program::note_build(call.program, Build::of_build(&call).read(call.beneath)))
    }

    fn clCompileProgram(&self, call: Call<'_, clCompileProgram>) -> Reply<clCompileProgram> {
        call.forward().inspect(|()| program::note_build(call.program, Build::of_compile(&call).read(call.beneath)))
    }

    fn clLinkProgram(&self, call: Call<'_, clLinkProgram>) -> Reply<clLinkProgram> {
        // SAFETY: they are the program's arguments.
        let (inputs, options): (List<'_, cl_program>, &[u8]) =
            unsafe { (List::from_c((call.input_count, call.inputs)), FromC::from_c(call.options)) };
        call.forward().inspect(|&linked| program::note_link(linked, inputs.items.unwrap_or_default(), options))
    }

    fn clSetKernelExecInfo(&self, call: Call<'_, clSetKernelExecInfo>) -> Reply<clSetKernelExecInfo> {
        call.forward()?;
        if ![CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM].contains(&call.name) {
            objects::find(call.kernel).inspect(|kernel| ForeignExecInfo::note(kernel));
        }
        Ok(())
    }

    fn clCloneKernel(&self, call: Call<'_, clCloneKernel>) -> Reply<clCloneKernel> {
        let clone = call.forward()?;
        if objects::find(call.kernel).is_some_and(|kernel| ForeignExecInfo::is_on(&kernel)) {
            objects::find(clone).inspect(|clone| ForeignExecInfo::note(clone));
        }
        Ok(clone)
    }

    fn clEnqueueNDRangeKernel(&self, call: Call<'_, clEnqueueNDRangeKernel>) -> Reply<clEnqueueNDRangeKernel> {
        let Some(range) = range_of(&call) else { return call.forward() };
        launch(call, call.queue, call.kernel, range, |kernel, event| clEnqueueNDRangeKernel { kernel, event, ..*call })
    }

    fn clEnqueueTask(&self, call: Call<'_, clEnqueueTask>) -> Reply<clEnqueueTask> {
        launch(call, call.queue, call.kernel, TASK, |kernel, event| clEnqueueTask { kernel, event, ..*call })
    }

    fn enqueue(&self, command: &Command<'_>, onward: Onward<'_>) -> Result<Enqueued> {
        onward.forward(command).inspect(|_| _ = command.blocking.then(logs::read_finished))
    }

    fn clFinish(&self, call: Call<'_, clFinish>) -> Reply<clFinish> {
        call.forward().inspect(|()| logs::read_finished())
    }

    fn clWaitForEvents(&self, call: Call<'_, clWaitForEvents>) -> Reply<clWaitForEvents> {
        call.forward().inspect(|()| logs::read_finished())
    }

    fn clReleaseContext(&self, call: Call<'_, clReleaseContext>) -> Reply<clReleaseContext> {
        objects::find(call.context).filter(|context| context.references() == 1).inspect(|context| logs::close(context));
        call.forward()
    }
}

/// `with` gives the call's arguments with another kernel and place for the event.
fn launch<A: Arguments<Value = ()>>(
    call: Call<'_, A>,
    queue: cl_command_queue,
    kernel: cl_kernel,
    range: Range,
    with: impl Fn(cl_kernel, *mut cl_event) -> A,
) -> Result<()> {
    let Some((kernel, queue)) = objects::find(kernel).zip(objects::find(queue)) else { return call.forward() };
    let enqueue = |twin: cl_kernel| {
        let mut own = ptr::null_mut();
        let given = event_place(&*call);
        // SAFETY: the twin takes the same range, and there is a place for the event, which a success fills.
        unsafe {
            let place = given.unwrap_or(&raw mut own);
            call.forward_with(with(twin, place))?;
            Ok(if given.is_some() { Owned::retained_event(place.read_unaligned()) } else { Owned::event(own) })
        }
    };
    match program::kernel(&kernel, &queue).and_then(|checked| checked.launch(&kernel, &queue, range, enqueue)) {
        Ok(true) => Ok(()),
        Ok(false) => call.forward(),
        // If the driver refuses the program's own launch too, there was nothing to check.
        Err(reason) => call.forward().inspect(|()| not_checked(&kernel, &reason)),
    }
}

fn not_checked(kernel: &Object, reason: &Refusal) {
    journal::not_checked(format!("bounds: {kernel} ran untouched, since it {reason}"));
}

/// The bytes of its buffers and SVM that a launch can reach, if that can be told from its source.
pub fn touched(kernel: cl_kernel, queue: &Object, range: Range) -> Option<Vec<(Arc<Object>, Touched)>> {
    let kernel = objects::find(kernel)?;
    let (checked, given) = (program::kernel(&kernel, queue).ok()?, arguments::Given::to(&kernel, range).ok()?);
    let touched = checked.touched(&given)?.into_iter();
    touched.map(|touched| Some((Arc::clone(given.values[touched.argument].object()?), touched))).collect()
}
