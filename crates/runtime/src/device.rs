//! The one platform and its one device.
//!
//! Under `clarify run` the device answers a request for any type. It then has a handle for each, so that whatever a
//! program was given as a GPU stays one when the program goes on to ask for a CPU.

use std::fmt::Display;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Instant;
use std::{env, fs};

use clarify_api::conditions::ImageLimits;
use clarify_api::sys::*;
use clarify_api::{Handle, Object, Result, ensure, fail};
use clarify_front::{DeviceType, Feature, Profile, Svm, Version};
use clarify_report::journal;

use crate::impersonation;

/// The types that the device can have. A GPU comes first, since many programs that take any type then discard CPUs.
const TYPES: [cl_device_type; 3] = [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ACCELERATOR];
const ANY_TYPE: cl_device_type = TYPES[0] | TYPES[1] | TYPES[2];

/// The type of the first handle that the program was given.
static FIRST_GIVEN: OnceLock<cl_device_type> = OnceLock::new();

pub const V2_1: Version = Version { major: 2, minor: 1 };

pub const USM: &str = "cl_intel_unified_shared_memory";

pub const IMAGE_LIMITS: ImageLimits =
    ImageLimits { side_2d: 16384, side_3d: 2048, buffer_width: 1 << 24, layers: 2048 };

pub struct Platform {
    handle: Handle<Self>,
}

pub struct Device {
    handle: Handle<Self>,
    /// The one type that it reports under this handle.
    pub kind: cl_device_type,
    /// What it reports, and holds programs to.
    pub profile: Profile,
    /// The device that it stands for, which may have more.
    pub model: Profile,
    pub settings: clarify_cpu::Settings,
    pub memory_size: u64,
    pub impersonates: bool,
    started: Instant,
}

object!(Platform, "platform", CL_INVALID_PLATFORM);
object!(Device, "device", CL_INVALID_DEVICE);

fn published<T: Object>(object: T) -> Arc<T> {
    let object = Arc::new(object);
    object.publish();
    object
}

/// SYCL asks for all types, and picks among them afterwards. oneMKL refuses any GPU but Intel's.
fn sycl_needs_cpu() -> bool {
    let is_selected = env::var("ONEAPI_DEVICE_SELECTOR").is_ok_and(|selector| selector.ends_with(":cpu"));
    is_selected || fs::read("/proc/self/maps").is_ok_and(|maps| String::from_utf8_lossy(&maps).contains("/libmkl_sycl"))
}

impl Platform {
    pub fn get() -> &'static Self {
        static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| published(Platform { handle: Handle::default() }));
        journal::attach();
        &PLATFORM
    }

    /// Null stands for the only platform.
    pub fn named(platform: cl_platform_id) -> Result<&'static Self> {
        if !platform.is_null() {
            Self::lookup(platform)?;
        }
        Ok(Self::get())
    }
}

