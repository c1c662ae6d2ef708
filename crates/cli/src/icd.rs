//! `clarify icd`: registers the built-in device as an ordinary driver.
//!
//! Loaders have no folder for one user's drivers. So by default we make one, which also links to the system's.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clarify_report::text::printable_lines;

use crate::driver;

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const ENTRY: &str = "clarify.icd";

/// Register the built-in device as an ordinary driver for this user, with no checks
#[derive(Args)]
pub struct Icd {
    /// Register it in a folder that your loader already reads, such as $CONDA_PREFIX/etc/OpenCL/vendors
    #[arg(long, value_name = "FOLDER")]
    vendors: Option<PathBuf>,

    /// Undo that
    #[arg(long)]
    remove: bool,
}

struct Registration {
    home: PathBuf,
    vendors: PathBuf,
    /// Whether `vendors` is the folder that we make.
    is_own: bool,
}

impl Icd {
    pub fn execute(self) -> Result<u8> {
        let home = driver::lasting_folder("icd")?;
        let is_own = self.vendors.is_none();
        let vendors = path::absolute(self.vendors.unwrap_or_else(|| home.join("vendors")))?;
        let registration = Registration { home, vendors, is_own };
        let done = if self.remove { registration.remove() } else { registration.add() };
        let said = done.with_context(|| format!("cannot change {}", registration.entry().display()))?;
        write!(io::stdout(), "{}", printable_lines(&said))?;
        Ok(0)
    }
}

impl Registration {
    fn entry(&self) -> PathBuf {
        self.vendors.join(ENTRY)
    }

    fn contents(&self) -> Vec<u8> {
        [self.home.join(driver::LIBRARY_NAME).as_os_str().as_bytes(), b"\n"].concat()
    }

    /// Fails if the entry is somebody else's.
    fn exists(&self) -> Result<bool> {
        let found = match fs::read(self.entry()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            found => found?,
        };
        ensure!(found == self.contents(), "this command did not make it, so it is left as it is");
        Ok(true)
    }

    fn add(&self) -> Result<String> {
        let exists = self.exists()?;
        driver::install(&self.home).with_context(|| format!("cannot put the driver in {}", self.home.display()))?;
        if self.is_own {
            self.link_system_drivers()?;
        }
        if !exists {
            let readable = Permissions::from_mode(0o644);
            let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(&self.vendors)?;
            file.write_all(&self.contents())?;
            file.persist_noclobber(self.entry())?;
        }
        // Some versions of Khronos's loader append a file's name to the folder without a slash.
        let folder = shlex::try_quote(&self.vendors.join("").to_string_lossy())?.into_owned();
        let registered = format!("Registered the device in {}.\n", self.entry().display());
        Ok(match self.is_own {
            true => format!(
                "{registered}Programs see it beside the system's drivers once you add this to your shell's profile:\n\n    \
                 export OCL_ICD_VENDORS={folder}\n\nTo undo it, delete that line and run `clarify icd --remove`.\n"
            ),
            false => format!("{registered}To undo it, run `clarify icd --remove --vendors {folder}`.\n"),
        })
    }

    fn link_system_drivers(&self) -> io::Result<()> {
        fs::create_dir_all(&self.vendors)?;
        self.unlink_system_drivers()?;
        for driver in fs::read_dir(SYSTEM_VENDORS).into_iter().flatten().flatten() {
            let link = self.vendors.join(driver.file_name());
            if driver.file_name() != ENTRY && link.symlink_metadata().is_err() {
                symlink(driver.path(), link)?;
            }
        }
        Ok(())
    }

    fn unlink_system_drivers(&self) -> io::Result<()> {
        let is_ours = |link: &PathBuf| link.read_link().is_ok_and(|to| to.parent() == Some(Path::new(SYSTEM_VENDORS)));
        fs::read_dir(&self.vendors)?.flatten().map(|entry| entry.path()).filter(is_ours).try_for_each(fs::remove_file)
    }

    /// The library stays, since another folder may name it.
    fn remove(&self) -> Result<String> {
        if !self.exists()? {
            return Ok(format!("The device is not registered in {}.\n", self.vendors.display()));
        }
        fs::remove_file(self.entry())?;
        let library = self.home.display();
        Ok(format!(
            "Removed {}.\nIf the device is registered nowhere else, delete {library}.\n",
            self.entry().display()
        ))
    }
}
