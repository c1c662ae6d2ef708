//! From what the processes of a run recorded to the findings that its user is to see.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clarify_report::journal::{self, Outcome};
use clarify_report::{Baseline, Config, Location, SAVED_PROGRAMS};

use super::origins::Origins;

pub struct Review<'a> {
    pub run: &'a Path,
    config: &'a Config,
    pub baseline: &'a Baseline,
    origins: Origins,
    /// Where the programs that findings point into outlive the run.
    lasting: Option<PathBuf>,
}

impl<'a> Review<'a> {
    pub fn new(run: &'a Path, command: &[OsString], config: &'a Config, baseline: &'a Baseline) -> Self {
        let lasting = dirs::cache_dir().map(|cache| cache.join(SAVED_PROGRAMS));
        // First, so that every text of this run stays. A folder that is not there has room.
        _ = lasting.as_deref().map(clarify_cache::make_room);
        Self { run, config, baseline, origins: Origins::new(run, command), lasting }
    }

    /// Without the findings that are allowed, and with the others in the user's files.
    pub fn sift(&mut self, mut outcome: Outcome) -> Outcome {
        outcome.drop_commented(self.run);
        outcome.change_findings(|finding| self.origins.trace_finding(finding));
        outcome.drop_findings(|finding| self.config.allows(finding));
        for place in outcome.interrupted.iter_mut().flat_map(|launch| &mut launch.in_loop) {
            *place = self.origins.trace_place(place, &[]);
        }
        outcome
    }

    /// For a report before the end, which does without a text that cannot be saved.
    pub fn for_showing(&mut self, outcome: Outcome) -> Outcome {
        let mut outcome = self.sift(outcome);
        outcome.drop_listed(self.baseline);
        _ = self.save_sources(&mut outcome);
        outcome
    }

    pub fn save_sources(&self, outcome: &mut Outcome) -> Result<()> {
        self.save(|lasting| outcome.save_sources(self.run, lasting))
    }

    /// Each is then in a file that can be opened, if that can be helped.
    pub fn trace(&mut self, places: &mut [Location]) {
        places.iter_mut().for_each(|place| *place = self.origins.trace_place(place, &[]));
        _ = self.save(|lasting| journal::save_sources(places.iter_mut(), self.run, lasting));
    }

    fn save(&self, save: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let Some(lasting) = &self.lasting else { return Ok(()) };
        save(lasting)
            .with_context(|| format!("cannot save the programs' text in {} (set XDG_CACHE_HOME)", lasting.display()))
    }
}
