//! Runs a capture on an installed driver, untouched, as an ordinary program would. The end of the process releases all.

mod build;

use std::ffi::CString;
use std::ptr::{null, null_mut};

use clarify_api::sys::*;
use clarify_api::{RawHandle, Result, ensure, error};
use clarify_capture::{Argument, Capture, Shape, View};
use clarify_layer::calls::*;
use clarify_layer::{Beneath, Reply};

pub struct Played {
    pub device: String,
    /// One for each that the snapshot lists.
    pub outputs: Vec<Vec<u8>>,
}

struct Player<'a> {
    driver: &'a Beneath,
    device: cl_device_id,
    context: cl_context,
}

/// For calls whose handles are live and whose pointers are to this module's own variables.
fn call<A: EntryPoint>(driver: &Beneath, arguments: A) -> Reply<A> {
    // SAFETY: as above.
    unsafe { driver.call(arguments) }.map_err(|it| error!(it.code, "the driver's {} failed with {}", A::NAME, it.code))
}

fn c_string(text: impl Into<Vec<u8>>) -> Result<CString> {
    CString::new(text).map_err(|_| error!(CL_INVALID_VALUE, "a name or an option holds a null"))
}

/// The first GPU, or else the first device.
fn find_device(driver: &Beneath) -> Result<cl_device_id> {
    let (mut platforms, mut count) = ([null_mut(); 64], 0);
    _ = call(driver, clGetPlatformIDs { capacity: 64, platforms: platforms.as_mut_ptr(), count: &raw mut count });
    let first = |platform, kind| {
        let mut device = null_mut();
        call(driver, clGetDeviceIDs { platform, kind, capacity: 1, devices: &raw mut device, count: null_mut() })
            .ok()
            .map(|()| device)
    };
    let of_type = |kind| platforms.iter().take(count as usize).find_map(|&platform| first(platform, kind));
    let found = of_type(CL_DEVICE_TYPE_GPU).or_else(|| of_type(CL_DEVICE_TYPE_ALL));
    found.ok_or_else(|| error!(CL_DEVICE_NOT_FOUND, "no installed driver has a device"))
}

pub fn play(driver: &Beneath, capture: &Capture) -> Result<Played> {
    let snapshot = &capture.snapshot;
    ensure!(
        snapshot.windows.is_empty(),
        CL_INVALID_VALUE,
        "it has only some work-groups of its launch, and a driver runs all; capture it again with `--replay-all`"
    );
    let (device, data) = (find_device(driver)?, null_mut());
    let context = call(driver, clCreateContext { properties: null(), count: 1, devices: &device, notify: None, data })?;
    let (player, queue) =
        (Player { driver, device, context }, call(driver, clCreateCommandQueue { context, device, properties: 0 })?);
    let recipe = capture.program.recipe().map_err(|damage| error!(CL_INVALID_VALUE, "{damage}"))?;
    let (program, name) = (player.build(&recipe)?, c_string(snapshot.kernel.as_str())?);
    let kernel = call(driver, clCreateKernel { program, name: name.as_ptr() })?;

    let mut stores: Vec<_> = snapshot.stores.iter().map(|store| (vec![0; store.size as usize], None)).collect();
    let mut data = capture.data;
    for (index, piece) in snapshot.pieces() {
        let room = &mut stores[index].0[piece.start as usize..piece.end as usize];
        room.copy_from_slice(data.split_off(..room.len()).unwrap_or_default());
    }
    let mut objects = Vec::new();
    for (index, argument) in (0..).zip(&snapshot.arguments) {
        let object = match argument {
            Argument::Buffer(view, offset) => {
                player.buffer(&mut stores[view.store], view.bytes.start + offset, view)?
            }
            Argument::Image(view, shape) => {
                player.image(&mut stores[view.store].0[view.bytes.start as usize..], shape)?
            }
            &Argument::Sampler(flags) => player.sampler(flags)?,
            _ => null_mut(),
        };
        let (size, value) = match argument {
            Argument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            &Argument::Local(size) => (size as usize, null()),
            _ => (size_of::<RawHandle>(), (&raw const object).cast()),
        };
        call(driver, clSetKernelArg { kernel, index, size, value })?;
        objects.push(object);
    }

    let (range, (waits, wait_list, event, blocking)) = (&snapshot.range, (0, null(), null_mut(), CL_TRUE));
    let [offset, global] = [&range.offset, &range.global].map(|sizes| sizes.as_ptr().cast());
    let (dimensions, local) = (range.dimensions, range.local.as_ref().map_or(null(), |sizes| sizes.as_ptr().cast()));
    call(driver, clEnqueueNDRangeKernel { queue, kernel, dimensions, offset, global, local, waits, wait_list, event })?;
    call(driver, clFinish { queue })?;

    let read = |(index, view): (usize, &View)| {
        let (before, buffer) = &stores[view.store];
        let mut bytes = before[view.bytes.start as usize..view.bytes.end as usize].to_vec();
        let (host, offset, size) = (bytes.as_mut_ptr().cast(), view.bytes.start as usize, bytes.len());
        match &snapshot.arguments[index] {
            Argument::Image(_, shape) => {
                let shape = shape.image_shape().expect("reading the capture has checked it");
                let (image, zeros, pixels) = (objects[index], [0; 3], shape.region());
                let (origin, region, row_pitch, slice_pitch) =
                    (zeros.as_ptr(), pixels.as_ptr(), shape.row_pitch, shape.reported_slice_pitch());
                call(
                    driver,
                    clEnqueueReadImage {
                        queue,
                        image,
                        blocking,
                        origin,
                        region,
                        row_pitch,
                        slice_pitch,
                        host,
                        waits,
                        wait_list,
                        event,
                    },
                )
            }
            _ => {
                let buffer = buffer.unwrap_or_default();
                call(
                    driver,
                    clEnqueueReadBuffer { queue, buffer, blocking, offset, size, host, waits, wait_list, event },
                )
            }
        }
        .map(|()| bytes)
    };
    let outputs = snapshot.outputs().map(read).collect::<Result<_>>()?;
    Ok(Played { device: driver.device_info(device, CL_DEVICE_NAME)?.string().trim().to_owned(), outputs })
}