impl Device {
    /// What all of its handles have in common. This has none itself.
    pub fn get() -> &'static Self {
        static DEVICE: LazyLock<Device> = LazyLock::new(|| {
            let model = impersonation::wanted_profile();
            let equal_scopes = model.version < clarify_front::Version::V3_1;
            Device {
                handle: Handle::default(),
                kind: match model.device_type {
                    DeviceType::Cpu => CL_DEVICE_TYPE_CPU,
                    DeviceType::Gpu => CL_DEVICE_TYPE_GPU,
                    DeviceType::Accelerator => CL_DEVICE_TYPE_ACCELERATOR,
                },
                profile: impersonation::runnable_part(&model),
                model,
                settings: clarify_cpu::Settings { equal_scopes, ..clarify_cpu::Settings::new(journal::checks()) },
                memory_size: crate::memory::physical_size(),
                impersonates: journal::Settings::current().is_some_and(|run| run.impersonated.is_some()),
                started: Instant::now(),
            }
        });
        &DEVICE
    }

    /// Of the types that answer a request, the one that the program had first is preferred.
    pub fn of_type(wanted: cl_device_type) -> Result<Arc<Self>> {
        static BY_TYPE: [OnceLock<Arc<Device>>; TYPES.len()] = [const { OnceLock::new() }; TYPES.len()];
        // Programs that keep CL_DEVICE_TYPE_ALL in an `int` widen it with its sign.
        let is_all = wanted == CL_DEVICE_TYPE_ALL || wanted == cl_device_type::MAX;
        let known = wanted != 0 && wanted & !(ANY_TYPE | CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CUSTOM) == 0;
        ensure!(known || is_all, CL_INVALID_DEVICE_TYPE, "{wanted:#x} is not a device type");
        let device = Self::get();
        let offered =
            if journal::Settings::current().is_some() && !device.impersonates { ANY_TYPE } else { device.kind };
        let fitting = if wanted & CL_DEVICE_TYPE_DEFAULT == 0 { wanted & offered } else { offered };
        let preferred =
            FIRST_GIVEN.get().copied().or_else(|| sycl_needs_cpu().then_some(CL_DEVICE_TYPE_CPU)).unwrap_or(0);
        let first_of = |types| TYPES.iter().position(|kind| kind & types != 0);
        let Some(index) = first_of(fitting & preferred).or(first_of(fitting)) else {
            fail!(CL_DEVICE_NOT_FOUND, "there is no device of the type {wanted:#x}");
        };
        Ok(Arc::clone(BY_TYPE[index].get_or_init(|| {
            let (profile, model) = (device.profile.clone(), device.model.clone());
            published(Self { handle: Handle::default(), kind: TYPES[index], profile, model, ..*device })
        })))
    }

    /// The handle, for the program to keep.
    pub fn give(&self) -> cl_device_id {
        FIRST_GIVEN.get_or_init(|| self.kind);
        self.raw()
    }

    pub fn check_all(devices: &[cl_device_id]) -> Result<()> {
        devices.iter().try_for_each(|&device| Self::lookup(device).map(drop))
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.profile.features.contains(&feature)
    }

    pub fn reports(&self, extension: &str) -> bool {
        self.profile.extensions.contains(extension)
    }

    /// OpenCL 2.x requires this of every device with images.
    pub fn makes_2d_images_from_buffers(&self) -> bool {
        self.has(Feature::Images) && (self.profile.version.major == 2 || self.reports("cl_khr_image2d_from_buffer"))
    }

    pub fn require_extension(&self, extension: &str) -> Result<()> {
        ensure!(self.reports(extension), CL_INVALID_OPERATION, "the device does not have {extension}");
        Ok(())
    }

    pub fn require_images(&self) -> Result<()> {
        ensure!(self.has(Feature::Images), CL_INVALID_OPERATION, "the device has no images");
        Ok(())
    }

    pub fn require_svm(&self, kind: Svm) -> Result<()> {
        ensure!(self.profile.limits.svm >= kind, CL_INVALID_OPERATION, "the device has no {kind}");
        Ok(())
    }

    pub fn check_buffer_size(&self, size: usize) -> Result<()> {
        let most = self.largest_allocation();
        ensure!(
            (1..=most).contains(&(size as u64)),
            CL_INVALID_BUFFER_SIZE,
            "the size is {size} bytes, but must be 1 to {most}"
        );
        Ok(())
    }

    pub fn require_version(&self, since: Version, code: cl_int, what: impl Display) -> Result<()> {
        let version = self.profile.version;
        ensure!(version >= since, code, "{what} needs OpenCL {since}, and the device has {version}");
        Ok(())
    }

    pub fn largest_allocation(&self) -> u64 {
        self.memory_size / 4
    }

    /// The most work-items in a work-group, and along each of its sides.
    pub fn largest_group(&self) -> usize {
        self.profile.limits.work_group_size as usize
    }

    /// The time in nanoseconds, for both the host and the device.
    pub fn now(&self) -> cl_ulong {
        self.started.elapsed().as_nanos() as cl_ulong
    }
}
