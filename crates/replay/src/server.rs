//! Takes launches from the spool for as long as the program runs, within a budget of time.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use clarify_capture::spool::{self, Opened, Spooled, Stage, Status, Stream};
use clarify_report::journal::{self, Settings};
use parking_lot::Mutex;

use crate::ledger::{Ledger, Unwritten};
use crate::replayer::{Job, Replayer, Verdict, assume_written};

const PAUSE: Duration = Duration::from_millis(10);
/// Launches that are not their kernel's first may take this long, and a share of the time that the program has run.
const ALLOWANCE: Duration = Duration::from_secs(2);
const SHARE: u32 = 10;
/// For one launch with its compilation, and for all that are left when the program has ended.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long the vendor's launch may go on once it is known to wait for what may never come.
const GRACE: Duration = Duration::from_secs(10);
const NICENESS: i32 = 5;

/// The kernel that is being replayed, and since when.
type Current = Arc<Mutex<Option<(String, Instant)>>>;

struct Server<'a> {
    spool: PathBuf,
    replayer: Replayer<'a>,
    is_exhaustive: bool,
    began: Instant,
    /// When the program ended.
    ended: Arc<OnceLock<Instant>>,
    repeats_took: Duration,
    current: Current,
}

/// Returns once standard input has ended and the spool is empty. If a launch takes too long, the process ends with a failure
/// instead, and another must take its place.
pub fn serve(run: &Path, settings: &Settings) -> io::Result<()> {
    journal::attach_as_replayer();
    // SAFETY: it only lowers this process's priority.
    unsafe { libc::nice(NICENESS) };
    let mut server = Server {
        spool: run.join(Settings::SPOOL),
        replayer: Replayer::new(settings),
        is_exhaustive: settings.replay.as_ref().is_some_and(|replay| replay.is_exhaustive),
        began: Instant::now(),
        ended: Arc::default(),
        repeats_took: Duration::ZERO,
        current: Arc::default(),
    };
    let (ended, current) = (Arc::clone(&server.ended), Arc::clone(&server.current));
    let own = thread::current();
    thread::spawn(move || {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        ended.get_or_init(Instant::now);
        own.unpark();
    });
    (!server.is_exhaustive).then(|| thread::spawn(move || watch(&current)));

    let mut streams = BTreeMap::<Stream, (u64, Ledger)>::new();
    loop {
        let (is_last, mut is_idle) = (server.ended.get().is_some(), true);
        for (stream, number) in Stream::list(&server.spool)? {
            // A listing may miss a file that is made meanwhile, but a second one cannot miss an older.
            let earliest = || {
                let files = Stream::list(&server.spool).unwrap_or_default();
                files.into_iter().filter(|file| file.0 == stream).map(|file| file.1).min().unwrap_or(number)
            };
            let (next, ledger) = streams.entry(stream).or_insert_with(|| (earliest(), Ledger::default()));
            while server.take(stream, *next, ledger, is_last) {
                (*next, is_idle) = (*next + 1, false);
            }
        }
        if is_last {
            return Ok(());
        }
        is_idle.then(|| thread::park_timeout(PAUSE));
    }
}

fn watch(current: &Current) {
    loop {
        thread::sleep(PATIENCE / 60);
        if let Some((kernel, _)) = current.lock().as_ref().filter(|(_, since)| since.elapsed() > PATIENCE) {
            left_out(kernel, &format!("took more than {} seconds; `--replay-all` waits for it", PATIENCE.as_secs()));
            // SAFETY: it ends the process without the exit handlers, which would wait for the launch.
            unsafe { libc::_exit(1) };
        }
    }
}

fn left_out(kernel: &str, reason: &str) {
    journal::not_checked(format!("replay: kernel `{kernel}` was left out, since it {reason}"));
}