impl Player<'_> {
    /// The part of the store's buffer from `start` to the end of the view. The first makes that buffer.
    fn buffer(&self, (bytes, made): &mut (Vec<u8>, Option<cl_mem>), start: u64, view: &View) -> Result<cl_mem> {
        let (context, size, host) = (self.context, bytes.len(), bytes.as_mut_ptr().cast());
        let buffer = match *made {
            Some(buffer) => buffer,
            None => {
                *made.insert(call(self.driver, clCreateBuffer { context, flags: CL_MEM_COPY_HOST_PTR, size, host })?)
            }
        };
        let region = cl_buffer_region { origin: start as usize, size: (view.bytes.end - start) as usize };
        if region.size == size {
            return Ok(buffer);
        }
        let (kind, info) = (CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast());
        call(self.driver, clCreateSubBuffer { buffer, flags: 0, kind, info })
    }

    fn image(&self, bytes: &mut [u8], shape: &Shape) -> Result<cl_mem> {
        let (context, shape) = (self.context, shape.image_shape().expect("reading the capture has checked it"));
        let (flags, host) = (CL_MEM_COPY_HOST_PTR, bytes.as_mut_ptr().cast());
        let is_over_buffer = shape.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER;
        let under =
            is_over_buffer.then(|| call(self.driver, clCreateBuffer { context, flags, size: shape.bytes(), host }));
        let description = cl_image_desc {
            image_type: shape.kind,
            image_width: shape.size[0],
            image_height: shape.size[1],
            image_depth: shape.size[2],
            image_array_size: shape.size[2],
            image_row_pitch: if is_over_buffer { 0 } else { shape.row_pitch },
            image_slice_pitch: shape.reported_slice_pitch(),
            num_mip_levels: 0,
            num_samples: 0,
            buffer: under.transpose()?.unwrap_or_default(),
        };
        let (flags, host) = if is_over_buffer { (0, null_mut()) } else { (flags, host) };
        call(self.driver, clCreateImage { context, flags, format: &shape.format, description: &description, host })
    }

    /// From OpenCL C's flags, which number the modes in the API's order.
    fn sampler(&self, flags: u32) -> Result<cl_sampler> {
        let (normalized, addressing) = (flags & 1, CL_ADDRESS_NONE + (flags >> 1 & 7));
        let filter = if flags & 0x20 == 0 { CL_FILTER_NEAREST } else { CL_FILTER_LINEAR };
        call(self.driver, clCreateSampler { context: self.context, normalized, addressing, filter })
    }
}
