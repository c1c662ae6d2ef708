//! Starts `clarify`, and builds the C programs that it runs.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

/// How a command ended.
#[derive(Debug)]
pub struct Done {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub trait Finish {
    fn finish(&mut self) -> Done;
}

impl Finish for Command {
    fn finish(&mut self) -> Done {
        let output = self.output().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code().unwrap_or_else(|| panic!("{self:?}: {output:?}"));
        Done { status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

pub const CLARIFY: &str = env!("CARGO_BIN_EXE_clarify");

/// Stands for the user's cache folder.
pub const CACHE: &str = env!("CARGO_TARGET_TMPDIR");

pub fn clarify(arguments: &[&str]) -> Command {
    let mut command = Command::new(CLARIFY);
    command.args(arguments).env("XDG_CACHE_HOME", CACHE).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
    command
}

/// A run and its JSON report.
#[derive(Debug)]
pub struct Checked {
    pub done: Done,
    pub findings: Vec<Value>,
}

impl Checked {
    /// `rest` adds the other flags and the command.
    pub fn run(rest: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        Self::of("run", rest)
    }

    pub fn of(verb: &str, rest: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let report = NamedTempFile::new().unwrap();
        let done = rest(clarify(&[verb, "--format", "json", "--output"]).arg(report.path())).finish();
        let lines = fs::read_to_string(report).unwrap();
        Self { done, findings: lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect() }
    }

    pub fn check_in(folder: &Path, arguments: &[&str]) -> Self {
        let done = clarify(&["check", "--format=json"]).args(arguments).current_dir(folder).finish();
        Self { findings: done.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect(), done }
    }

    /// The main location of the first finding.
    pub fn place(&self) -> &Value {
        &self.findings[0]["locations"][0]
    }

    /// The exit status, and the rule of each finding.
    pub fn verdict(&self) -> (i32, Vec<&str>) {
        (self.done.status, self.findings.iter().map(|finding| finding["rule"].as_str().unwrap()).collect())
    }
}

/// A path from this package's folder.
pub fn in_package(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(in_package(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    assert!(!paths.is_empty(), "no .{extension} file in {folder}");
    paths
}

pub fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// The rules on a case's `// expect:` lines.
pub fn expected_rules(case: &Path) -> Vec<String> {
    let bytes = fs::read(case).unwrap();
    String::from_utf8_lossy(&bytes)
        .lines()
        .filter_map(|line| line.strip_prefix("// expect: "))
        .map(String::from)
        .collect()
}

pub fn python() -> PathBuf {
    let python = in_package("../../target/venv/bin/python");
    assert!(python.exists(), "PyOpenCL is not installed: run scripts/test");
    python
}

pub fn system_library(name: &str) -> PathBuf {
    let found = Command::new("cc").arg(format!("-print-file-name={name}")).finish().stdout;
    fs::canonicalize(found.trim_end()).unwrap_or_else(|_| panic!("{name} is not installed: run scripts/test"))
}

/// A compiled C program, linked to the system's loader if it calls OpenCL directly.
pub struct Program {
    path: PathBuf,
    _folder: TempDir,
}

impl Program {
    pub fn build(source: impl AsRef<Path>) -> Self {
        Self::build_with(source, &["-g"])
    }

    /// As [`Program::build`], with the compiler's flags.
    pub fn build_with(source: impl AsRef<Path>, flags: &[&str]) -> Self {
        let source = in_package("tests").join(source);
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(stem(&source));
        // A file that this process wrote might still be open in another test's child, and so refuse to run.
        let done = Command::new("cp").args([&compiled(&source, flags), &path]).finish();
        assert_eq!(done.status, 0, "{}", done.stderr);
        Self { path, _folder: folder }
    }
}

/// Compiles each source once, since several tests run the same cases.
fn compiled(source: &Path, flags: &[&str]) -> PathBuf {
    static MADE: Mutex<BTreeMap<String, Arc<OnceLock<PathBuf>>>> = Mutex::new(BTreeMap::new());
    let key = format!("{source:?} {flags:?} {:?}", fs::read(source).unwrap());
    let name = format!("compiled-{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(key));
    let made = MADE.lock().unwrap().entry(name.clone()).or_default().clone();
    let compile = || {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let libraries = ["-Wl,--as-needed", "-lOpenCL", "-lEGL", "-lGL", "-lX11", "-pthread", "-ldl"];
        let done = Command::new("cc").arg("-o").args([&path, source]).args(flags).args(libraries).finish();
        assert_eq!(done.status, 0, "{}", done.stderr);
        path
    };
    made.get_or_init(compile).clone()
}

impl AsRef<OsStr> for Program {
    fn as_ref(&self) -> &OsStr {
        self.path.as_os_str()
    }
}

/// A user's working directory.
pub struct Folder(TempDir);

impl Folder {
    /// Holds these paths, with these contents.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, contents) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), contents).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn clarify(&self, arguments: &[&str]) -> Done {
        clarify(arguments).current_dir(&self.0).finish()
    }

    pub fn check(&self, arguments: &[&str]) -> Checked {
        Checked::check_in(self.0.path(), arguments)
    }
}
