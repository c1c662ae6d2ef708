//! Asks the installed drivers about their devices, through the system's loader.

use anyhow::{Context, Result, ensure};
use clarify_front::DeviceInfo;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::platform::get_platforms;

const NONE: &str = "no OpenCL device was found; to describe another machine's, give the output of `clinfo`";

pub fn devices() -> Result<Vec<Result<DeviceInfo>>> {
    let platforms = get_platforms().context(NONE)?;
    let ids = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let devices: Vec<_> = ids.map(|id| Ok(DeviceInfo::ask(|query| Device::new(id).get_data(query).ok())?)).collect();
    ensure!(!devices.is_empty(), NONE);
    Ok(devices)
}
