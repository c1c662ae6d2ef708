//! Follows a run while it lasts: shows each finding as it occurs, and answers the questions of its processes.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use clarify_report::journal::{Outcome, Question, Stopper};
use clarify_report::{Finding, Transcript};
use serde_json::{Value, json};

use super::Options;
use super::review::Review;

const TICK: Duration = Duration::from_millis(20);
/// The journals are looked at so often. A change is shown one look later, so that findings which come together fold.
const LOOK: Duration = Duration::from_millis(300);
/// Reading them takes no more than this share of the time.
const SHARE: u32 = 20;

pub struct Watch<'a> {
    pub review: Review<'a>,
    pub transcript: Transcript,
    /// `--stop` has ended a process.
    pub has_stopped: bool,
    options: &'a Options,
    is_live: bool,
}

impl<'a> Watch<'a> {
    pub fn new(review: Review<'a>, options: &'a Options, is_live: bool) -> Self {
        Self { review, transcript: Transcript::default(), has_stopped: false, options, is_live }
    }

    /// Watches on this thread for as long as `work` takes on another.
    pub fn during<T: Send>(&mut self, work: impl FnOnce() -> T + Send) -> T {
        let (ended, end) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(move || ended.send(work()));
            let (mut next_look, mut shown, mut seen) = (Instant::now(), 0, 0);
            loop {
                match end.recv_timeout(TICK) {
                    Err(RecvTimeoutError::Timeout) => {
                        Question::answer_all(self.review.run, |question| self.answer(question))
                    }
                    other => return other.expect("the work does not panic"),
                }
                let began = Instant::now();
                if self.is_live && began >= next_look {
                    if seen != shown {
                        shown = Outcome::size(self.review.run);
                        self.show(Outcome::read(self.review.run).unwrap_or_default());
                    }
                    seen = Outcome::size(self.review.run);
                    next_look = Instant::now() + LOOK.max(SHARE * began.elapsed());
                }
            }
        })
    }

    /// Says whether there is anything that the user is to see.
    fn show(&mut self, outcome: Outcome) -> bool {
        let (outcome, output) = (self.review.for_showing(outcome), &self.options.output);
        let mut findings = outcome.report(crate::explain::page, output.show_all).findings;
        findings.retain(|found: &&Finding| !found.may_become_error());
        if self.is_live {
            // The report at the end will tell of a stream that cannot be written.
            _ = output.write(None, io::stderr(), |out| self.transcript.write(&findings, output.show_all, out));
        }
        !findings.is_empty()
    }

    fn answer(&mut self, question: Question) -> Value {
        match question {
            Question::Stops { error, by } => {
                let stops = self.show(Outcome::of(error));
                if stops && by == Stopper::Run && !self.has_stopped {
                    // The supervisor passes it on.
                    _ = signal_hook::low_level::raise(libc::SIGTERM);
                }
                self.has_stopped |= stops && by != Stopper::Debugger;
                json!(stops)
            }
            Question::Origins(mut places) => {
                self.review.trace(&mut places);
                json!(places)
            }
        }
    }
}
