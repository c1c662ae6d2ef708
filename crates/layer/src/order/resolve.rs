//! From the places that a call names to the bytes of data stores.

use std::sync::Arc;

use clarify_api::conditions::Rect;
use clarify_api::footprint::Usage;
use clarify_api::sys::*;

use super::history::History;
use super::job::{Access, Accesses, Effect, span};
use crate::command::{Endpoint, Work};
use crate::objects::{self, Object};

/// What a command other than a launch does. Arguments that the driver will refuse do nothing.
pub fn effect(work: Work<'_>) -> Option<Effect> {
    let migration = |discards| if discards { Usage::Written } else { Usage::Read };
    let wholes = |handles: &[cl_mem], usage, exact| {
        Effect::Use(handles.iter().filter_map(|&handle| whole(objects::find(handle)?, usage, exact)).collect())
    };
    Some(match work {
        Work::Transfer { from, to } => {
            Effect::Use(Accesses::from([access(from, to, Usage::Read)?, access(to, from, Usage::Written)?]))
        }
        Work::Fill(place) => Effect::Use(access(place, place, Usage::Written).into_iter().collect()),
        Work::Native(handles) => wholes(handles, Usage::Written, false),
        Work::Acquire(handles) | Work::Release(handles) => wholes(handles, Usage::Written, true),
        Work::Migrate { objects, discards } => wholes(objects, migration(discards), true),
        Work::MigrateSvm { pointers, sizes, discards } => {
            let part = |(index, &address)| match sizes.get(index) {
                None | Some(0) => whole(objects::svm_at(address)?, migration(discards), true),
                Some(&size) => Some(by_address(Rect::linear(address, size).ok()?, migration(discards))),
            };
            Effect::Use(pointers.iter().enumerate().filter_map(part).collect())
        }
        Work::Map(place, flags) => {
            let access = access(place, place, if flags & !CL_MAP_READ == 0 { Usage::Read } else { Usage::Written })?;
            let is_coarse =
                access.object.as_ref()?.svm().is_none_or(|svm| svm.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0);
            let address = if let Endpoint::Pointer(rect) = place { rect.span().start } else { 0 };
            is_coarse.then_some(Effect::Map(access, address))?
        }
        Work::Unmap { memory, pointer } if memory.is_null() => Effect::Unmap(objects::svm_at(pointer)?, pointer),
        Work::Unmap { memory, pointer } => Effect::Unmap(objects::find(memory)?, pointer),
        Work::FreeSvm(pointers) => {
            let users = |allocation: Arc<Object>| {
                let users = std::mem::take(&mut History::of(&allocation).users);
                (allocation, users)
            };
            Effect::Free(pointers.iter().copied().filter_map(objects::svm_at).map(users).collect())
        }
        Work::Marker | Work::Barrier | Work::Launch(..) | Work::Other => None?,
    })
}

/// Pipes are made to be shared, and have no bytes to speak of.
pub fn whole(object: Arc<Object>, usage: Usage, exact: bool) -> Option<Access> {
    let span = span(&object);
    let is_pipe = object.memory().is_some_and(|memory| memory.kind == CL_MEM_OBJECT_PIPE);
    let bytes = Rect::linear(span.start, span.len()).ok().filter(|_| !is_pipe && !span.is_empty())?;
    Some(Access { object: Some(object), bytes, usage, exact })
}

/// SVM goes by offsets into its allocation, and all other memory by its addresses.
fn by_address(rect: Rect, usage: Usage) -> Access {
    let object = objects::svm_at(rect.span().start);
    let base = object.as_ref().map_or(0, |allocation| allocation.handle().addr());
    Access { object, bytes: rect.counted_from(base), usage, exact: true }
}

/// `other` is the other side of the transfer.
fn access(place: Endpoint, other: Endpoint, usage: Usage) -> Option<Access> {
    let rect = match place {
        Endpoint::Pixels { start, pitches, .. } => {
            Rect::new([0; 3], rect_of(other)?.extent(), pitches).ok()?.shifted(start).ok()?
        }
        _ => rect_of(place)?,
    };
    let Some(handle) = place.object() else { return Some(by_address(rect, usage)) };
    let object = objects::find(handle)?;
    let bytes = rect.shifted(object.root().1).ok()?;
    Some(Access { object: Some(object), bytes, usage, exact: true })
}

fn rect_of(place: Endpoint) -> Option<Rect> {
    match place {
        Endpoint::Buffer(_, rect) | Endpoint::Pointer(rect) => Some(rect),
        Endpoint::Image(image, region) => objects::find(image)?.memory()?.image?.rect(region).ok(),
        Endpoint::Pixels { .. } => None,
    }
}
