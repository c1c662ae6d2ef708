//! Embeds the built-in library's OpenCL C sources, as a list of names and texts.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=opencl");
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("opencl");
    let mut list = String::new();
    for path in files_under(&root)? {
        // The list names no checkout, since several may share one build folder.
        let name = path.strip_prefix(&root)?;
        writeln!(list, r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/opencl/", {name:?}))),"#)?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("library.rs"), format!("&[\n{list}]"))?)
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}
