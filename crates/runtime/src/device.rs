//! The one platform and its one device.

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use clarify_api::conditions::ImageLimits;
use clarify_api::sys::*;
use clarify_api::{Handle, Object, Result, ensure};
use clarify_front::{DeviceType, Feature, Profile, Svm, Version};
use clarify_report::journal;

use crate::impersonation;

/// The type of device that the program last asked for by name and was given this one as, or zero.
static STANDS_IN_FOR: AtomicU64 = AtomicU64::new(0);

pub const V2_1: Version = Version { major: 2, minor: 1 };

/// In bytes: the size of the largest built-in type.
pub const BASE_ALIGNMENT: usize = 128;
pub const IMAGE_LIMITS: ImageLimits =
    ImageLimits { side_2d: 16384, side_3d: 2048, buffer_width: 1 << 24, layers: 2048 };

pub struct Platform {
    handle: Handle<Self>,
}

pub struct Device {
    handle: Handle<Self>,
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
    pub fn get() -> &'static Self {
        static DEVICE: LazyLock<Arc<Device>> = LazyLock::new(|| {
            let model = impersonation::wanted_profile();
            published(Device {
                handle: Handle::default(),
                profile: impersonation::runnable_part(&model),
                model,
                settings: clarify_cpu::Settings::new(journal::checks()),
                memory_size: crate::memory::physical_size(),
                impersonates: journal::Settings::current().is_some_and(|run| run.impersonated.is_some()),
                started: Instant::now(),
            })
        });
        &DEVICE
    }

    pub fn of_type(wanted: cl_device_type) -> Result<&'static Self> {
        const ORDINARY: cl_device_type = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
        let known = wanted != 0 && wanted & !(ORDINARY | CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CUSTOM) == 0;
        ensure!(known || wanted == CL_DEVICE_TYPE_ALL, CL_INVALID_DEVICE_TYPE, "{wanted:#x} is not a device type");
        let device = Self::get();
        let answers_any_type = journal::Settings::current().is_some() && !device.impersonates;
        let answered = CL_DEVICE_TYPE_DEFAULT | if answers_any_type { ORDINARY } else { device.kind() };
        ensure!(wanted & answered != 0, CL_DEVICE_NOT_FOUND, "there is no device of the type {wanted:#x}");
        if wanted & (CL_DEVICE_TYPE_DEFAULT | device.reported_kind()) == 0 {
            STANDS_IN_FOR.store(1 << (wanted & answered).trailing_zeros(), Ordering::Relaxed);
        }
        Ok(device)
    }

    pub fn check_all(devices: &[cl_device_id]) -> Result<()> {
        devices.iter().try_for_each(|&device| Self::lookup(device).map(drop))
    }

    /// A program that was given this device as a GPU is not then told that it is none. A device may report only one type.
    pub fn reported_kind(&self) -> cl_device_type {
        match STANDS_IN_FOR.load(Ordering::Relaxed) {
            0 => self.kind(),
            asked_for => asked_for,
        }
    }

    fn kind(&self) -> cl_device_type {
        match self.profile.device_type {
            DeviceType::Cpu => CL_DEVICE_TYPE_CPU,
            DeviceType::Gpu => CL_DEVICE_TYPE_GPU,
            DeviceType::Accelerator => CL_DEVICE_TYPE_ACCELERATOR,
        }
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
        ensure!((1..=most).contains(&(size as u64)), CL_INVALID_BUFFER_SIZE, "the size {size} is not from 1 to {most}");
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
