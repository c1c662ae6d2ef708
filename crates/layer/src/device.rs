//! The profile of a device, from its own answers.

use clarify_api::sys::*;
use clarify_api::{Result, error};
use clarify_front::{DeviceInfo, DeviceType, Limits, Profile, Svm};

use crate::{Beneath, Info};

impl Beneath {
    /// The built-in device gives its profile whole. Any other is asked the standard queries.
    pub fn profile(&self, device: cl_device_id) -> Result<Profile> {
        let profile = match self.device_info(device, CL_DEVICE_PROFILE_TOML_CLARIFY) {
            Ok(toml) => Profile::from_toml(&toml.string()),
            Err(_) => Profile::from_device(&self.describe(device)?),
        };
        profile.map_err(|error| error!(CL_INVALID_DEVICE, "{error}"))
    }

    pub fn describe(&self, device: cl_device_id) -> Result<DeviceInfo> {
        let ask = |name| {
            let unanswered = |code| error!(code, "the device answers the query {name:#x} with the error {code}");
            self.device_info(device, name).map_err(|error| unanswered(error.code))
        };
        // Older devices lack these queries.
        let versioned = |name| ask(name).as_ref().map(Info::versioned_names).unwrap_or_default().into_iter();
        let sub_group_size = [CL_DEVICE_WARP_SIZE_NV, CL_DEVICE_WAVEFRONT_WIDTH_AMD].map(|name| ask(name)?.value());
        Ok(DeviceInfo {
            name: ask(CL_DEVICE_NAME)?.string(),
            version: ask(CL_DEVICE_VERSION)?.string(),
            opencl_c_version: ask(CL_DEVICE_OPENCL_C_VERSION).as_ref().map(Info::string).unwrap_or_default(),
            opencl_c_all_versions: versioned(CL_DEVICE_OPENCL_C_ALL_VERSIONS).map(|(_, version)| version).collect(),
            opencl_c_features: versioned(CL_DEVICE_OPENCL_C_FEATURES).map(|(name, _)| name).collect(),
            extensions: ask(CL_DEVICE_EXTENSIONS)?.string(),
            device_type: match ask(CL_DEVICE_TYPE)?.value::<cl_device_type>()? {
                bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceType::Gpu,
                bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceType::Cpu,
                _ => DeviceType::Accelerator,
            },
            profile: ask(CL_DEVICE_PROFILE)?.string(),
            image_support: ask(CL_DEVICE_IMAGE_SUPPORT)?.value::<cl_bool>()? != CL_FALSE,
            limits: Limits {
                address_bits: ask(CL_DEVICE_ADDRESS_BITS)?.value()?,
                local_memory: ask(CL_DEVICE_LOCAL_MEM_SIZE)?.value()?,
                constant_arguments: ask(CL_DEVICE_MAX_CONSTANT_ARGS)?.value()?,
                constant_buffer: ask(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?.value()?,
                work_group_size: ask(CL_DEVICE_MAX_WORK_GROUP_SIZE)?.value::<usize>()? as u64,
                sub_group_size: sub_group_size.into_iter().flatten().next().unwrap_or(Limits::DEFAULT_SUB_GROUP_SIZE),
                svm: Svm::from_capabilities(ask(CL_DEVICE_SVM_CAPABILITIES).and_then(|bits| bits.value()).unwrap_or(0)),
                non_uniform_work_groups: ask(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT)
                    .and_then(|answer| answer.value::<cl_bool>())
                    .is_ok_and(|answer| answer != CL_FALSE),
            },
        })
    }
}
