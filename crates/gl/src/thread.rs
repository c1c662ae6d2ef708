//! The thread on which a private context is current.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, mpsc};
use std::time::Duration;
use std::{process, thread};

use clarify_api::sys::*;
use clarify_api::{Result, catch_panic, ensure, error};
use gl::types::GLsync;
use parking_lot::Mutex;

use crate::context::Context;
use crate::window_system::{ProgramContext, WindowSystem};

/// How often fences are looked at while there are any.
const POLLING: Duration = Duration::from_micros(200);
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);

/// The threads that have a context.
static RUNNING: Mutex<Vec<GlThread>> = Mutex::new(Vec::new());
/// The drivers' exit handlers may have run, so OpenGL must not be called.
static EXITING: AtomicBool = AtomicBool::new(false);

/// What a job is given.
pub struct Worker {
    pub context: Context,
    pub scratch: Vec<u8>,
    /// Our own fences, each with what to do once it is signalled.
    pub fences: Vec<(GLsync, Box<dyn FnOnce()>)>,
}

enum Message {
    Job(Box<dyn FnOnce(&mut Worker) + Send>),
    Stop,
}

#[derive(Clone)]
pub struct GlThread {
    messages: Arc<mpsc::Sender<Message>>,
    /// Locked for as long as the thread is being stopped.
    handle: Arc<Mutex<Option<thread::JoinHandle<()>>>>,
    display: usize,
    /// A forked child has no such thread.
    process: u32,
}

impl GlThread {
    pub fn start(system: Arc<dyn WindowSystem>, shared: ProgramContext) -> Result<Self> {
        let ((sender, messages), (started, start)) = (mpsc::channel(), mpsc::channel());
        let (display, own_system) = (shared.display, system.clone());
        let work = move || {
            let entered = own_system.enter(display, shared.context);
            _ = started.send(entered);
            if let Ok(context) = entered {
                // SAFETY: the context is current until it is left.
                serve(unsafe { Context::new(&*own_system) }, messages);
                own_system.leave(display, context);
            }
        };
        let spawned =
            thread::Builder::new().name("clarify-gl".into()).stack_size(8 << 20).spawn(clarify_tsan::unseen(work));
        let handle =
            spawned.map_err(|error| error!(CL_OUT_OF_RESOURCES, "cannot start a thread for OpenGL: {error}"))?;
        start.recv().unwrap_or(Err("Clarify failed")).map_err(|reason| shared.invalid(reason))?;

        static HANDLER: Once = Once::new();
        // SAFETY: the library is never unloaded. The handler is newer than the drivers', and so runs before them.
        HANDLER.call_once(|| _ = unsafe { libc::atexit(at_exit) });
        system.before_closing(display, display_closing);
        let handle = Arc::new(Mutex::new(Some(handle)));
        let thread = Self { messages: Arc::new(sender), handle, display, process: process::id() };
        RUNNING.lock().push(thread.clone());
        Ok(thread)
    }

    pub fn run<T: Send + 'static>(&self, job: impl FnOnce(&mut Worker) -> Result<T> + Send + 'static) -> Result<T> {
        let gone = || error!(CL_INVALID_GL_OBJECT, "the OpenGL context is gone: its display has been closed");
        ensure!(self.is_usable(), CL_INVALID_GL_OBJECT, "OpenGL cannot be used after a fork or during an exit");
        let (sender, answer) = mpsc::channel();
        let job = move |worker: &mut Worker| _ = sender.send(catch_panic(|| job(worker)));
        self.messages.send(Message::Job(Box::new(job))).map_err(|_| gone())?;
        answer.recv().map_err(|_| gone())?.map_err(|panic| error!(CL_OUT_OF_RESOURCES, "Clarify failed: {panic}"))?
    }

    /// Returns once the thread has ended, whoever stops it: the program may go on to unload the driver that it runs in.
    pub fn stop(&self) {
        if !self.is_usable() {
            return;
        }
        let mut handle = self.handle.lock();
        if let Some(thread) = handle.take_if(|_| self.is_usable()) {
            _ = self.messages.send(Message::Stop);
            _ = thread.join();
            RUNNING.lock().retain(|other| !Arc::ptr_eq(&other.messages, &self.messages));
        }
    }

    pub fn is_usable(&self) -> bool {
        self.process == process::id() && !EXITING.load(Ordering::Acquire)
    }
}

fn serve(context: Context, messages: mpsc::Receiver<Message>) {
    let mut worker = Worker { context, scratch: Vec::new(), fences: Vec::new() };
    loop {
        let is_polling = !worker.fences.is_empty() && !EXITING.load(Ordering::Acquire);
        let message = if is_polling {
            messages.recv_timeout(POLLING).ok()
        } else {
            Some(messages.recv().unwrap_or(Message::Stop))
        };
        let is_last = matches!(message, Some(Message::Stop));
        // SAFETY: the context is current, and the fences are ours.
        let is_over = |(fence, _): &mut (GLsync, _)| unsafe {
            let is_over = is_last || gl::ClientWaitSync(*fence, 0, 0) != gl::TIMEOUT_EXPIRED;
            is_over.then(|| gl::DeleteSync(*fence)).is_some()
        };
        worker.fences.extract_if(.., is_over).for_each(|(_, signalled)| _ = catch_panic(signalled));
        match message {
            Some(Message::Job(job)) => job(&mut worker),
            Some(Message::Stop) => return,
            None => {}
        }
    }
}

extern "C" fn display_closing(display: usize, _: usize) -> i32 {
    let running = RUNNING.lock().clone();
    running.iter().filter(|thread| thread.display == display).for_each(GlThread::stop);
    0
}

/// Lets the jobs and stops that have begun come to their end.
extern "C" fn at_exit() {
    let running: Vec<_> =
        RUNNING.try_lock().iter().flat_map(|all| all.iter().filter(|it| it.is_usable())).cloned().collect();
    EXITING.store(true, Ordering::Release);
    for thread in running {
        let (sender, reached) = mpsc::channel::<()>();
        _ = thread.messages.send(Message::Job(Box::new(move |_| drop(sender))));
        _ = reached.recv_timeout(PATIENCE_AT_EXIT);
        drop(thread.handle.try_lock_for(PATIENCE_AT_EXIT));
    }
}
