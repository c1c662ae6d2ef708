//! The platform, and finding its device.

use clarify_api::call_site::{self, SetCallSite};
use clarify_api::footprint::{self, Observer};
use clarify_api::sys::*;
use clarify_api::{Object, Out, Query, RawHandle, Result, address_of, ensure};
use clarify_front::{Extension, Version};

use crate::device::{Device, Platform, USM, V2_1};

pub(super) const VENDOR: &str = "Clarify";
pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");
const ICD: &str = "cl_khr_icd";
/// The entry points that programs may ask for by name, by their extension.
const EXTENSION_FUNCTIONS: [(&str, &str); 7] = [
    ("cl_khr_suggested_local_work_size", "clGetKernelSuggestedLocalWorkSizeKHR"),
    ("cl_khr_il_program", "clCreateProgramWithILKHR"),
    ("cl_intel_create_buffer_with_properties", "clCreateBufferWithPropertiesINTEL"),
    (
        USM,
        "clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemFreeINTEL clMemBlockingFreeINTEL \
         clGetMemAllocInfoINTEL clSetKernelArgMemPointerINTEL clEnqueueMemcpyINTEL clEnqueueMemFillINTEL \
         clEnqueueMemsetINTEL clEnqueueMigrateMemINTEL clEnqueueMemAdviseINTEL",
    ),
    ("cl_khr_subgroups", "clGetKernelSubGroupInfoKHR"),
    ("cl_khr_gl_event", "clCreateEventFromGLsyncKHR"),
    (
        "cl_khr_gl_sharing",
        "clGetGLContextInfoKHR clCreateFromGLBuffer clCreateFromGLTexture clCreateFromGLTexture2D \
         clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo \
         clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects",
    ),
];
/// Functions that a loader asks for by name, and the entry point that each is.
const ICD_FUNCTIONS: [(&[u8], &str); 2] =
    [(b"clIcdGetPlatformIDsKHR", "clGetPlatformIDs"), (b"clGetPlatformInfo", "clGetPlatformInfo")];

pub fn clGetPlatformIDs(platforms: Out<cl_platform_id>, count: Out<cl_uint>) -> Result<()> {
    check_list_request(&platforms, &count)?;
    give_one(Platform::get().raw(), &platforms, &count)
}

pub fn clGetDeviceIDs(
    platform: cl_platform_id,
    kind: cl_device_type,
    devices: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    Platform::named(platform)?;
    check_list_request(&devices, &count)?;
    // Many programs read the count without looking at the status.
    let device = Device::of_type(kind).inspect_err(|_| count.set(0))?;
    // Loaders count the devices of every type, which says nothing of the program.
    give_one(if devices.is_wanted() { device.give() } else { device.raw() }, &devices, &count)
}

fn check_list_request(list: &Out<RawHandle>, count: &Out<cl_uint>) -> Result<()> {
    ensure!(list.capacity() != Some(0), CL_INVALID_VALUE, "the list has room for no entry");
    ensure!(list.is_wanted() || count.is_wanted(), CL_INVALID_VALUE, "neither the list nor its length is asked for");
    Ok(())
}

fn give_one(object: RawHandle, list: &Out<RawHandle>, count: &Out<cl_uint>) -> Result<()> {
    list.set(object);
    count.set(1);
    Ok(())
}

pub fn clGetPlatformInfo(platform: cl_platform_id, name: cl_platform_info, query: Query) -> Result<()> {
    Platform::named(platform)?;
    let device = Device::get();
    let since = match name {
        CL_PLATFORM_HOST_TIMER_RESOLUTION => V2_1,
        CL_PLATFORM_NUMERIC_VERSION | CL_PLATFORM_EXTENSIONS_WITH_VERSION => Version::V3_0,
        _ => Version::V1_0,
    };
    device.require_version(since, CL_INVALID_VALUE, format_args!("the query {name:#x}"))?;
    // They are its device's, which is where SYCL looks for unified shared memory. A loader insists on the first.
    let extensions =
        [ICD].into_iter().chain(device.profile.extensions.iter().map(String::as_str).filter(|&it| it != ICD));
    match name {
        CL_PLATFORM_PROFILE => query.text(profile_name(device)),
        CL_PLATFORM_VERSION => query.text(version_text(device)),
        CL_PLATFORM_NUMERIC_VERSION => query.value(packed(device.profile.version)),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => query.text(VENDOR),
        CL_PLATFORM_EXTENSIONS => query.text(extensions.collect::<Vec<_>>().join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            query.slice(&extensions.map(|name| versioned(name, revision_of(name))).collect::<Vec<_>>())
        }
        CL_PLATFORM_HOST_TIMER_RESOLUTION => query.value::<cl_ulong>(1),
        _ => query.unknown(name),
    }
}

pub fn clGetExtensionFunctionAddress(name: &[u8]) -> Result<*mut c_void> {
    if name == footprint::FUNCTION_NAME.to_bytes() {
        return Ok(Observer::function());
    }
    if name == call_site::FUNCTION_NAME.to_bytes() {
        return Ok(crate::call_sites::set as SetCallSite as *mut c_void);
    }
    let of_extension = |(extension, functions): (_, &'static str)| {
        functions.split(' ').find(|function| function.as_bytes() == name && Device::get().reports(extension))
    };
    let of_loader = ICD_FUNCTIONS.into_iter().find(|(known, _)| *known == name).map(|(_, entry)| entry);
    let entry = of_loader.or_else(|| EXTENSION_FUNCTIONS.into_iter().find_map(of_extension));
    Ok(entry.and_then(|entry| address_of(crate::entrance(), entry)).unwrap_or_default())
}

pub fn clGetExtensionFunctionAddressForPlatform(platform: cl_platform_id, name: &[u8]) -> Result<*mut c_void> {
    Platform::lookup(platform)?;
    clGetExtensionFunctionAddress(name)
}

pub fn clUnloadCompiler() -> Result<()> {
    Ok(())
}

pub fn clUnloadPlatformCompiler(platform: cl_platform_id) -> Result<()> {
    Platform::lookup(platform).map(drop)
}

pub(super) fn profile_name(device: &Device) -> &'static str {
    if device.profile.embedded { "EMBEDDED_PROFILE" } else { "FULL_PROFILE" }
}

pub(super) fn version_text(device: &Device) -> String {
    format!("OpenCL {} {VENDOR} {RELEASE}", device.profile.version)
}

pub(super) fn packed(version: Version) -> cl_version {
    make_version(version.major.into(), version.minor.into(), 0)
}

pub(super) fn versioned(name: &str, version: Version) -> cl_name_version {
    let mut padded = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
    let length = name.len().min(padded.len() - 1);
    padded[..length].copy_from_slice(&name.as_bytes()[..length]);
    cl_name_version { version: packed(version), name: padded }
}

pub(super) fn revision_of(extension: &str) -> Version {
    if extension == Extension::IntegerDotProduct.name() { Version::V2_0 } else { Version::V1_0 }
}
