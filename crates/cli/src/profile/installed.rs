//! Asks the installed drivers about their devices, through the system's loader.

use anyhow::{Context, Result, ensure};
use clarify_front::{DeviceInfo, DeviceType, Limits, Svm};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::platform::get_platforms;

const NONE: &str = "no OpenCL device was found; to describe another machine's, give the output of `clinfo --raw`";

pub fn devices() -> Result<Vec<Result<DeviceInfo>>> {
    let platforms = get_platforms().context(NONE)?;
    let ids = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let devices: Vec<_> = ids.map(|id| describe(Device::new(id)).context("a device refused a query")).collect();
    ensure!(!devices.is_empty(), NONE);
    Ok(devices)
}

/// The queries that may fail are those that older or other vendors' devices lack.
fn describe(device: Device) -> Result<DeviceInfo> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).split('\0').take(1).collect();
    Ok(DeviceInfo {
        name: device.name()?,
        version: device.version()?,
        opencl_c_version: device.opencl_c_version().unwrap_or_default(),
        opencl_c_all_versions: device.opencl_c_all_versions().iter().flatten().map(|it| it.version).collect(),
        opencl_c_features: device.opencl_c_features().iter().flatten().map(|it| text(&it.name)).collect(),
        extensions: device.extensions()?,
        device_type: match device.dev_type()? {
            bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceType::Gpu,
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceType::Cpu,
            _ => DeviceType::Accelerator,
        },
        profile: device.profile()?,
        image_support: device.image_support()?,
        limits: Limits {
            address_bits: device.address_bits()?,
            local_memory: device.local_mem_size()?,
            constant_arguments: device.max_constant_args()?,
            constant_buffer: device.max_constant_buffer_size()?,
            work_group_size: device.max_work_group_size()? as u64,
            sub_group_size: (device.wrap_size_nv().or_else(|_| device.wavefront_width_amd()))
                .unwrap_or(Limits::DEFAULT_SUB_GROUP_SIZE),
            svm: Svm::from_capabilities(device.svm_mem_capability()),
            non_uniform_work_groups: device.non_uniform_work_group_support().unwrap_or(false),
        },
    })
}
