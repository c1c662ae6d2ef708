//! Random command graphs, which `programs/graphs.c` plays. The hazards in its trace are compared with a happens-before
//! relation that is closed by brute force.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;

use crate::support::{Checked, Folder, Program};

const GRAPHS: u64 = 400;
const STEPS: usize = 40;
const QUEUES: usize = 4;
const BUFFERS: usize = 3;
/// How many ints of each buffer are used. One bit of a mask stands for each.
const INTS: usize = 20;

/// A command, a user event, or a moment of the host. Its index is also that of its event.
#[derive(Default)]
struct Node {
    after: Vec<usize>,
    queue: Option<usize>,
    is_barrier: bool,
    read: u64,
    written: u64,
}

#[derive(Default)]
struct Graph {
    script: String,
    nodes: Vec<Node>,
    out_of_order: usize,
    /// The host's latest moment.
    now: usize,
    events: Vec<usize>,
    unset: Vec<usize>,
}

impl Graph {
    fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut graph = Self { out_of_order: rng.usize(..1 << QUEUES) & rng.usize(..), ..Self::default() };
        graph.add(Node::default());
        writeln!(graph.script, "graph {}", graph.out_of_order).unwrap();
        let queues = rng.usize(1..=QUEUES);
        for _ in 0..STEPS {
            let queue = rng.usize(..queues);
            match rng.u32(..20) {
                0 => graph.add_user_event(),
                1 if !graph.unset.is_empty() => graph.set(rng.usize(..graph.unset.len())),
                2 => graph.wait(format!("finish {queue}"), graph.commands_of(queue).collect()),
                3 | 4 => rng.choice(graph.events.clone()).into_iter().for_each(|event| {
                    graph.wait(format!("wait {event}"), vec![event]);
                }),
                _ => graph.enqueue(queue, &mut rng),
            }
        }
        (0..graph.unset.len()).rev().for_each(|index| graph.set(index));
        graph
    }

    fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn add_user_event(&mut self) {
        let event = self.add(Node::default());
        writeln!(self.script, "user {event}").unwrap();
        self.events.push(event);
        self.unset.push(event);
    }

    fn set(&mut self, index: usize) {
        let event = self.unset.remove(index);
        writeln!(self.script, "set {event}").unwrap();
        self.nodes[event].after.push(self.now);
    }

    fn wait(&mut self, line: String, mut after: Vec<usize>) {
        if !self.is_held(&after) {
            writeln!(self.script, "{line}").unwrap();
            after.push(self.now);
            self.now = self.add(Node { after, ..Node::default() });
        }
    }

    fn enqueue(&mut self, queue: usize, rng: &mut Rng) {
        let name = rng.choice(["marker", "barrier", "fill", "read", "copy", "copy", "launch", "launch"]).unwrap();
        let listed: Vec<_> = (0..rng.usize(..3)).filter_map(|_| rng.choice(self.events.iter().copied())).collect();
        let is_empty = matches!(name, "marker" | "barrier");
        let follows_all = self.out_of_order >> queue & 1 == 0 || is_empty && listed.is_empty();
        let earlier = self.commands_of(queue).filter(|&earlier| follows_all || self.nodes[earlier].is_barrier);
        let after: Vec<_> = earlier.chain(listed.iter().copied()).chain([self.now]).collect();
        if name == "read" && self.is_held(&after) {
            return;
        }
        let mut node = Node { after, queue: Some(queue), is_barrier: name == "barrier", ..Node::default() };
        let event = self.nodes.len();
        write!(self.script, "{name} {queue} {event} {} {}", listed.len(), listed.iter().join(" ")).unwrap();
        if !is_empty {
            let (count, step) =
                (rng.usize(1..=4), if matches!(name, "copy" | "launch") { rng.usize(1..=3) } else { 1 });
            let from = rng.usize(..BUFFERS);
            let to = (from + rng.usize(1..BUFFERS)) % BUFFERS;
            let [from_first, to_first] = [(); 2].map(|()| rng.usize(..INTS - (count - 1) * step));
            let mask =
                |buffer, first| (0..count).map(|index| 1u64 << (buffer * INTS + first + index * step)).sum::<u64>();
            node.read = if name == "fill" { 0 } else { mask(from, from_first) };
            node.written = if name == "read" { 0 } else { mask(to, to_first) };
            write!(self.script, " {count} {step} {from} {from_first} {to} {to_first}").unwrap();
        }
        self.script.push('\n');
        self.add(node);
        self.events.push(event);
        if name == "read" {
            self.now = self.add(Node { after: vec![self.now, event], ..Node::default() });
        }
    }

    fn commands_of(&self, queue: usize) -> impl Iterator<Item = usize> {
        self.nodes.iter().positions(move |node| node.queue == Some(queue))
    }

    fn commands(&self) -> Vec<usize> {
        self.nodes.iter().positions(|node| node.queue.is_some()).collect()
    }

    /// These nodes, and all that happens before them.
    fn past(&self, nodes: &[usize]) -> BTreeSet<usize> {
        let (mut past, mut open) = (BTreeSet::new(), nodes.to_vec());
        while let Some(node) = open.pop() {
            if past.insert(node) {
                open.extend(&self.nodes[node].after);
            }
        }
        past
    }

    fn is_held(&self, nodes: &[usize]) -> bool {
        self.past(nodes).iter().any(|node| self.unset.contains(node))
    }

    fn is_hazard(&self, a: usize, b: usize) -> bool {
        let spoils = |a: usize, b: usize| self.nodes[a].written & (self.nodes[b].read | self.nodes[b].written) != 0;
        (spoils(a, b) || spoils(b, a)) && !self.past(&[a]).contains(&b) && !self.past(&[b]).contains(&a)
    }
}

