//! What a kernel says of its sub-groups. They have one size, the profile's or the kernel's own, except the last of a work-group.

use clarify_api::sys::*;
use clarify_api::{List, Object, Query, Result, ensure};
use clarify_front::Feature;

use crate::device::Device;
use crate::kernel::Kernel;

pub use clGetKernelSubGroupInfo as clGetKernelSubGroupInfoKHR;

pub fn clGetKernelSubGroupInfo(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_sub_group_info,
    input: List<'_, u8>,
    query: Query,
) -> Result<()> {
    let kernel = Kernel::lookup(kernel)?;
    let limits = kernel.group_limits();
    if !device.is_null() {
        Device::lookup(device)?;
    }
    ensure!(kernel.device().has(Feature::Subgroups), CL_INVALID_OPERATION, "the device has no sub-groups");
    let size = kernel.attachment.code.sub_group_size(kernel.index) as usize;
    match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product(input, 3).and_then(|_| query.value(size)),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => query.value(product(input, 3)?.div_ceil(size)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let items = product(input, 1)?.saturating_mul(size);
            let dimensions = query.room().map_or(3, |room| (room / size_of::<usize>()).clamp(1, 3));
            let local = limits.required.unwrap_or([items, 1, 1]);
            let local = &local[..dimensions];
            let suits = (1..=limits.items).contains(&items) && local.iter().product::<usize>() == items;
            query.slice(if suits { local } else { &[0; 3][..dimensions] })
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => query.value(limits.items.div_ceil(size)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => query.value(0usize),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            query.value(kernel.description().required_sub_group_size.unwrap_or(0))
        }
        _ => query.unknown(name),
    }
}

/// Of the `size_t` values of the input, of which there may be so many.
fn product(input: List<'_, u8>, most: usize) -> Result<usize> {
    let (values, rest) = input.required("input value")?.as_chunks();
    let fits = rest.is_empty() && values.len() <= most;
    ensure!(
        fits,
        CL_INVALID_VALUE,
        "the input value has {} bytes, and not those of up to {most} `size_t`",
        input.count
    );
    Ok(values.iter().map(|&bytes| usize::from_ne_bytes(bytes)).fold(1, usize::saturating_mul))
}
