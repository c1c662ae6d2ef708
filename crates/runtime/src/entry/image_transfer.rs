//! Commands that read, write, copy, fill and map images.

use std::sync::Arc;

use clarify_api::conditions::{ImageRegion, ImageShape, Rect};
use clarify_api::sys::*;
use clarify_api::{Events, FromC, Out, Result, ensure, fail};

use super::buffer::buffer_for;
use super::memory::{enqueue_copy, enqueue_map, enqueue_transfer};
use crate::command::Enqueue;
use crate::memory::{HeldBytes, Memory, pack_color};

/// A region of an image.
struct Part {
    image: Arc<Memory>,
    shape: ImageShape,
    rect: Rect,
}

impl Part {
    fn new(enqueue: &Enqueue, image: cl_mem, region: ImageRegion) -> Result<Self> {
        enqueue.queue.device.require_images()?;
        let image = Memory::within(&enqueue.queue.context, image)?;
        let shape = *image.shape()?;
        let has_stencil = shape.format.image_channel_order == CL_DEPTH_STENCIL;
        ensure!(!has_stencil, CL_INVALID_OPERATION, "only kernels can use an image with a stencil");
        Ok(Self { rect: shape.rect(region)?, image, shape })
    }

    fn place(&self) -> Result<HeldBytes> {
        HeldBytes::of(&self.image, self.rect)
    }

    /// As many bytes, without gaps, in a buffer.
    fn counterpart(&self, buffer: &Arc<Memory>, offset: usize) -> Result<HeldBytes> {
        let own = self.image.parent().is_some_and(|parent| Arc::ptr_eq(parent, buffer));
        ensure!(!own, CL_INVALID_MEM_OBJECT, "the image was made from this buffer");
        HeldBytes::of(buffer, Rect::new([offset, 0, 0], self.rect.extent(), (0, 0))?)
    }

    fn transfer(
        self,
        enqueue: Enqueue,
        kind: cl_command_type,
        host: *const c_void,
        pitch: (usize, usize),
    ) -> Result<()> {
        enqueue_transfer(enqueue, kind, &self.image, host, [self.rect, self.shape.host_rect(&self.rect, pitch)?])
    }
}

pub fn clEnqueueReadImage(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: bool,
    region: ImageRegion,
    pitches: (usize, usize),
    host: *mut c_void,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?.blocking(blocking);
    Part::new(&enqueue, image, region)?.transfer(enqueue, CL_COMMAND_READ_IMAGE, host, pitches)
}

pub fn clEnqueueWriteImage(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: bool,
    region: ImageRegion,
    pitches: (usize, usize),
    host: *const c_void,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?.blocking(blocking);
    Part::new(&enqueue, image, region)?.transfer(enqueue, CL_COMMAND_WRITE_IMAGE, host, pitches)
}

pub fn clEnqueueCopyImage(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: Option<[usize; 3]>,
    target_origin: Option<[usize; 3]>,
    region: Option<[usize; 3]>,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    let source = Part::new(&enqueue, source, ImageRegion { origin: source_origin, region })?;
    let target = Part::new(&enqueue, target, ImageRegion { origin: target_origin, region })?;
    let [from, to] =
        [source.shape.format, target.shape.format].map(|f| (f.image_channel_order, f.image_channel_data_type));
    ensure!(from == to, CL_IMAGE_FORMAT_MISMATCH, "the formats {from:x?} and {to:x?} differ");
    enqueue_copy(enqueue, CL_COMMAND_COPY_IMAGE, source.place()?, target.place()?)
}

pub fn clEnqueueCopyImageToBuffer(
    queue: cl_command_queue,
    image: cl_mem,
    buffer: cl_mem,
    region: ImageRegion,
    offset: usize,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    let (buffer, part) = (buffer_for(&enqueue, buffer)?, Part::new(&enqueue, image, region)?);
    enqueue_copy(enqueue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, part.place()?, part.counterpart(&buffer, offset)?)
}

pub fn clEnqueueCopyBufferToImage(
    queue: cl_command_queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    region: ImageRegion,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    let (buffer, part) = (buffer_for(&enqueue, buffer)?, Part::new(&enqueue, image, region)?);
    enqueue_copy(enqueue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, part.counterpart(&buffer, offset)?, part.place()?)
}

pub fn clEnqueueFillImage(
    queue: cl_command_queue,
    image: cl_mem,
    color: *const c_void,
    region: ImageRegion,
    events: Events<'_>,
) -> Result<()> {
    let enqueue = Enqueue::new(queue, events)?;
    let part = Part::new(&enqueue, image, region)?;
    #[allow(unsafe_code)]
    // SAFETY: it is null, or has one number for a depth image and four for any other.
    let color = unsafe {
        match part.shape.format.image_channel_order {
            CL_DEPTH => Option::<u32>::from_c(color).map(|depth| [depth; 4]),
            _ => Option::<[u32; 4]>::from_c(color),
        }
    };
    let Some(color) = color else { fail!(CL_INVALID_VALUE, "the colour is null") };
    let (place, element) = (part.place()?, pack_color(part.shape.format, color));
    enqueue.run(CL_COMMAND_FILL_IMAGE, move || place.fill(&element))
}

pub fn clEnqueueMapImage(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: bool,
    flags: cl_map_flags,
    region: ImageRegion,
    [row_pitch, slice_pitch]: [Out<usize>; 2],
    events: Events<'_>,
) -> Result<*mut c_void> {
    let enqueue = Enqueue::new(queue, events)?.blocking(blocking);
    let Part { image, shape, rect } = Part::new(&enqueue, image, region)?;
    let pitches_wanted = row_pitch.is_wanted() && (slice_pitch.is_wanted() || !shape.has_slices());
    ensure!(pitches_wanted, CL_INVALID_VALUE, "the place for one of the image's pitches is null");
    let pointer = enqueue_map(enqueue, CL_COMMAND_MAP_IMAGE, image, rect, flags)?;
    row_pitch.set(shape.row_pitch);
    slice_pitch.set(shape.reported_slice_pitch());
    Ok(pointer)
}