/// The pairs of commands that the layer reports, by their places in the script.
fn reported(script: &str) -> BTreeSet<[usize; 2]> {
    let (program, folder) = (Program::build("programs/graphs.c"), Folder::of(&[("script", script)]));
    let checked = Checked::run(|run| {
        run.env("SCRIPT", folder.path("script")).arg("--trace").arg(folder.path("trace")).arg(&program).arg("good")
    });
    let (status, rules) = checked.verdict();
    assert_eq!((status, rules.into_iter().dedup().collect()), (1, vec!["unordered-access"]), "{checked:#?}");
    let trace: Value = serde_json::from_slice(&fs::read(folder.path("trace")).unwrap()).unwrap();
    let marks = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "i");
    marks.map(|mark| [0, 1].map(|side| mark["args"]["commands"][side].as_u64().unwrap() as usize - 1)).collect()
}

/// A command gets one finding at most, whose edge is then taken as added. So each finding must be a hazard, and of each
/// hazard that those edges leave, one command must have had a finding.
#[test]
fn the_layer_agrees_with_the_closure() {
    let graphs: Vec<_> = (0..GRAPHS).map(Graph::random).collect();
    let reported = reported(&graphs.iter().map(|graph| &graph.script).join(""));
    let (mut first, mut clean) = (0, 0);
    for mut graph in graphs {
        let commands = graph.commands();
        let own = reported.range([first, 0]..[first + commands.len(), 0]);
        let found: Vec<_> = own.map(|pair| pair.map(|place| commands[place - first])).collect();
        for &[earlier, later] in &found {
            assert!(graph.is_hazard(earlier, later), "{earlier} and {later} are no hazard in:\n{}", graph.script);
        }
        found.iter().for_each(|&[earlier, later]| graph.nodes[later].after.push(earlier));
        let unblamed = commands.iter().copied().filter(|command| found.iter().all(|[_, later]| later != command));
        for (a, b) in unblamed.tuple_combinations() {
            assert!(!graph.is_hazard(a, b), "{a} and {b} were missed in:\n{}", graph.script);
        }
        first += commands.len();
        clean += u64::from(found.is_empty());
    }
    assert!((GRAPHS / 10..GRAPHS * 9 / 10).contains(&clean), "{clean} graphs have no hazard");
}
