//! Finds LLVM: the library that `CLARIFY_LLVM` names, the one that a release carries, or else the newest on the
//! system or in a Rust toolchain.

use std::cmp::Reverse;
use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::{Error, Library};

const OLDEST: u32 = 15;
/// The dynamic linker can only be asked for a name, so the names need an end.
const NEWEST: u32 = 30;

/// No other program asks for this name, so the file may lie on a search path.
pub const CARRIED_LLVM: &str = "libLLVM-clarify.so";

pub fn open<T>(bind: impl Fn(Library) -> Result<T, Error>) -> Result<T, String> {
    // SAFETY: LLVM's initialisers touch only its own state.
    let load = |path: &Path| unsafe { Library::new(path) }.and_then(&bind);
    if let Some(chosen) = std::env::var_os("CLARIFY_LLVM").filter(|path| !path.is_empty()).map(PathBuf::from) {
        return load(&chosen).map_err(|error| {
            format!("CLARIFY_LLVM must name the shared library of LLVM {OLDEST} or later, or be unset: {error}")
        });
    }
    let mut candidates: Vec<_> = in_rust_toolchains().chain(on_the_system()).collect();
    candidates.sort_by_key(|&(version, _)| Reverse(version));
    let mut paths = carried_llvm().into_iter().chain(candidates.into_iter().map(|(_, path)| path));
    paths.find_map(|path| load(&path).ok()).ok_or_else(|| {
        format!(
            "running kernels needs LLVM {OLDEST} or later, and none was found. Install it (on Debian or Ubuntu: \
             `apt install libllvm15`), or set CLARIFY_LLVM to the path of its shared library"
        )
    })
}

/// A release has it in `lib/clarify` beside its `bin`, and links to it from beside each copy of the driver.
pub fn carried_llvm() -> Option<PathBuf> {
    let driver = file_of(carried_llvm as *const c_void).filter(|file| file.is_absolute());
    let executable = std::env::current_exe().ok().map(|file| file.with_file_name("../lib/clarify").join(CARRIED_LLVM));
    let places = driver.map(|file| file.with_file_name(CARRIED_LLVM)).into_iter().chain(executable);
    places.flat_map(std::fs::canonicalize).next()
}

/// The loaded file that has this code.
pub fn file_of(code: *const c_void) -> Option<PathBuf> {
    // SAFETY: if `dladdr` succeeds it fills in a name, which is copied at once.
    unsafe {
        let mut place: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(code, &mut place) != 0)
            .then(|| OsStr::from_bytes(CStr::from_ptr(place.dli_fname).to_bytes()).into())
    }
}

fn on_the_system() -> impl Iterator<Item = (u32, PathBuf)> {
    let names = |v: u32| [format!("libLLVM.so.{v}.1"), format!("libLLVM-{v}.so.1"), format!("libLLVM-{v}.so")];
    (OLDEST..=NEWEST).flat_map(move |version| names(version).map(|name| (version, name.into())))
}

fn in_rust_toolchains() -> impl Iterator<Item = (u32, PathBuf)> {
    let rustup =
        std::env::var_os("RUSTUP_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".rustup")));
    let toolchains = rustup.into_iter().flat_map(|rustup| entries(rustup.join("toolchains")));
    toolchains.flat_map(|toolchain| entries(toolchain.join("lib"))).filter_map(|path| {
        let name = path.file_name()?.to_str()?;
        let versioned = name.strip_prefix("libLLVM.so.").or(name.strip_prefix("libLLVM-"))?;
        let version = versioned.split(['.', '-']).next()?.parse().ok()?;
        (version >= OLDEST).then_some((version, path))
    })
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
