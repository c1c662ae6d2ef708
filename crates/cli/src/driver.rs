//! The shared library that this executable carries, and how a program comes to load it.
//!
//! The library is itself a complete `libOpenCL`. Put first on the search path, it serves programs that link to or
//! `dlopen` a loader by name, whichever is installed, and even if none is. A loader found in another way, such as
//! the one inside PyOpenCL's wheel, is told that the library is the only driver.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use rustix::fs::{StatVfsMountFlags, statvfs};

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libclarify.so"));

pub struct Driver {
    folder: PathBuf,
}

impl Driver {
    /// Unpacks into a new folder. Its name is given to nobody before it is complete.
    pub fn unpack(folder: PathBuf) -> Result<Self> {
        fs::create_dir(&folder)?;
        ensure!(!statvfs(&folder)?.f_flag.contains(StatVfsMountFlags::NOEXEC), "its file system is mounted noexec");
        let library = folder.join("libclarify.so");
        fs::write(&library, LIBRARY)?;
        fs::write(folder.join("clarify.icd"), [library.as_os_str().as_bytes(), b"\n"].concat())?;
        for loader in ["libOpenCL.so.1", "libOpenCL.so"] {
            symlink(&library, folder.join(loader))?;
        }
        Ok(Self { folder })
    }

    /// Makes the built-in device the command's only platform.
    pub fn expose_to(&self, command: &mut Command) -> Result<()> {
        command.env("LD_LIBRARY_PATH", first_on_search_path(&self.folder)?);
        // Some versions of Khronos's loader append a file's name to this without a slash.
        command.env("OCL_ICD_VENDORS", self.folder.join(""));
        // This adds drivers to those above. Naming ours here too would make ocl-icd list it twice.
        command.env_remove("OCL_ICD_FILENAMES");
        Ok(())
    }
}

fn first_on_search_path(folder: &Path) -> Result<OsString> {
    // An empty entry would mean the working directory.
    let others = env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty());
    let folders = [folder.to_owned()].into_iter().chain(others.iter().flat_map(env::split_paths));
    env::join_paths(folders).context("LD_LIBRARY_PATH cannot name it")
}
