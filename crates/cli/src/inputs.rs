//! The files that no output may replace: those that a command reads, and any that holds source code.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clarify_report::Config;
use clarify_report::text::decode;

use crate::replace::links;

const SOURCE_SUFFIXES: &str = "cl ocl spv clh clcpp c h cc hh cpp hpp cxx hxx inc inl cu cuh hip glsl comp metal py pyx \
    ipynb mako rs go java jl js ts cs lua rb pl sh f f90 m mm cmake mk";

/// How a line of a kernel, a header or a script can start, and an executable. No line of a report starts so.
const SOURCE_STARTS: [&str; 8] =
    ["#include", "#define", "#if", "#pragma", "#!/", "__kernel ", "kernel void", "\x7fELF"];
const SEARCHED_BYTES: u64 = 64 << 10;

/// What all the paths to one file have in common.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    Existing { device: u64, inode: u64 },
    Absent(PathBuf),
}

impl Identity {
    pub fn of(path: &Path) -> Self {
        if let Ok(metadata) = fs::metadata(path) {
            return Self::Existing { device: metadata.dev(), inode: metadata.ino() };
        }
        let target = Path::new(".").join(links(path).last().unwrap_or_default());
        let in_real_folder = || Some(fs::canonicalize(target.parent()?).ok()?.join(target.file_name()?));
        Self::Absent(in_real_folder().unwrap_or(target))
    }
}

/// Each with what it is to the command, such as "a kernel to check".
#[derive(Default)]
pub struct Inputs(HashMap<Identity, &'static str>);

impl Inputs {
    pub fn add(&mut self, role: &'static str, paths: impl IntoIterator<Item: AsRef<Path>>) {
        for path in paths {
            self.0.entry(Identity::of(path.as_ref())).or_insert(role);
        }
    }

    /// The `clarify.toml`, and every profile that it names.
    pub fn add_config(&mut self, config: &Config) {
        self.add("the project's settings", [config.folder().join(Config::FILE)]);
        self.add("a profile", config.all_profiles().map(|name| config.folder().join(name)));
    }

    /// Fails if writing to `output` would destroy something that is not an earlier output.
    pub fn protect_from(&self, output: &Path) -> Result<()> {
        match self.0.get(&Identity::of(output)) {
            _ if !output.is_file() => {}
            Some(role) => bail!("it is {role}; name another file"),
            None if is_source(output) => bail!("it is a source file; name another file"),
            None => {}
        }
        Ok(())
    }
}

fn is_source(file: &Path) -> bool {
    let is_named_so = |path: PathBuf| {
        let suffix = path.extension().unwrap_or_default();
        path.ends_with(Config::FILE) || SOURCE_SUFFIXES.split(' ').any(|known| suffix.eq_ignore_ascii_case(known))
    };
    let mut head = Vec::new();
    // What cannot be read goes by its name alone.
    let _ = File::open(file).and_then(|file| file.take(SEARCHED_BYTES).read_to_end(&mut head));
    let text = decode(&head);
    links(file).any(is_named_so) || text.lines().any(|line| SOURCE_STARTS.iter().any(|start| line.starts_with(start)))
}
