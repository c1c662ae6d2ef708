//! What the program still holds at its end.
//!
//! All that the executable itself made is a leak. A shared library cannot know when it is last needed, and so keeps
//! contexts, programs and pools for the life of the process. What it made is a leak only if it piles up: one call has
//! made the same thing again and again, and the older ones have lain unused since.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use clarify_api::sys::*;
use clarify_api::{FromC, List, RawHandle};
use clarify_report::Rule;
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use crate::calls::*;
use crate::objects::{self, Details, Kind, Object, ObjectId};
use crate::{Call, CallSite, Check, Reply, Report};

/// So many of one thing are more than a library keeps on purpose.
const PILE: usize = 8;

/// A hash of what an object was made from: a program's source and first options, or a context's devices.
#[derive(Default)]
struct Recipe(OnceLock<u64>);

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

    fn clCreateContext(&self, call: Call<'_, clCreateContext>) -> Reply<clCreateContext> {
        let context = call.forward()?;
        // SAFETY: they are the program's arguments.
        let devices: List<'_, cl_device_id> = unsafe { List::from_c((call.count, call.devices)) };
        objects::find(context).inspect(|it| _ = it.state::<Recipe>().0.set(FxBuildHasher.hash_one(devices.items)));
        Ok(context)
    }

    fn clBuildProgram(&self, call: Call<'_, clBuildProgram>) -> Reply<clBuildProgram> {
        let source = call.beneath.program_info(call.program, CL_PROGRAM_SOURCE).ok().filter(|it| !it.text().is_empty());
        if let Some((program, source)) = objects::find(call.program).zip(source) {
            // SAFETY: it is the program's string.
            let options: &[u8] = unsafe { FromC::from_c(call.options) };
            program.state::<Recipe>().0.get_or_init(|| FxBuildHasher.hash_one((source.text(), options)));
        }
        call.forward()
    }

    /// Fine-grained memory needs no unmap.
    fn clEnqueueSVMMap(&self, call: Call<'_, clEnqueueSVMMap>) -> Reply<clEnqueueSVMMap> {
        let is_coarse =
            |object: &&Object| object.svm().is_some_and(|svm| svm.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0);
        let allocation = objects::svm_at(call.pointer.addr());
        call.forward().inspect(|()| self.map(allocation.as_deref().filter(is_coarse), call.pointer, call.site))
    }

    fn clEnqueueSVMUnmap(&self, call: Call<'_, clEnqueueSVMUnmap>) -> Reply<clEnqueueSVMUnmap> {
        call.forward().inspect(|()| self.unmap(objects::svm_at(call.pointer.addr()).as_deref(), call.pointer))
    }

    fn exiting(&self) {
        let held = objects::held().into_iter().filter(|object| !object.is_adopted());
        let groups = held.into_group_map_by(|object| (object.created, object.kind()));
        for group in groups.into_values().sorted_by_key(|group| group[0].id) {
            let leaked = if group[0].created.is_in_library() { piled_up(group) } else { group };
            if let Some(first) = leaked.first() {
                report_object(first).times(leaked.len() as u64).send();
            }
        }
        let mappings = self.mappings.lock();
        let open =
            mappings.iter().flat_map(|(&(id, _), (noun, sites))| sites.iter().map(move |&site| (site, (id, noun))));
        for (site, mapped) in open.into_group_map().into_iter().sorted() {
            if mapped.len() >= PILE || !site.is_in_library() {
                let (id, noun) = mapped[0];
                let unmap = if id.kind == Kind::Svm { "clEnqueueSVMUnmap" } else { "clEnqueueUnmapMemObject" };
                Report::warning(Rule::Leak, format!("a mapping of {noun} {} is never unmapped", id.number))
                    .at(site, "mapped here")
                    .help(format!("call {unmap} once for each map"))
                    .times(mapped.len() as u64)
                    .send();
            }
        }
    }
}

/// Those of one call's objects that are in a pile. They come, and are given, oldest first.
fn piled_up(objects: Vec<Arc<Object>>) -> Vec<Arc<Object>> {
    let is_pile = |alike: &Vec<Arc<Object>>| {
        let [older @ .., newest] = &alike[..] else { return false };
        // An event serves one command, however late it is waited for.
        let is_spent = |object: &&Arc<Object>| object.kind() == Kind::Event || !object.is_used_since(newest);
        older.iter().filter(is_spent).count() + 1 >= PILE
    };
    let groups = objects.into_iter().into_group_map_by(|object| likeness(object));
    groups.into_values().filter(is_pile).flatten().sorted_by_key(|object| object.id).collect()
}

/// What the entries of a cache would differ in.
fn likeness(object: &Object) -> (Option<u64>, u64) {
    let recipe = |object: &Object| object.state::<Recipe>().0.get().copied();
    let text = |program: &Object| recipe(program).unwrap_or(program.id.number);
    let own = match &object.details {
        Details::Memory(memory) => FxBuildHasher.hash_one((memory.size, memory.flags, memory.host, memory.offset)),
        Details::Svm(svm) => svm.size as u64,
        Details::Program => text(object),
        Details::Kernel(kernel) => FxBuildHasher.hash_one((&kernel.name, text(&kernel.program))),
        Details::Queue(queue) => queue.device().addr() as u64,
        _ => 0,
    };
    (recipe(object.context.as_deref().unwrap_or(object)), own)
}

fn report_object(object: &Object) -> Report {
    let release = match object.kind() {
        Kind::Context => "clReleaseContext",
        Kind::Queue => "clReleaseCommandQueue",
        Kind::Memory => "clReleaseMemObject",
        Kind::Svm if object.svm().is_some_and(|svm| svm.is_unified) => "clMemFreeINTEL",
        Kind::Svm => "clSVMFree",
        Kind::Sampler => "clReleaseSampler",
        Kind::Program | Kind::Variable => "clReleaseProgram",
        Kind::Kernel => "clReleaseKernel",
        Kind::Event => "clReleaseEvent",
        Kind::SubDevice => "clReleaseDevice",
    };
    let size = object.memory().map(|memory| memory.size).or(object.svm().map(|svm| svm.size));
    let size = size.map(|size| format!(", of {size} bytes,")).unwrap_or_default();
    let ended = if object.kind() == Kind::Svm { "freed" } else { "released" };
    let report =
        Report::warning(Rule::Leak, format!("{object}{size} is never {ended}")).at(object.created, "created here");
    let report = object.kernel().into_iter().fold(report, |report, kernel| report.kernel(&kernel.name));
    match object.references() {
        1 if object.event().is_some_and(|event| event.is_user) => {
            report.help(format!("call {release} once its status has been set"))
        }
        1 if object.kind() == Kind::Event => {
            report.help(format!("call {release}, or pass NULL if the event is not needed"))
        }
        1 if object.kind() == Kind::Svm => report.help(format!("call {release} once its commands are complete")),
        1 => report.help(format!("call {release} after its last use")),
        held => report.note(format!("the program holds {held} references")).help(format!("call {release} for each")),
    }
}
