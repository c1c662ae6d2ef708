//! Has a driver build a captured program, whose headers may be nowhere on this machine.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::ptr::{null, null_mut};
use std::{fs, io};

use clarify_api::sys::*;
use clarify_api::{Result, error};
use clarify_binary::{Recipe, Unit};
use clarify_front::{MacroOption, Options};
use clarify_layer::calls::*;
use clarify_report::journal::Settings;

use super::{Player, c_string, call};

/// The working directory lies so deep in the headers' folder, to leave room for `..`.
const DEPTH: usize = 16;

impl Player<'_> {
    pub fn build(&self, recipe: &Recipe) -> Result<cl_program> {
        let (driver, context, devices, data) = (self.driver, self.context, &raw const self.device, null_mut());
        let mut programs = Vec::new();
        for (unit, _) in &recipe.0 {
            let cannot_unpack = |error| error!(CL_OUT_OF_HOST_MEMORY, "cannot unpack its headers: {error}");
            let folder = tempfile::tempdir_in(Settings::folder().unwrap_or_default()).map_err(cannot_unpack)?;
            unpack_headers(unit, folder.path()).map_err(cannot_unpack)?;
            let (program, options) = (self.create(unit)?, c_string(options(unit, folder.path()))?);
            let (options, headers, header_names) = (options.as_ptr(), null(), null_mut());
            let built = match recipe.0.len() {
                1 => call(driver, clBuildProgram { program, count: 1, devices, options, notify: None, data }),
                _ => call(
                    driver,
                    clCompileProgram {
                        program,
                        count: 1,
                        devices,
                        options,
                        header_count: 0,
                        headers,
                        header_names,
                        notify: None,
                        data,
                    },
                ),
            };
            built.map_err(|failure| {
                error!(failure.code, "the driver cannot build it:\n{}", driver.build_log(program, self.device))
            })?;
            programs.push(program);
        }
        let (input_count, inputs, options) = (programs.len() as cl_uint, programs.as_ptr(), null());
        match programs[..] {
            [only] => Ok(only),
            _ => call(
                driver,
                clLinkProgram { context, count: 1, devices, options, input_count, inputs, notify: None, data },
            ),
        }
    }

    fn create(&self, unit: &Unit) -> Result<cl_program> {
        let (context, mut start, length) = (self.context, unit.source.as_ptr().cast(), unit.source.len());
        let Some(specialisation) = &unit.specialisation else {
            return call(
                self.driver,
                clCreateProgramWithSource { context, count: 1, strings: &mut start, lengths: &length },
            );
        };
        let program = call(self.driver, clCreateProgramWithIL { context, code: start.cast(), size: length })?;
        for (&id, value) in specialisation {
            let (size, value) = (value.len(), value.as_ptr().cast());
            call(self.driver, clSetProgramSpecializationConstant { program, id, size, value })?;
        }
        Ok(program)
    }
}

/// Where a path of the program's machine lies in `root`. No path leads out of it.
fn within(root: &Path, path: &Path) -> PathBuf {
    let mut parts: Vec<&OsStr> = if path.is_absolute() { Vec::new() } else { vec!["_".as_ref(); DEPTH] };
    for component in path.components() {
        match component {
            Component::Normal(part) => parts.push(part),
            Component::ParentDir => _ = parts.pop(),
            _ => {}
        }
    }
    root.join(PathBuf::from_iter(parts))
}

fn unpack_headers(unit: &Unit, root: &Path) -> io::Result<()> {
    fs::create_dir_all(within(root, "".as_ref()))?;
    unit.includes.iter().flatten().chain(&unit.headers).try_for_each(|(name, text)| {
        let path = within(root, OsStr::from_bytes(name).as_ref());
        fs::create_dir_all(path.parent().unwrap_or(root)).and_then(|()| fs::write(path, text))
    })
}

/// Only the standard ones: a capture may come from anybody, and a compiler has options that run programs.
fn options(unit: &Unit, root: &Path) -> String {
    let (given, _) = Options::parse_known(&unit.options).unwrap_or_default();
    let quoted = |text: &str| match text.replace('"', "\\\"") {
        plain if !plain.contains(char::is_whitespace) => plain,
        spaced => format!("\"{spaced}\""),
    };
    let macros = given.macros.iter().map(|option| match option {
        MacroOption::Define(text) => format!("-D{}", quoted(text)),
        MacroOption::Undefine(text) => format!("-U{}", quoted(text)),
    });
    let folders = given.include_dirs.iter().map(PathBuf::as_path).chain(["".as_ref()]);
    let folders = folders.map(|folder| format!("-I{}", quoted(&within(root, folder).to_string_lossy())));
    let version = given.std.map(|version| format!("-cl-std=CL{version}"));
    given.switch_words().map(str::to_owned).chain(version).chain(macros).chain(folders).collect::<Vec<_>>().join(" ")
}