impl Server<'_> {
    /// Says whether the file was ready. If this `is_last` look, nothing more will come to it.
    fn take(&mut self, stream: Stream, number: u64, ledger: &mut Ledger, is_last: bool) -> bool {
        let path = stream.path(&self.spool, number);
        let Ok(opened) = Opened::new(&path) else { return false };
        // A failure is told before the end of the copy, and so is read after it.
        let [is_copied, is_accepted, is_void] =
            [Stage::Copied, Stage::Accepted, Stage::Void].map(|stage| opened.status.has_reached(stage));
        let is_ready = is_copied && is_accepted || is_void || is_last;
        let Some(Ok((entry, data))) = is_ready.then(|| opened.read()) else { return false };
        _ = fs::remove_file(&path);
        entry.changes.into_iter().for_each(|change| ledger.apply(change));
        let Some(launch) = entry.launch else { return true };
        let mut unwritten: Vec<_> = launch.ids.iter().map(|&id| ledger.take(id)).collect();
        let verdict = match () {
            () if is_void => Ok(None),
            () if is_copied => self.replay(&launch, &data, &mut unwritten),
            () if launch.is_first => Err("had not begun when the program ended".to_owned()),
            () => Ok(None),
        };
        let verdict = verdict.inspect_err(|reason| left_out(&launch.snapshot.kernel, reason)).ok().flatten();
        if verdict.is_none() || launch.is_gated {
            assume_written(&launch.snapshot, &mut unwritten);
        }
        launch.ids.iter().zip(unwritten).for_each(|(&id, unwritten)| ledger.put(id, unwritten));
        if verdict == Some(Verdict::MayHang) {
            self.end_if_hung(&launch.snapshot.kernel, &opened.status, stream, &path);
        }
        true
    }

    /// `None` if there is no time for it.
    fn replay(
        &mut self,
        launch: &Spooled,
        data: &[u8],
        unwritten: &mut [Unwritten],
    ) -> Result<Option<Verdict>, String> {
        let is_late = self.ended.get().is_some_and(|ended| ended.elapsed() > PATIENCE);
        let ran = self.ended.get().map_or_else(Instant::now, |&ended| ended).saturating_duration_since(self.began);
        match launch.is_first {
            _ if self.is_exhaustive => {}
            true if is_late => return Err("was still waiting long after the program's end; try `--replay-all`".into()),
            false if is_late || self.repeats_took > ALLOWANCE + ran / SHARE => return Ok(None),
            _ => {}
        }
        let (snapshot, began) = (&launch.snapshot, Instant::now());
        *self.current.lock() = Some((snapshot.kernel.clone(), began));
        let path = spool::program_path(&self.spool, launch.program);
        let program =
            self.replayer.load(launch.program, || fs::read(path).map_err(|error| format!("is lost: {error}")));
        // Writes that are enqueued later, or that are never seen, may have come first.
        let mut none = vec![Unwritten::default(); unwritten.len()];
        let untracked = snapshot.stores.iter().zip(&mut *unwritten).filter(|(store, _)| !store.is_tracked);
        untracked.for_each(|(_, unwritten)| *unwritten = Unwritten::default());
        let verdict = program.and_then(|program| {
            let job = Job { program: &program, snapshot, data, is_guarded: launch.is_guarded };
            self.replayer.replay(job, if launch.is_gated { &mut none } else { unwritten })
        });
        *self.current.lock() = None;
        self.repeats_took += if launch.is_first { Duration::ZERO } else { began.elapsed() };
        verdict.map(Some)
    }

    /// Nothing else can end a vendor's launch, and the report would never come.
    fn end_if_hung(&self, kernel: &str, status: &Status, stream: Stream, path: &Path) {
        let since = Instant::now();
        while !status.has_reached(Stage::Ended) && self.ended.get().is_none() && since.elapsed() < GRACE {
            thread::sleep(PAUSE);
        }
        // The number may be another process's by now, or in another namespace. Only ours maps this file.
        let name = path.file_name().unwrap_or_default().as_bytes();
        let maps = fs::read(format!("/proc/{}/maps", stream.process)).unwrap_or_default();
        if since.elapsed() >= GRACE && maps.windows(name.len()).any(|it| it == name) {
            journal::remark(format!("Clarify ended the program, since kernel `{kernel}` was not going to end"));
            // SAFETY: it only sends a signal.
            unsafe { libc::kill(stream.process.cast_signed(), libc::SIGKILL) };
        }
    }
}
