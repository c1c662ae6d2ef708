//! The commands that copy a launch's memory to the host, one after another.

use std::ptr;
use std::sync::Arc;

use clarify_api::conditions::ImageShape;
use clarify_api::sys::*;
use clarify_api::{Result, own_reads};
use clarify_capture::Bytes;

use crate::calls::*;
use crate::chain::beneath;
use crate::objects::Object;
use crate::owned::Owned;
use crate::{Arguments, inside_driver};

struct Chain<'a> {
    queue: &'a Object,
    /// For the first.
    waits: &'a [cl_event],
    last: Option<Owned>,
}

/// Gives the event of the last read that the driver took, and whether it took all. They fill `room` in turn.
///
/// # Safety
/// `room` has a byte for each that is read, and stays valid until that event has ended.
pub unsafe fn enqueue(
    queue: &Object,
    waits: &[cl_event],
    reads: &[(Arc<Object>, Bytes)],
    mut room: *mut u8,
) -> (Option<Owned>, Result<()>) {
    let mut chain = Chain { queue, waits, last: None };
    let read = |(object, bytes): &(Arc<Object>, Bytes)| {
        let (offset, size, host) = (bytes.start as usize, (bytes.end - bytes.start) as usize, room.cast());
        room = room.wrapping_add(size);
        chain.read(object, offset, size, host)
    };
    let outcome = own_reads::enqueue(|| reads.iter().try_for_each(read));
    (chain.last, outcome)
}

/// Makes a command of the chain, with its queue, wait list and event.
macro_rules! then {
    ($chain:ident, $name:ident { $($fields:tt)* }) => {
        $chain.then(|queue, waits, wait_list, event| $name { queue, waits, wait_list, event, $($fields)* })
    };
}

impl Chain<'_> {
    fn then<A: Arguments>(
        &mut self,
        command: impl FnOnce(cl_command_queue, cl_uint, *const cl_event, *mut cl_event) -> A,
    ) -> Result<()> {
        let (last, mut event) = (self.last.as_ref().map(Owned::handle), ptr::null_mut());
        let waits = if last.is_some() { last.as_slice() } else { self.waits };
        let list = if waits.is_empty() { ptr::null() } else { waits.as_ptr() };
        // SAFETY: the handles are live, and `enqueue`'s caller vouches for the host's memory.
        inside_driver(|| unsafe {
            beneath().call(command(self.queue.handle(), waits.len() as cl_uint, list, &raw mut event))
        })?;
        self.last = Some(Owned::event(event));
        Ok(())
    }

    fn read(&mut self, object: &Object, offset: usize, size: usize, host: *mut c_void) -> Result<()> {
        let (handle, blocking) = (object.handle(), CL_FALSE);
        let Some(memory) = object.memory() else {
            let source = handle.wrapping_byte_add(offset);
            return match object.svm().is_some_and(|svm| svm.is_unified) {
                true => then!(self, clEnqueueMemcpyINTEL { blocking, target: host, source, size }),
                false => then!(self, clEnqueueSVMMemcpy { blocking, target: host, source, size }),
            };
        };
        // What the host may not read goes through a buffer of ours, which the driver keeps until then.
        let is_hidden = memory.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) != 0;
        let context = object.context.as_ref().map(|context| context.handle()).unwrap_or_default();
        let staging = is_hidden.then(|| Owned::buffer(context, size)).transpose()?;
        match (memory.image, staging.as_ref().map(Owned::handle)) {
            (Some(shape), staging) => self.read_image(handle, shape, staging, host),
            (None, None) => then!(self, clEnqueueReadBuffer { buffer: handle, blocking, offset, size, host }),
            (None, Some(buffer)) => {
                then!(
                    self,
                    clEnqueueCopyBuffer {
                        source: handle,
                        target: buffer,
                        source_offset: offset,
                        target_offset: 0,
                        size
                    }
                )?;
                then!(self, clEnqueueReadBuffer { buffer, blocking, offset: 0, size, host })
            }
        }
    }

    fn read_image(
        &mut self,
        image: cl_mem,
        shape: ImageShape,
        staging: Option<cl_mem>,
        host: *mut c_void,
    ) -> Result<()> {
        let (zeros, pixels, blocking) = ([0; 3], shape.region(), CL_FALSE);
        let (origin, region, row_pitch) = (zeros.as_ptr(), pixels.as_ptr(), shape.row_pitch);
        let Some(buffer) = staging else {
            let slice_pitch = shape.reported_slice_pitch();
            return then!(self, clEnqueueReadImage { image, blocking, origin, region, row_pitch, slice_pitch, host });
        };
        then!(self, clEnqueueCopyImageToBuffer { image, buffer, origin, region, offset: 0 })?;
        let bytes = shape.whole()?.extent();
        then!(
            self,
            clEnqueueReadBufferRect {
                buffer,
                blocking,
                origin,
                host_origin: origin,
                region: bytes.as_ptr(),
                row_pitch: 0,
                slice_pitch: 0,
                host_row_pitch: row_pitch,
                host_slice_pitch: shape.slice_pitch,
                host
            }
        )
    }
}
