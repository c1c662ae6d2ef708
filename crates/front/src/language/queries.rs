//! Reads a device's raw answers to `clGetDeviceInfo`.

use bytemuck::Pod;
use opencl_sys::*;

use super::{DeviceInfo, DeviceType, Limits, Svm};

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the device gives no proper answer to the query {0:#x}")]
pub struct Unanswered(cl_device_info);

struct Answers<F>(F);

impl<F: Fn(cl_device_info) -> Option<Vec<u8>>> Answers<F> {
    fn value<T: Pod>(&self, query: cl_device_info) -> Result<T, Unanswered> {
        self.0(query).and_then(|bytes| bytemuck::try_pod_read_unaligned(&bytes).ok()).ok_or(Unanswered(query))
    }

    fn flag(&self, query: cl_device_info) -> Result<bool, Unanswered> {
        Ok(self.value::<cl_bool>(query)? != CL_FALSE)
    }

    fn text(&self, query: cl_device_info) -> Result<String, Unanswered> {
        self.0(query).map(|bytes| until_null(&bytes)).ok_or(Unanswered(query))
    }

    /// A list of `cl_name_version`.
    fn versioned_names(&self, query: cl_device_info) -> (Vec<String>, Vec<cl_version>) {
        let bytes = self.0(query).unwrap_or_default();
        let entries = bytes.chunks_exact(size_of::<cl_name_version>()).filter_map(<[u8]>::split_first_chunk);
        entries.map(|(&version, name)| (until_null(name), cl_version::from_ne_bytes(version))).unzip()
    }
}

fn until_null(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).split('\0').take(1).collect()
}

impl DeviceInfo {
    /// The queries that may fail are those that older or other vendors' devices lack.
    pub fn ask(answer: impl Fn(cl_device_info) -> Option<Vec<u8>>) -> Result<DeviceInfo, Unanswered> {
        let answers = Answers(answer);
        let sub_group_size = answers.value(CL_DEVICE_WARP_SIZE_NV).or(answers.value(CL_DEVICE_WAVEFRONT_WIDTH_AMD));
        Ok(DeviceInfo {
            name: answers.text(CL_DEVICE_NAME)?,
            version: answers.text(CL_DEVICE_VERSION)?,
            opencl_c_version: answers.text(CL_DEVICE_OPENCL_C_VERSION).unwrap_or_default(),
            opencl_c_all_versions: answers.versioned_names(CL_DEVICE_OPENCL_C_ALL_VERSIONS).1,
            opencl_c_features: answers.versioned_names(CL_DEVICE_OPENCL_C_FEATURES).0,
            extensions: answers.text(CL_DEVICE_EXTENSIONS)?,
            device_type: match answers.value::<cl_device_type>(CL_DEVICE_TYPE)? {
                bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceType::Gpu,
                bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceType::Cpu,
                _ => DeviceType::Accelerator,
            },
            profile: answers.text(CL_DEVICE_PROFILE)?,
            image_support: answers.flag(CL_DEVICE_IMAGE_SUPPORT)?,
            il_version: answers.text(CL_DEVICE_IL_VERSION).unwrap_or_default(),
            limits: Limits {
                address_bits: answers.value(CL_DEVICE_ADDRESS_BITS)?,
                local_memory: answers.value(CL_DEVICE_LOCAL_MEM_SIZE)?,
                constant_arguments: answers.value(CL_DEVICE_MAX_CONSTANT_ARGS)?,
                constant_buffer: answers.value(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?,
                work_group_size: answers.value::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE)? as u64,
                sub_group_size: sub_group_size.unwrap_or(Limits::DEFAULT_SUB_GROUP_SIZE),
                svm: Svm::from_capabilities(answers.value(CL_DEVICE_SVM_CAPABILITIES).unwrap_or(0)),
                non_uniform_work_groups: answers.flag(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT).unwrap_or(false),
            },
        })
    }
}
