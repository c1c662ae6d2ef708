//! This process's files in the spool, from their creation until the replayer has taken them.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Once, OnceLock};
use std::time::{Duration, SystemTime};
use std::{fs, io, mem, process, thread};

use clarify_api::Result;
use clarify_api::sys::*;
use clarify_capture::StoredProgram;
use clarify_capture::spool::{self, Change, Entry, Spooled, Stage, Status, Stream};
use clarify_emit::Refusal;
use clarify_report::journal::Settings;
use memmap2::MmapMut;
use parking_lot::Mutex;

use crate::builds::Built;
use crate::calls::clFlush;
use crate::chain::beneath;
use crate::owned::Owned;
use crate::{exit, inside_driver, objects};

pub const MOST_WAITING_BYTES: u64 = 256 << 20;
const MOST_WAITING_FILES: usize = 1024;
/// Launches that are not their kernel's first may fill so small a part of those.
const REPEATS_SHARE: u64 = 2;
/// So many changes get a file, though no launch has come.
const MOST_CHANGES: usize = 4096;

static SPOOL: LazyLock<PathBuf> = LazyLock::new(|| Settings::folder().unwrap_or_default().join(Settings::SPOOL));
static WRITER: Mutex<Option<Writer>> = Mutex::new(None);
/// Apart from the writer, since any object's end may add one.
static CHANGES: Mutex<Vec<Change>> = Mutex::new(Vec::new());
/// The driver is never called while this is held, since its callbacks could wait for it.
static RUNNING: Mutex<Vec<Watched>> = Mutex::new(Vec::new());

struct Writer {
    stream: Stream,
    next: u64,
    /// The number of each file that may still be there, and its bytes.
    waiting: VecDeque<(u64, u64)>,
}

/// A file whose launch has not ended.
struct Progress {
    status: Status,
    /// Until the driver has filled it.
    room: Mutex<Option<MmapMut>>,
}

/// An event, and the stage that its end brings. Callbacks tell of that first, unless the driver is late with them.
struct Watched(Arc<Owned>, Arc<Progress>, Stage);

/// A launch that is spooled, and still to be enqueued.
pub struct Pending {
    progress: Arc<Progress>,
    copied: Option<Arc<Owned>>,
}

impl Progress {
    fn end(&self, stage: Stage, status: cl_int) {
        if matches!(stage, Stage::Copied) {
            self.room.lock().take();
            (status != CL_COMPLETE).then(|| self.status.reach(Stage::Void));
        }
        self.status.reach(stage);
    }

    fn watch(self: &Arc<Self>, event: Owned, stage: Stage) -> Arc<Owned> {
        let (progress, event) = (Arc::clone(self), Arc::new(event));
        event.when_ended(move |status| progress.end(stage, status));
        RUNNING.lock().push(Watched(Arc::clone(&event), Arc::clone(self), stage));
        event
    }
}

impl Pending {
    pub fn copy_event(&self) -> Option<cl_event> {
        self.copied.as_deref().map(Owned::handle)
    }

    /// Given the launch's event, or why the driver has refused it.
    pub fn follow(self, launched: Result<Owned>) -> Result<()> {
        self.progress.status.reach(if launched.is_ok() { Stage::Accepted } else { Stage::Void });
        launched.map(|event| drop(self.progress.watch(event, Stage::Ended)))
    }
}

fn with_writer<T>(work: impl FnOnce(&mut Writer) -> T) -> T {
    let (mut writer, process) = (WRITER.lock(), process::id());
    // A forked child starts a stream of its own.
    writer.take_if(|writer| writer.stream.process != process);
    work(writer.get_or_insert_with(|| {
        let began = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        Writer { stream: Stream { process, began }, next: 0, waiting: VecDeque::new() }
    }))
}

fn write(launch: Option<Spooled>) -> io::Result<(Status, MmapMut)> {
    static WATCHES_EXIT: Once = Once::new();
    WATCHES_EXIT.call_once(|| exit::before_driver(|| _ = (poll(), flush())));
    with_writer(|writer| {
        let entry = Entry { changes: mem::take(&mut *CHANGES.lock()), launch };
        let created = spool::create(&writer.stream.path(&SPOOL, writer.next), &entry);
        match &created {
            Ok((_, room)) => writer.waiting.push_back((writer.next, room.len() as u64)),
            Err(_) => drop(CHANGES.lock().splice(..0, entry.changes)),
        }
        writer.next += u64::from(created.is_ok());
        created
    })
}

