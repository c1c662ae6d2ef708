//! What the program still holds at its end, and SVM that it uses after letting go.
#![allow(unsafe_code)]

use std::collections::BTreeMap;

use clarify_api::sys::*;
use clarify_api::{FromC, List, RawHandle};
use clarify_report::Rule;
use itertools::Itertools;
use parking_lot::Mutex;

use super::handles::screen_svm;
use crate::calls::*;
use crate::objects::{self, Kind, Object, ObjectId, unseen};
use crate::{Call, CallSite, Check, Reply, Report};

#[derive(Default)]
pub struct Leaks {
    /// By object and address.
    mappings: Mutex<BTreeMap<(ObjectId, usize), Maps>>,
}

/// What an object is called, and each map that no unmap has matched.
type Maps = (&'static str, Vec<CallSite>);

impl Leaks {
    fn map(&self, object: Option<&Object>, pointer: RawHandle, site: CallSite) {
        if let Some(object) = object {
            self.mappings.lock().entry((object.id, pointer.addr())).or_insert((object.noun(), Vec::new())).1.push(site);
        }
    }

    fn unmap(&self, object: Option<&Object>, pointer: RawHandle) {
        let Some(key) = object.map(|object| (object.id, pointer.addr())) else { return };
        let mut mappings = self.mappings.lock();
        if mappings.get_mut(&key).is_some_and(|(_, sites)| sites.pop().is_none() || sites.is_empty()) {
            mappings.remove(&key);
        }
    }
}

impl Check for Leaks {
    fn clEnqueueMapBuffer(&self, call: Call<'_, clEnqueueMapBuffer>) -> Reply<clEnqueueMapBuffer> {
        call.forward().inspect(|&pointer| self.map(objects::find(call.buffer).as_deref(), pointer, call.site))
    }

    fn clEnqueueMapImage(&self, call: Call<'_, clEnqueueMapImage>) -> Reply<clEnqueueMapImage> {
        call.forward().inspect(|&pointer| self.map(objects::find(call.image).as_deref(), pointer, call.site))
    }

    fn clEnqueueUnmapMemObject(&self, call: Call<'_, clEnqueueUnmapMemObject>) -> Reply<clEnqueueUnmapMemObject> {
        call.forward().inspect(|()| self.unmap(objects::find(call.memory).as_deref(), call.pointer))
    }

    fn clSVMAlloc(&self, call: Call<'_, clSVMAlloc>) -> Reply<clSVMAlloc> {
        let name = CL_CONTEXT_DEVICES;
        let devices = call.beneath.query(|room, answer, size| clGetContextInfo {
            context: call.context,
            name,
            room,
            answer,
            size,
        });
        let shares_all_memory = |device| {
            let abilities = call.beneath.device_info(device, CL_DEVICE_SVM_CAPABILITIES).and_then(|info| info.value());
            abilities.is_ok_and(|abilities: cl_ulong| abilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0)
        };
        if devices.is_ok_and(|devices| devices.handles().into_iter().any(shares_all_memory)) {
            unseen::expect_made(Kind::Svm);
        }
        call.forward()
    }

    /// Fine-grained memory needs no unmap.
    fn clEnqueueSVMMap(&self, call: Call<'_, clEnqueueSVMMap>) -> Reply<clEnqueueSVMMap> {
        screen_svm(&call, call.pointer.addr())?;
        let is_coarse =
            |object: &&Object| object.svm().is_some_and(|svm| svm.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0);
        let allocation = objects::svm_at(call.pointer.addr());
        call.forward().inspect(|()| self.map(allocation.as_deref().filter(is_coarse), call.pointer, call.site))
    }

    fn clEnqueueSVMUnmap(&self, call: Call<'_, clEnqueueSVMUnmap>) -> Reply<clEnqueueSVMUnmap> {
        screen_svm(&call, call.pointer.addr())?;
        call.forward().inspect(|()| self.unmap(objects::svm_at(call.pointer.addr()).as_deref(), call.pointer))
    }

    fn clEnqueueSVMMemFill(&self, call: Call<'_, clEnqueueSVMMemFill>) -> Reply<clEnqueueSVMMemFill> {
        screen_svm(&call, call.pointer.addr()).and_then(|()| call.forward())
    }

    fn clSVMFree(&self, call: Call<'_, clSVMFree>) -> Reply<clSVMFree> {
        screen_svm(&call, call.pointer.addr()).and_then(|()| call.forward())
    }

    fn clEnqueueSVMFree(&self, call: Call<'_, clEnqueueSVMFree>) -> Reply<clEnqueueSVMFree> {
        // SAFETY: they are the program's arguments.
        let pointers: List<'_, RawHandle> = unsafe { List::from_c((call.count, call.pointers)) };
        // The program's own function may take any pointer.
        let pointers = pointers.items.filter(|_| call.free.is_none()).unwrap_or_default();
        pointers.iter().try_for_each(|pointer| screen_svm(&call, pointer.addr())).and_then(|()| call.forward())
    }

    fn exiting(&self) {
        let held = objects::held().into_iter().filter(|object| !object.is_adopted());
        let groups = held.into_group_map_by(|object| (object.created, object.kind()));
        for group in groups.values().sorted_by_key(|group| group[0].id) {
            report_object(&group[0]).times(group.len() as u64).send();
        }
        for (&(id, _), (noun, sites)) in self.mappings.lock().iter() {
            for &site in sites {
                let unmap = if id.kind == Kind::Svm { "clEnqueueSVMUnmap" } else { "clEnqueueUnmapMemObject" };
                Report::warning(Rule::Leak, format!("a mapping of {noun} {} is never unmapped", id.number))
                    .at(site, "mapped here")
                    .help(format!("call {unmap} once for each map"))
                    .send();
            }
        }
    }
}

fn report_object(object: &Object) -> Report {
    let release = match object.kind() {
        Kind::Context => "clReleaseContext",
        Kind::Queue => "clReleaseCommandQueue",
        Kind::Memory => "clReleaseMemObject",
        Kind::Svm => "clSVMFree",
        Kind::Sampler => "clReleaseSampler",
        Kind::Program | Kind::Variable => "clReleaseProgram",
        Kind::Kernel => "clReleaseKernel",
        Kind::Event => "clReleaseEvent",
        Kind::SubDevice => "clReleaseDevice",
    };
    let size = object.memory().map(|memory| memory.size).or(object.svm().map(|svm| svm.size));
    let size = size.map(|size| format!(", of {size} bytes,")).unwrap_or_default();
    let report =
        Report::warning(Rule::Leak, format!("{object}{size} is never released")).at(object.created, "created here");
    let report = object.kernel().into_iter().fold(report, |report, kernel| report.kernel(&kernel.name));
    match object.references() {
        1 if object.kind() == Kind::Event => {
            report.help(format!("call {release}, or pass NULL if the event is not needed"))
        }
        1 => report.help(format!("call {release} after its last use")),
        held => report.note(format!("the program holds {held} references")).help(format!("call {release} for each")),
    }
}
