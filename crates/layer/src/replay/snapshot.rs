//! Describes a launch for the replayer, and picks the work-groups and the bytes that fit the budget.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use clarify_api::sys::*;
use clarify_capture::spool::StoreId;
use clarify_capture::{Argument, Bytes, Shape, Snapshot, Store, View};
use clarify_emit::Refusal;
use clarify_front::{Feature, Version};
use clarify_ir::{Param, ParamKind, Space};
use clarify_launch::{self as launch, Range, Window};
use indexmap::IndexMap;
use itertools::Itertools;

use super::stream::MOST_WAITING_BYTES;
use super::unwritten;
use crate::builds::Built;
use crate::calls::clGetKernelSubGroupInfo;
use crate::chain::beneath;
use crate::directions::{self, Basis, Directions, Uses};
use crate::objects::{Kind, Object, Value};
use crate::order::job::span;
use crate::twins::arguments::Given;
use crate::{CallSite, twins};

/// A launch with more work-items or more bytes than these is sampled.
const MOST_ITEMS: u64 = 1 << 22;
const MOST_BYTES: u64 = 64 << 20;
/// A shorter gap between two pieces is read with them.
const LEAST_GAP: u64 = 64 << 10;

/// A launch that can be replayed.
pub struct Subject<'a> {
    kernel: &'a Object,
    queue: &'a Object,
    built: &'a Built,
    given: Given,
    directions: &'a Directions,
}

/// What to read of a launch's memory, and for which work-items.
pub struct Excerpt {
    windows: Vec<Window>,
    /// Each with offsets into that very object.
    pub reads: Vec<(Arc<Object>, Bytes)>,
}

impl Excerpt {
    fn new(windows: Vec<Window>, reads: impl Iterator<Item = (Arc<Object>, Bytes)>) -> Self {
        let sorted = reads.filter(|(_, bytes)| !bytes.is_empty()).sorted_by_key(|(it, bytes)| (it.id, bytes.start));
        let merged = sorted.coalesce(|a, b| match a.0.id == b.0.id && b.1.start <= a.1.end + LEAST_GAP {
            true => Ok((a.0, a.1.start..a.1.end.max(b.1.end))),
            false => Err((a, b)),
        });
        Self { windows, reads: merged.collect() }
    }

    pub fn bytes(&self) -> u64 {
        self.reads.iter().map(|(_, bytes)| bytes.end - bytes.start).sum()
    }
}

impl<'a> Subject<'a> {
    pub fn new(kernel: &'a Object, queue: &'a Object, built: &'a Built, range: Range) -> Result<Self, Refusal> {
        let (directions, given) = (directions::of(kernel, beneath()), Given::to(kernel, range)?);
        let is_shared = |value: &Value| value.object().is_some_and(|object| object.root().0.kind() == Kind::Svm);
        let reaches_svm = given.launch.arguments.len() > given.values.len()
            || given.values.iter().any(is_shared)
            || kernel.kernel().is_some_and(|kernel| kernel.reaches_all_usm.load(Ordering::Relaxed));
        let is_foreign = |(param, value): (&Param, &Value)| match (param.kind, value) {
            (ParamKind::Numbers { .. } | ParamKind::Aggregate { .. }, _) => false,
            (ParamKind::Pointer { .. }, Value::Bytes(bytes)) => bytes.iter().any(|&byte| byte != 0),
            _ => matches!(value, Value::Bytes(_)),
        };
        if let Basis::Qualifiers(why) = &directions.basis {
            Err(why.clone())
        } else if let Some((variable, _)) = directions.variables.first() {
            Err(format!("uses {variable} of its program, which cannot be read from outside"))
        } else if reaches_svm && !directions.indirect.is_empty() {
            Err("may follow pointers that are stored in shared virtual memory".into())
        } else if directions.params.iter().zip(&given.values).any(is_foreign) {
            Err(Given::foreign())
        } else {
            Ok(Self { kernel, queue, built, given, directions })
        }
    }

    /// The memory arguments that the kernel uses.
    fn objects(&self) -> impl Iterator<Item = (&Arc<Object>, Uses)> {
        let uses = (0..).map(|index| self.directions.argument(index));
        let objects = self.given.values.iter().zip(uses).filter_map(|(value, uses)| Some((value.object()?, uses)));
        objects.filter(|(object, uses)| !uses.is_empty() && !span(object).is_empty())
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.objects().filter(|(_, uses)| *uses != Uses::READ).map(|(object, _)| object)
    }

    fn all_bytes(&self) -> impl Iterator<Item = (Arc<Object>, Bytes)> {
        self.objects().map(|(object, _)| (Arc::clone(object), 0..span(object).len() as u64))
    }

    pub fn whole(&self) -> Excerpt {
        Excerpt::new(Vec::new(), self.all_bytes())
    }

    /// With only the bytes that these work-items can reach, as far as the source tells.
    fn reached_by(&self, windows: &[Window]) -> Excerpt {
        let range = self.given.launch.range;
        let touched = |&window: &Window| twins::touched(self.kernel, self.queue, range, window);
        let sample = if windows == [range.whole()] { Vec::new() } else { windows.to_vec() };
        let Some(touched) = windows.iter().map(touched).collect::<Option<Vec<_>>>() else {
            return Excerpt::new(sample, self.all_bytes());
        };
        let images = self.all_bytes().filter(|(object, _)| object.memory().is_some_and(|it| it.image.is_some()));
        Excerpt::new(sample, touched.into_iter().flatten().map(|(object, it)| (object, it.bytes)).chain(images))
    }

