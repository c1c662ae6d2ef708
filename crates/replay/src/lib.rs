//! Runs copies of launches on the built-in device, as the device that they were meant for.
//!
//! [`serve`] takes them from a running program, and [`replay`] from a capture. Either is the work of a process of its own, which
//! can be ended at any time without harm to the program.

mod capturing;
mod compare;
mod ledger;
mod memory;
mod replayer;
mod run;
mod sensitivity;
mod server;
mod vary;

use clarify_capture::Capture;
use clarify_report::journal::{self, Settings};
use clarify_report::text::counted;
use ledger::Unwritten;
pub use replayer::Verdict;
use replayer::{Job, Replayer};
pub use server::serve;

/// Judges a capture. The host then reads every output, as the program may have.
pub fn replay(capture: &Capture, settings: &Settings) -> Result<Verdict, String> {
    let (mut replayer, snapshot) = (Replayer::new(settings), &capture.snapshot);
    let mut unwritten: Vec<_> = snapshot.stores.iter().map(|store| Unwritten::of(&store.unwritten)).collect();
    let program = replayer.load(capture.program.digest(), || Ok(capture.program.0.clone()))?;
    replayer.judge_source(&program);
    let verdict =
        replayer.replay(Job { program: &program, snapshot, data: capture.data, is_guarded: false }, &mut unwritten)?;
    snapshot.outputs().for_each(|(_, view)| unwritten[view.store].show_to_host(&view.bytes));
    journal::count_program();
    journal::count_launch();
    Ok(verdict)
}

/// Reports where another device's outputs differ from ours. `outputs` has the bytes of each that the snapshot lists.
pub fn compare(capture: &Capture, settings: &Settings, device: &str, outputs: &[Vec<u8>]) -> Result<(), String> {
    let snapshot = &capture.snapshot;
    let program = Replayer::new(settings).load(capture.program.digest(), || Ok(capture.program.0.clone()))?;
    let unwritten: Vec<_> = snapshot.stores.iter().map(|store| Unwritten::of(&store.unwritten)).collect();
    let job = Job { program: &program, snapshot, data: capture.data, is_guarded: false };
    if vary::against_device(job, &unwritten, device, outputs)? {
        let outputs = counted(outputs.len() as u64, "output", "outputs");
        journal::remark(format!(
            "{device} and the built-in device agree on the {outputs} of kernel `{}`",
            snapshot.kernel
        ));
    }
    Ok(())
}
