//! What the `clarify` command calls in a process of its own, to replay launches. Each gives an exit status.

use std::ffi::{CStr, OsStr};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use clarify_api::on_large_stack;
use clarify_api::sys::c_char;
use clarify_capture::Capture;
use clarify_layer::Beneath;
use clarify_replay::Verdict;
use clarify_report::journal::{self, Settings};
use clarify_report::text::printable_lines;

use crate::{player, system};

const FAILED: u8 = 125;

fn run(work: impl FnOnce(&Settings) -> Result<(), String> + Send) -> u8 {
    clarify_api::record_panics(|message| journal::failure(message));
    let outcome = on_large_stack(|| work(Settings::current().ok_or("this is no run of Clarify's")?)).flatten();
    outcome.inspect_err(|error| eprintln!("clarify: {}", printable_lines(error))).map_or(FAILED, |()| 0)
}

#[unsafe(no_mangle)]
extern "C" fn clarify_serve_replays() -> u8 {
    let folder = Settings::folder().unwrap_or_default();
    run(|settings| clarify_replay::serve(&folder, settings).map_err(|error| format!("cannot read the spool: {error}")))
}

/// The capture also runs on an installed driver if the run has a link to the loader.
///
/// # Safety
/// `path` is a string.
#[unsafe(no_mangle)]
unsafe extern "C" fn clarify_replay_capture(path: *const c_char, compares: bool) -> u8 {
    // SAFETY: as the caller promises.
    let path = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes()));
    run(|settings| {
        replay(path, compares, settings).map_err(|error| format!("cannot replay {}: {error}", path.display()))
    })
}

fn replay(path: &Path, compares: bool, settings: &Settings) -> Result<(), String> {
    let bytes = fs::read(path).map_err(|error| error.to_string())?;
    let capture = Capture::read(&bytes).map_err(|damage| damage.to_string())?;
    let of_kernel = |reason| format!("kernel `{}` {reason}", capture.snapshot.kernel);
    let verdict = clarify_replay::replay(&capture, settings).map_err(of_kernel)?;
    let Some(loader) = *system::LOADER else { return Ok(()) };
    if verdict == Verdict::MayHang {
        journal::not_checked(of_kernel("was not run on the driver, where it might never end".to_owned()));
        return Ok(());
    }
    // SAFETY: a loader's table is as the specification says, and its library stays.
    let played = player::play(&unsafe { Beneath::new(loader) }, &capture).map_err(|error| error.reason.to_string())?;
    journal::remark(of_kernel(format!("ran on {}", played.device)));
    if compares {
        clarify_replay::compare(&capture, settings, &played.device, &played.outputs).map_err(of_kernel)?;
    }
    Ok(())
}
