//! The profile of a device, from its own answers.

use clarify_api::sys::*;
use clarify_api::{Result, error};
use clarify_front::{DeviceInfo, Profile};

use crate::{Beneath, Info};

impl Beneath {
    /// The built-in device gives its profile whole. Any other is asked the standard queries.
    pub fn profile(&self, device: cl_device_id) -> Result<Profile> {
        let profile = match self.device_info(device, CL_DEVICE_PROFILE_TOML_CLARIFY) {
            Ok(toml) => crate::with_headroom(|| Profile::from_toml(&toml.string())),
            Err(_) => Profile::from_device(&self.describe(device)?),
        };
        profile.map_err(|error| error!(CL_INVALID_DEVICE, "{error}"))
    }

    pub fn describe(&self, device: cl_device_id) -> Result<DeviceInfo> {
        let answer = |query| self.device_info(device, query).ok().map(Info::into_bytes);
        DeviceInfo::ask(answer).map_err(|error| error!(CL_INVALID_DEVICE, "{error}"))
    }
}
