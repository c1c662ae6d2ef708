//! The shared library that this executable carries, and how a program comes to load it.
//!
//! The library is itself a complete `libOpenCL`. Put first on the search path, it serves programs that link to or
//! `dlopen` a loader by name, whichever is installed, and even if none is. A loader found in another way, such as
//! the one inside PyOpenCL's wheel, is told that the library is the only driver, or that it is a layer.

use std::ffi::{CStr, OsStr};
use std::fs::{DirBuilder, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clarify_report::journal::Settings;
use rustix::fs::{StatVfsMountFlags, statvfs};

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libclarify.so"));

pub const LIBRARY_NAME: &str = "libclarify.so";
/// In a run's folder.
const FOLDER: &str = "driver";
const LOADER_NAMES: [&CStr; 2] = [c"libOpenCL.so.1", c"libOpenCL.so"];

/// Where a copy of the library is kept for this user and this purpose.
pub fn lasting_folder(purpose: &str) -> Result<PathBuf> {
    Ok(dirs::data_dir().context("there is no home folder: set XDG_DATA_HOME")?.join("clarify").join(purpose))
}

/// Puts the library in `folder`, and gives its path. A program that has an older one loaded keeps that.
pub fn install(folder: &Path) -> Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
    let (owner, user) = (fs::metadata(folder)?, rustix::process::geteuid().as_raw());
    ensure!(owner.uid() == user && owner.mode() & 0o022 == 0, "other users can write to it");
    ensure!(!statvfs(folder)?.f_flag.contains(StatVfsMountFlags::NOEXEC), "its file system is mounted noexec");
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(folder)?;
    file.write_all(LIBRARY)?;
    let library = folder.join(LIBRARY_NAME);
    file.persist(&library)?;
    if let Some(llvm) = clarify_jit::carried_llvm() {
        let link = tempfile::Builder::new().make_in(folder, |path| symlink(&llvm, path))?;
        link.persist(folder.join(clarify_jit::CARRIED_LLVM))?;
    }
    Ok(library)
}

/// The library, in a folder of one run.
pub struct Driver {
    folder: PathBuf,
    library: PathBuf,
}

impl Driver {
    pub fn library_in(run: &Path) -> PathBuf {
        run.join(FOLDER).join(LIBRARY_NAME)
    }

    pub fn unpack(run: &Path) -> Result<Self> {
        let folder = run.join(FOLDER);
        Ok(Self { library: install(&folder)?, folder })
    }

    /// Makes the built-in device the command's only platform.
    pub fn expose_device_to(&self, command: &mut Command) -> Result<()> {
        self.stand_in_for_loader(command)?;
        fs::write(self.folder.join("clarify.icd"), [self.library.as_os_str().as_bytes(), b"\n"].concat())?;
        // Some versions of Khronos's loader append a file's name to this without a slash.
        command.env("OCL_ICD_VENDORS", self.folder.join(""));
        // This adds drivers to those above. Naming ours here too would make ocl-icd list it twice.
        command.env_remove("OCL_ICD_FILENAMES");
        // SYCL's runtime would take a GPU by another route, and hides devices of vendors that it does not know.
        let wants_cpu = env::var("ONEAPI_DEVICE_SELECTOR").is_ok_and(|selector| selector.ends_with(":cpu"));
        command
            .env("ONEAPI_DEVICE_SELECTOR", if wants_cpu { "opencl:cpu" } else { "opencl:*" })
            .env("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl");
        Ok(())
    }

    /// Puts the layer between the command and the drivers that it would use anyway.
    pub fn expose_layer_to(&self, command: &mut Command) -> Result<()> {
        if self.link_loader()? {
            self.stand_in_for_loader(command)?;
        }
        // The last layer is the nearest to the program.
        let layers = listed_in("OPENCL_LAYERS").into_iter().chain([self.library.clone()]);
        command.env("OPENCL_LAYERS", env::join_paths(layers).context("OPENCL_LAYERS cannot name it")?);
        Ok(())
    }

    /// Shows the library the way to the system's loader, and says whether there is one.
    pub fn link_loader(&self) -> Result<bool> {
        let link = |loader| symlink(loader, self.folder.join(Settings::LOADER_LINK));
        Ok(LOADER_NAMES.into_iter().find_map(installed).map(link).transpose()?.is_some())
    }

    fn stand_in_for_loader(&self, command: &mut Command) -> Result<()> {
        for name in LOADER_NAMES {
            symlink(&self.library, self.folder.join(as_path(name)))?;
        }
        let folders = [self.folder.clone()].into_iter().chain(listed_in("LD_LIBRARY_PATH"));
        command.env("LD_LIBRARY_PATH", env::join_paths(folders).context("LD_LIBRARY_PATH cannot name it")?);
        Ok(())
    }
}

fn listed_in(variable: &str) -> Vec<PathBuf> {
    // An empty entry would mean the working directory.
    env::var_os(variable).filter(|list| !list.is_empty()).iter().flat_map(env::split_paths).collect()
}

fn as_path(name: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(name.to_bytes()))
}

/// The file that the dynamic linker finds for the loader of this name.
#[allow(unsafe_code)]
fn installed(name: &CStr) -> Option<PathBuf> {
    let mut folder = [0u8; libc::PATH_MAX as usize];
    // SAFETY: a loader starts no driver before its first call, and there is room for any path.
    let is_found = unsafe {
        let library = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY);
        !library.is_null() && libc::dlinfo(library, libc::RTLD_DI_ORIGIN, folder.as_mut_ptr().cast()) == 0
    };
    CStr::from_bytes_until_nul(&folder).ok().filter(|_| is_found).map(|folder| as_path(folder).join(as_path(name)))
}