    pub fn within_budget(&self, prefers_whole: bool, seed: u64) -> Result<Excerpt, Refusal> {
        let range = self.given.launch.range;
        let (most_items, most_bytes) =
            if prefers_whole { (u64::MAX, MOST_WAITING_BYTES) } else { (MOST_ITEMS, MOST_BYTES) };
        let fits = |excerpt: &Excerpt| excerpt.bytes() <= most_bytes;
        let whole = (range.work_items() <= most_items)
            .then(|| Some(self.whole()).filter(fits).unwrap_or_else(|| self.reached_by(&[range.whole()])));
        let excerpt = match whole {
            Some(whole) if fits(&whole) => whole,
            _ => self.reached_by(&range.sample(seed).into_iter().dedup().collect_vec()),
        };
        if excerpt.bytes() > MOST_WAITING_BYTES {
            let [needed, most] = [excerpt.bytes(), MOST_WAITING_BYTES].map(|bytes| bytes.div_ceil(1 << 20));
            return Err(format!("may reach {needed} MiB, and the budget is {most}; `--replay-all` has none"));
        }
        Ok(excerpt)
    }

    /// Puts the reads in the order of the snapshot's data. Also gives the id of each store.
    pub fn describe(&self, excerpt: &mut Excerpt, site: CallSite) -> (Snapshot, Vec<StoreId>) {
        let mut stores = IndexMap::<StoreId, Store>::new();
        let mut view = |index: usize, object: &Arc<Object>| {
            let (root, bytes) = (object.root().0, span(object));
            let entry = stores.entry(unwritten::id_of(root));
            let (number, store) = (entry.index(), entry.or_insert_with(|| store_of(root)));
            store.size = store.size.max(bytes.end as u64);
            let flags = object.memory().map(|it| it.flags).or(object.svm().map(|it| it.flags)).unwrap_or(0);
            View {
                store: number,
                bytes: bytes.start as u64..bytes.end as u64,
                readable: flags & CL_MEM_WRITE_ONLY == 0,
                writable: flags & CL_MEM_READ_ONLY == 0,
                is_output: !(self.directions.argument(index) - Uses::READ).is_empty(),
            }
        };
        let given = self.given.values.iter().zip(&*self.given.launch.arguments).zip(&self.directions.params);
        let argument = |(index, ((value, described), param)): (usize, ((&Value, _), &Param))| {
            let image = value.object().and_then(|object| object.memory()?.image.as_ref());
            match (param.kind, described, value.object().zip(image), value.object()) {
                (ParamKind::Numbers { .. } | ParamKind::Aggregate { .. }, _, _, Some(object)) => {
                    Argument::Bytes(object.handle().addr().to_ne_bytes().into())
                }
                (_, _, Some((object, shape)), _) => Argument::Image(view(index, object), Shape::new(shape)),
                (_, &launch::Argument::Buffer(it), _, Some(object)) => Argument::Buffer(view(index, object), it.offset),
                (_, &launch::Argument::Sampler(flags), ..) => Argument::Sampler(flags),
                (ParamKind::Pointer { space: Space::Local, .. }, &launch::Argument::Local(size), ..) => {
                    Argument::Local(size)
                }
                (ParamKind::Pointer { .. }, ..) => Argument::Null,
                (_, launch::Argument::Bytes(bytes), ..) => Argument::Bytes(bytes.clone()),
                _ => Argument::Null,
            }
        };
        let arguments = given.enumerate().map(argument).collect();
        excerpt.reads.retain(|(object, _)| stores.contains_key(&unwritten::id_of(object.root().0)));
        excerpt.reads.sort_by_key(|(object, _)| stores.get_index_of(&unwritten::id_of(object.root().0)));
        for (object, bytes) in &excerpt.reads {
            let (root, start) = object.root();
            stores[&unwritten::id_of(root)].pieces.push(start as u64 + bytes.start..start as u64 + bytes.end);
        }
        let (ids, stores) = stores.into_iter().unzip();
        let snapshot = Snapshot {
            kernel: self.kernel.kernel().map(|kernel| kernel.name.clone()).unwrap_or_default(),
            range: self.given.launch.range,
            windows: excerpt.windows.clone(),
            sub_group_size: self.sub_group_size(),
            knows_sub_group_size: false,
            knows_local_size: false,
            arguments,
            stores,
            launched: site.known_location(),
            program_created: None,
        };
        (snapshot, ids)
    }

    /// Some drivers choose one for each kernel.
    fn sub_group_size(&self) -> u32 {
        let (profile, range) = (&self.built.recipe.0[0].1, self.given.launch.range);
        let can_tell = profile.version > Version::V2_0 && profile.features.contains(&Feature::Subgroups);
        let told = range.local.zip(self.queue.queue()).filter(|_| can_tell).and_then(|(local, queue)| {
            let (kernel, device, name) =
                (self.kernel.handle(), queue.device(), CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
            let (input_size, input) = (range.dimensions as usize * size_of::<usize>(), local.as_ptr().cast());
            let mut size = 0usize;
            let (room, answer) = (size_of::<usize>(), (&raw mut size).cast());
            let question = clGetKernelSubGroupInfo {
                kernel,
                device,
                name,
                input_size,
                input,
                room,
                answer,
                size: std::ptr::null_mut(),
            };
            // SAFETY: the input and the answer have the sizes that are given.
            unsafe { beneath().call(question) }.ok().map(|()| size as u32)
        });
        told.filter(|size| size.is_power_of_two()).unwrap_or(profile.limits.sub_group_size)
    }
}

fn store_of(root: &Arc<Object>) -> Store {
    Store {
        size: span(root).end as u64,
        is_tracked: unwritten::is_tracked(root),
        is_fine_grained: root.svm().is_some_and(|svm| svm.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0),
        created: root.created.known_location(),
        ..Store::default()
    }
}
