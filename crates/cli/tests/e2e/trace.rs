//! `clarify run --trace`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::support::{Checked, Finish, Program, clarify};

struct Timeline(Vec<Value>);

impl Timeline {
    fn of(mode: &str) -> Self {
        let (program, file) = (Program::build("programs/traced.c"), NamedTempFile::new().unwrap());
        let checked = Checked::run(|run| run.arg("--trace").arg(file.path()).arg(&program).arg(mode));
        assert!(checked.done.stderr.contains("2 processes"), "{checked:#?}");
        let trace: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        Self(trace["traceEvents"].as_array().unwrap().clone())
    }

    fn events(&self, phase: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |event| event["ph"] == phase)
    }

    /// The slice that a viewer attaches this event to, and its track.
    fn under(&self, event: &Value) -> String {
        let number = |value: &Value| value.as_f64().unwrap();
        let covers =
            |slice: &&Value| (0.0..number(&slice["dur"])).contains(&(number(&event["ts"]) - number(&slice["ts"])));
        let slice = self.events("X").filter(|slice| slice["tid"] == event["tid"]).find(covers).unwrap();
        let track = self.events("M").find(|name| name["tid"] == event["tid"]).unwrap();
        format!("{} on {}", slice["name"].as_str().unwrap(), track["args"]["name"].as_str().unwrap())
    }

    fn arrows(&self, kind: &str) -> Vec<String> {
        let arrow = |from: &Value| {
            let to = self.events("f").find(|to| to["id"] == from["id"]).unwrap();
            assert!(from["ts"].as_f64() <= to["ts"].as_f64(), "{from} {to}");
            format!("{} -> {}", self.under(from), self.under(to))
        };
        self.events("s").filter(|from| from["cat"] == kind).map(arrow).collect()
    }
}

#[test]
fn every_process_has_its_tracks_and_edges() {
    let timeline = Timeline::of("good");
    let edges = [
        "clSetUserEventStatus on thread 1 -> bump on queue 1",
        "bump on queue 1 -> clEnqueueReadBuffer on queue 2",
        "clEnqueueReadBuffer on queue 2 -> clEnqueueReadBuffer on thread 1",
        "bump on queue 1 -> clFinish on thread 1",
        "clEnqueueReadBuffer on queue 2 -> clFinish on thread 1",
    ];
    assert_eq!(timeline.arrows("edge"), edges.repeat(2));
    assert_eq!(timeline.events("i").count(), 0);
}

#[test]
fn a_hazard_is_marked_on_both_commands() {
    let timeline = Timeline::of("bad");
    let marks: BTreeSet<_> = timeline.events("i").map(|mark| timeline.under(mark)).collect();
    assert_eq!(Vec::from_iter(marks), ["bump on queue 1", "clEnqueueReadBuffer on queue 2"]);
    assert!(timeline.events("i").all(|mark| mark["name"] == "hazard: unordered-access"));
    assert_eq!(timeline.arrows("hazard").len(), 2);
}

#[test]
fn a_trace_that_cannot_be_made_is_refused_before_the_run() {
    for (flags, reason) in [
        (&["--trace", "/absent/trace.json"][..], "cannot write the trace to /absent/trace.json"),
        (&["--trace", "/dev/null", "--checks", "bounds"], "--trace needs the host checks"),
    ] {
        let done = clarify(&["run"]).args(flags).args(["echo", "ran"]).finish();
        assert_eq!((done.status, done.stdout.as_str()), (125, ""));
        assert!(done.stderr.contains(reason), "{done:?}");
    }
}
