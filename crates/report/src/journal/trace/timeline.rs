//! Merges the records of a run into a file in the Trace Event Format, which Perfetto opens.
//!
//! The times are the host's. A command is drawn at its enqueue, or later if what it waits for is drawn later, so every
//! arrow of an edge points forward.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::{FOLDER, Record, Slice, Step, Track};
use crate::Rule;

/// The shortest slice and the gap after one, in nanoseconds.
const GRAIN: u64 = 200;
/// Threads can record a few slices out of turn. More than these are held only behind a user event.
const FEW: usize = 256;

/// Writes the timeline of the run in this folder, which began at `origin`.
pub fn write_timeline(run: &Path, origin: u64, file: impl Write) -> io::Result<()> {
    let mut events = Events { file: BufWriter::new(file), count: 0, origin };
    events.file.write_all(b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[")?;
    let mut paths = fs::read_dir(run.join(FOLDER))?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for (path, id) in paths.iter().zip(1..) {
        let name = format!("process {}", path.file_name().unwrap_or_default().display());
        events.add(json!({"ph": "M", "name": "process_name", "pid": id, "args": {"name": name}}))?;
        Process { id, events: &mut events, lanes: HashMap::new(), placed: HashMap::new() }.draw(File::open(path)?)?;
    }
    events.file.write_all(b"\n]}\n")?;
    events.file.flush()
}

struct Events<W: Write> {
    file: BufWriter<W>,
    count: u64,
    origin: u64,
}

impl<W: Write> Events<W> {
    fn add(&mut self, event: Value) -> io::Result<()> {
        self.count += 1;
        write!(self.file, "{}\n{event}", if self.count > 1 { "," } else { "" })
    }
}

struct Process<'a, W: Write> {
    id: u32,
    events: &'a mut Events<W>,
    /// The last slice of each track.
    lanes: HashMap<Track, Placed>,
    placed: HashMap<Step, Placed>,
}

#[derive(Clone, Copy)]
struct Placed {
    lane: usize,
    start: u64,
    end: u64,
}

impl Placed {
    /// Where arrows join it.
    fn joint(self) -> (usize, u64) {
        (self.lane, self.end - GRAIN / 2)
    }
}

impl<W: Write> Process<'_, W> {
    fn draw(mut self, records: File) -> io::Result<()> {
        let (mut held, mut hazards) = (Vec::new(), Vec::new());
        for line in BufReader::new(records).split(b'\n') {
            match serde_json::from_slice(&line?) {
                Ok(Record::Slice(slice)) if self.is_ready(&slice) => {
                    self.slice(&slice)?;
                    if matches!(slice.step, Some(Step::UserEvent(_))) || held.len() < FEW {
                        held = self.release(held)?;
                    }
                }
                Ok(Record::Slice(slice)) => held.push(slice),
                Ok(Record::Hazard(rule, commands)) => hazards.push((rule, commands)),
                // The process died while it wrote this line.
                Err(_) => {}
            }
        }
        held.iter().try_for_each(|slice| self.slice(slice))?;
        hazards.into_iter().try_for_each(|(rule, commands)| self.hazard(rule, &commands))
    }

    fn is_ready(&self, slice: &Slice) -> bool {
        slice.after.iter().chain(&slice.follows).all(|step| self.placed.contains_key(step))
    }

    /// Draws those that no longer wait for a user event, and gives back the others.
    fn release(&mut self, held: Vec<Slice>) -> io::Result<Vec<Slice>> {
        let mut rest = Vec::new();
        for slice in held {
            if self.is_ready(&slice) { self.slice(&slice)? } else { rest.push(slice) }
        }
        Ok(rest)
    }

    fn slice(&mut self, slice: &Slice) -> io::Result<()> {
        let sources: Vec<Placed> = slice.after.iter().filter_map(|step| self.placed.get(step).copied()).collect();
        let ready = sources.iter().map(|source| source.end).max().unwrap_or_default();
        let Placed { lane, end: free, .. } = self.lane(slice.track)?;
        let is_command = matches!(slice.track, Track::Queue(_));
        let start = slice.start.max(free + GRAIN).max(if is_command { ready } else { 0 });
        let placed = Placed { lane, start, end: slice.end.max(start.max(ready) + GRAIN) };
        self.lanes.insert(slice.track, placed);
        self.placed.extend(slice.step.map(|step| (step, placed)));
        let details: Map<_, _> = slice.details.iter().map(|(key, value)| (key.clone(), json!(value))).collect();
        let (category, length) = (if is_command { "command" } else { "host" }, (placed.end - start) as f64 / 1e3);
        self.add(
            (lane, start),
            json!({"ph": "X", "cat": category, "name": slice.name, "dur": length, "args": details}),
        )?;
        sources.into_iter().try_for_each(|source| self.arrow("edge", source, placed))
    }

    fn lane(&mut self, track: Track) -> io::Result<Placed> {
        if let Some(&last) = self.lanes.get(&track) {
            return Ok(last);
        }
        let name = match track {
            Track::Queue(number) => format!("queue {number}"),
            Track::Thread(number) => format!("thread {number}"),
        };
        // Viewers take a thread's id to be unique in the file, and one that equals its process's to be the main one.
        let lane = (self.id as usize) * 100_000 + self.lanes.len() + 1;
        self.add((lane, 0), json!({"ph": "M", "name": "thread_name", "args": {"name": name}}))?;
        Ok(Placed { lane, start: 0, end: 0 })
    }

    fn hazard(&mut self, rule: Rule, commands: &[u64]) -> io::Result<()> {
        let mut sides: Vec<Placed> =
            commands.iter().filter_map(|&id| self.placed.get(&Step::Command(id)).copied()).collect();
        sides.sort_by_key(|side| side.end);
        let name = format!("hazard: {rule}");
        let mark = json!({"ph": "i", "s": "t", "cat": "hazard", "name": name, "args": {"commands": commands}});
        sides.iter().try_for_each(|side| self.add((side.lane, side.start + GRAIN / 4), mark.clone()))?;
        if let [from, to] = sides[..] { self.arrow("hazard", from, to) } else { Ok(()) }
    }

    fn arrow(&mut self, kind: &str, from: Placed, to: Placed) -> io::Result<()> {
        let id = self.events.count;
        self.add(from.joint(), json!({"ph": "s", "cat": kind, "name": kind, "id": id}))?;
        self.add(to.joint(), json!({"ph": "f", "bp": "e", "cat": kind, "name": kind, "id": id}))
    }

    fn add(&mut self, (lane, time): (usize, u64), mut event: Value) -> io::Result<()> {
        let microseconds = time.saturating_sub(self.events.origin) as f64 / 1e3;
        (event["pid"], event["tid"], event["ts"]) = (json!(self.id), json!(lane), json!(microseconds));
        self.events.add(event)
    }
}
