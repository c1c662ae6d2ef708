//! The opened LLVM, which is entered for each use so that an exit cannot destroy it meanwhile.

use std::ffi::c_void;
use std::ops::Deref;
use std::sync::OnceLock;
use std::time::Duration;
use std::{fs, mem, thread};

use libloading::Library;

use crate::api::Api;
use crate::{exit, search};

const TIME_TO_EXIT: Duration = Duration::from_secs(3);

struct Opened {
    api: Api,
    description: String,
    /// The size and date of its file.
    stamp: String,
}

pub struct Entered {
    opened: &'static Opened,
    _user: exit::User,
}

impl Entered {
    pub fn description(&self) -> &str {
        &self.opened.description
    }

    /// Tells this build of LLVM from any other.
    pub fn identity(&self) -> String {
        format!("{} {}", self.opened.description, self.opened.stamp)
    }
}

impl Deref for Entered {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.opened.api
    }
}

/// While the process exits, this first leaves it time to end, so that a thread which is still at work sees no error.
pub fn enter() -> Result<Entered, String> {
    try_enter()?.ok_or_else(|| {
        thread::sleep(TIME_TO_EXIT);
        "a kernel cannot be compiled while the program is exiting".to_owned()
    })
}

/// `None` once LLVM is retired.
pub fn try_enter() -> Result<Option<Entered>, String> {
    static OPENED: OnceLock<Result<Opened, String>> = OnceLock::new();
    let Some(user) = exit::admit() else { return Ok(None) };
    let opened = OPENED.get_or_init(|| search::open(bind)).as_ref().map_err(String::clone)?;
    Ok(Some(Entered { opened, _user: user }))
}

fn bind(library: Library) -> Result<Opened, libloading::Error> {
    let api = Api::look_up(&library)?;
    let target = if cfg!(target_arch = "aarch64") { "AArch64" } else { "X86" };
    // SAFETY: this function came with LLVM 15 and only its presence matters. The others take nothing, and may be
    // called again by whoever else uses the library.
    unsafe {
        library.get::<unsafe extern "C" fn()>(b"LLVMPointerTypeInContext")?;
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
            library.get::<unsafe extern "C" fn()>(format!("LLVMInitialize{target}{part}").as_bytes())?();
        }
    }
    exit::retire_before_destructors();
    let opened = describe(&library, api);
    mem::forget(library);
    Ok(opened)
}

fn describe(library: &Library, api: Api) -> Opened {
    // The function that tells the version came with LLVM 16.
    let (mut major, mut minor, mut patch) = (15, 0, 0);
    // SAFETY: that is its type.
    unsafe {
        if let Ok(version) = library.get::<unsafe extern "C" fn(*mut u32, *mut u32, *mut u32)>(b"LLVMGetVersion") {
            version(&mut major, &mut minor, &mut patch);
        }
    }
    let path = search::file_of(api.LLVMContextCreate as *const c_void).unwrap_or_default();
    let stamp = format!("{:?}", fs::metadata(&path).map(|file| (file.len(), file.modified())));
    Opened { api, description: format!("LLVM {major}.{minor} ({})", path.display()), stamp }
}