pub fn add(change: Change) {
    CHANGES.lock().push(change);
}

/// Sends the changes so far.
pub fn flush() {
    if !CHANGES.lock().is_empty() {
        _ = write(None).map(|(status, _)| [Stage::Copied, Stage::Accepted].map(|stage| status.reach(stage)));
    }
}

pub fn flush_if_long() {
    if CHANGES.lock().len() >= MOST_CHANGES {
        flush();
    }
}

/// Puts a program in the spool, once, and gives its digest.
pub fn publish(built: &Built) -> Result<u64, Refusal> {
    let save = || {
        let program = StoredProgram::new(&built.recipe);
        let (digest, draft) = (program.digest(), SPOOL.join(format!("draft-{}-{built:p}", process::id())));
        let saved =
            fs::write(&draft, &program.0).and_then(|()| fs::rename(&draft, spool::program_path(&SPOOL, digest)));
        saved.map(|()| digest).map_err(cannot_write)
    };
    built.states.get::<OnceLock<Result<u64, Refusal>>>().get_or_init(save).clone()
}

fn cannot_write(error: io::Error) -> Refusal {
    format!("could not be copied to the run's folder ({error}); set TMPDIR to another")
}

/// `read` enqueues the reads that fill the room, and gives the last one's event and whether the driver took all.
pub fn spool(launch: Spooled, read: impl FnOnce(*mut u8) -> (Option<Owned>, Result<()>)) -> Result<Pending, Refusal> {
    let (status, mut room) = write(Some(launch)).map_err(cannot_write)?;
    let (last, outcome) = read(room.as_mut_ptr());
    let progress = Arc::new(Progress { status, room: Mutex::new(Some(room)) });
    outcome.is_err().then(|| progress.status.reach(Stage::Void));
    let copied = last.map(|event| progress.watch(event, Stage::Copied));
    copied.is_none().then(|| progress.end(Stage::Copied, CL_COMPLETE));
    outcome.map_err(|error| format!("has memory that the driver would not copy (error {})", error.code))?;
    Ok(Pending { progress, copied })
}

/// Ends what has been spooled with an empty entry. Once that is gone, the replayer has caught up.
pub fn mark() {
    poll();
    flush();
    _ = write(None).map(|(status, _)| status.reach(Stage::Void));
}

/// Notes the events that have ended, and lets go of them.
pub fn poll() {
    let mut running = mem::take(&mut *RUNNING.lock());
    running.retain(|Watched(event, progress, stage)| {
        let status = event.status();
        (status <= CL_COMPLETE).then(|| progress.end(*stage, status)).is_none()
    });
    RUNNING.lock().splice(..0, running);
}

pub fn has_room(bytes: u64, is_first: bool) -> bool {
    let share = if is_first { 1 } else { REPEATS_SHARE };
    with_writer(|Writer { stream, waiting, .. }| {
        while waiting.pop_front_if(|&mut (number, _)| !stream.path(&SPOOL, number).exists()).is_some() {}
        let all = bytes + waiting.iter().map(|&(_, bytes)| bytes).sum::<u64>();
        waiting.is_empty() || all <= MOST_WAITING_BYTES / share && waiting.len() < MOST_WAITING_FILES / share as usize
    })
}

/// `is_gated` says that earlier launches may wait for this very thread.
pub fn wait_for_room(bytes: u64, is_gated: bool) -> Result<(), Refusal> {
    const PAUSE: Duration = Duration::from_millis(1);
    while !has_room(bytes, true) {
        if is_gated {
            return Err("found no room while a user event may have held back the copies of others".into());
        }
        for queue in objects::held().iter().filter(|object| object.queue().is_some()) {
            // SAFETY: the program holds the queue.
            _ = inside_driver(|| unsafe { beneath().call(clFlush { queue: queue.handle() }) });
        }
        thread::sleep(PAUSE);
        poll();
    }
    Ok(())
}
