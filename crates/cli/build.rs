//! Builds the driver, for the executable to carry: `cargo install` copies nothing but executables.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const LIBRARY: &str = "libclarify.so";

fn main() -> io::Result<()> {
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rerun-if-changed=rules");
    // Clippy makes no executable, and cargo keeps the output of this script apart for it.
    if cfg!(clippy) {
        return fs::write(out.join(LIBRARY), []);
    }
    watch_driver_sources()?;
    // Cargo gives each choice of packages its own OUT_DIR, `PROFILE/build/NAME/out`. They share one nested build.
    let library = build_driver(&out.join("../../clarify-driver-nested"))?;
    fs::copy(library, out.join(LIBRARY)).map(drop)
}

fn variable(name: &str) -> OsString {
    env::var_os(name).expect("cargo sets this variable for build scripts")
}

fn watch_driver_sources() -> io::Result<()> {
    let watch = |path: &Path| println!("cargo::rerun-if-changed={}", path.display());
    watch(Path::new("../../Cargo.toml"));
    watch(Path::new("../../Cargo.lock"));
    for package in children_except("cli", Path::new(".."))?.iter().filter(|path| path.is_dir()) {
        children_except("tests", package)?.iter().for_each(|path| watch(path));
    }
    Ok(())
}

fn children_except(name: &str, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut children = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    children.retain(|path| !path.ends_with(name));
    Ok(children)
}

fn build_driver(folder: &Path) -> io::Result<PathBuf> {
    let (target, profile) = (variable("TARGET"), variable("PROFILE"));
    let status = Command::new(variable("CARGO"))
        .args(["build", "--locked", "--package", "clarify-driver", "--target"])
        .arg(&target)
        .args((profile == "release").then_some("--release"))
        // The outer cargo holds the locks of its own folders.
        .env("CARGO_TARGET_DIR", folder)
        .env("CARGO_BUILD_BUILD_DIR", folder)
        .status()?;
    if !status.success() {
        return Err(io::Error::other("the driver did not build: see `cargo build -p clarify-driver`"));
    }
    Ok(folder.join(target).join(profile).join(LIBRARY))
}
