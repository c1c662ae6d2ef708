//! The `bounds` checks over a vendor's driver.
//!
//! The program's own programs and kernels stay as they are, and answer every query. A launch whose accesses are all
//! proved right runs its own kernel. Any other goes to a private twin, whose log is read once the host has waited.
#![allow(unsafe_code)]

pub(crate) mod arguments;
mod kernel;
mod logs;
mod program;

use std::sync::Arc;

use clarify_api::Result;
use clarify_api::sys::*;
use clarify_emit::{Refusal, Touched};
use clarify_launch::{Range, Window};
use clarify_report::journal;

use crate::calls::*;
use crate::command::{Command, Enqueued};
use crate::decoder::{TASK, range_of};
use crate::objects::{self, Object};
use crate::{Arguments, Call, Check, Onward, Reply};
use arguments::ForeignExecInfo;

pub struct Twins;

impl Check for Twins {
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

    fn settle(&self) {
        logs::read_finished();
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
    // SAFETY: the twin takes the same range.
    let enqueue = |twin: cl_kernel| unsafe { call.forward_for_event(|place| with(twin, place)) };
    match program::kernel(&kernel, &queue)
        .and_then(|checked| checked.launch(&kernel, &queue, (range, call.site), enqueue))
    {
        Ok(true) => Ok(()),
        Ok(false) => call.forward(),
        // If the driver refuses the program's own launch too, there was nothing to check.
        Err(reason) => call.forward().inspect(|()| not_checked(&kernel, &reason)),
    }
}

fn not_checked(kernel: &Object, reason: &Refusal) {
    journal::not_checked(format!("bounds: {kernel} ran untouched, since it {reason}"));
}

/// Whether the kernel's bounds are checked here.
pub fn guard(kernel: &Object, queue: &Object) -> bool {
    program::kernel(kernel, queue).is_ok()
}

/// The bytes of its buffers and SVM that some work-items of a launch can reach, if that can be told from its source.
pub fn touched(kernel: &Object, queue: &Object, range: Range, window: Window) -> Option<Vec<(Arc<Object>, Touched)>> {
    let (checked, given) = (program::kernel(kernel, queue).ok()?, arguments::Given::to(kernel, range).ok()?);
    let touched = checked.touched(&given, window)?.into_iter();
    touched.map(|touched| Some((Arc::clone(given.values[touched.argument].object()?), touched))).collect()
}
