//! Tells the linker what a library that stands in for the OpenCL loader needs.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=versions.map");
    println!("cargo::rustc-check-cfg=cfg(symbol_versions)");
    // Our own calls must not bind to a loader's `cl*` symbols, and our threads outlive a `dlclose`.
    link_with("-Wl,-Bsymbolic,-z,nodelete");

    // GNU ld refuses named versions beside the anonymous version script that rustc passes. LLD takes both.
    let Some(folder) = folder_of_bundled_lld() else {
        println!("cargo::warning=this Rust has no LLD, so programs will warn that libOpenCL.so.1 has no versions");
        return;
    };
    link_with(&format!("-B{}", folder.display()));
    link_with("-fuse-ld=lld");
    link_with("-Xlinker");
    // The argument names no checkout, since several may share one build folder.
    let script = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("versions.map");
    fs::copy("versions.map", &script).expect("the build folder can be written");
    link_with(&format!("--version-script={}", script.display()));
    println!("cargo::rustc-cfg=symbol_versions");
}

fn link_with(argument: &str) {
    println!("cargo::rustc-cdylib-link-arg={argument}");
}

fn folder_of_bundled_lld() -> Option<PathBuf> {
    let output = Command::new(env::var_os("RUSTC")?).args(["--print", "target-libdir"]).output().ok()?;
    let folder = PathBuf::from(String::from_utf8(output.stdout).ok()?.trim_end()).with_file_name("bin/gcc-ld");
    folder.join("ld.lld").exists().then_some(folder)
}
