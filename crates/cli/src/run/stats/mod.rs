//! `--stats`: what each kernel and source line did, and what a GPU would make of that.

mod page;

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result};
use clarify_report::Location;
use clarify_report::journal::stats::{Count, Counts, Sheet};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::review::Review;
use crate::destination::Destination;

const FORMAT: u32 = 1;

/// The cycles of one multiprocessor that each takes: it issues four warps' instructions and one wavefront a cycle, and has its
/// share of the memory's bandwidth, at the ratio of today's large GPUs.
const INSTRUCTION_CYCLES: f64 = 0.25;
const WAVEFRONT_CYCLES: f64 = 1.0;
const SECTOR_CYCLES: f64 = 2.4;

struct Kernel {
    name: String,
    declared: Location,
    warp: u32,
    launches: u64,
    work_items: u64,
    /// By file and number, with the text.
    lines: BTreeMap<(String, u32), (String, Counts)>,
}

pub fn write(file: &Destination, review: &mut Review) -> Result<()> {
    let kernels = gather(review)?;
    let text = match file
        .path
        .extension()
        .is_some_and(|suffix| ["html", "htm"].iter().any(|it| suffix.eq_ignore_ascii_case(it)))
    {
        true => page::render(&kernels)?,
        false => format!(
            "{:#}\n",
            json!({ "format": FORMAT, "kernels": kernels.iter().map(Kernel::json).collect::<Value>() })
        ),
    };
    file.write(|mut file| file.write_all(text.as_bytes()))
}

/// The costliest first.
fn gather(review: &mut Review) -> Result<Vec<Kernel>> {
    let mut kernels = IndexMap::new();
    for (mut heading, totals) in Sheet::read_all(review.run).context("cannot read what the kernels did")? {
        heading.places.push(heading.declared);
        review.trace(&mut heading.places);
        let declared = heading.places.pop().unwrap_or_default();
        let key = (heading.kernel.clone(), declared.file.clone(), declared.line);
        let (name, warp, lines) = (heading.kernel, heading.warp, BTreeMap::new());
        let kernel = kernels.entry(key).or_insert(Kernel { name, declared, warp, launches: 0, work_items: 0, lines });
        (kernel.launches, kernel.work_items) =
            (kernel.launches + totals.launches, kernel.work_items + totals.work_items);
        for (place, counts) in
            heading.places.into_iter().zip(&totals.rows).filter(|(_, it)| it[Count::Instructions] > 0)
        {
            kernel.lines.entry((place.file, place.line)).or_insert((place.text, Counts::default())).1 += counts;
        }
    }
    let mut kernels: Vec<_> = kernels.into_values().collect();
    kernels.sort_by(|a, b| cost(&b.totals()).total_cmp(&cost(&a.totals())));
    Ok(kernels)
}

impl Kernel {
    fn totals(&self) -> Counts {
        self.lines.values().map(|(_, counts)| counts).sum()
    }

    fn json(&self) -> Value {
        let line = |((file, line), (text, counts)): (&(String, u32), &(String, Counts))| {
            figures(counts, json!({ "file": file, "line": line, "text": text }))
        };
        let Kernel { name, declared: Location { file, line: number, .. }, warp, launches, work_items, lines } = self;
        let own = json!({
            "name": name, "file": file, "line": number, "launches": launches, "work_items": work_items, "warp": warp,
            "lines": lines.iter().map(line).collect::<Value>(),
        });
        figures(&self.totals(), own)
    }
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

fn cost(counts: &Counts) -> f64 {
    let parts = [
        (Count::Instructions, INSTRUCTION_CYCLES),
        (Count::Wavefronts, WAVEFRONT_CYCLES),
        (Count::Sectors, SECTOR_CYCLES),
    ];
    parts.into_iter().map(|(count, cycles)| counts[count] as f64 * cycles).sum()
}

fn global_bytes(counts: &Counts) -> u64 {
    counts[Count::GlobalRead] + counts[Count::GlobalWritten]
}

fn coalescing(counts: &Counts) -> Option<f64> {
    ratio(counts[Count::LeastSectors], counts[Count::Sectors])
}

fn bank_conflicts(counts: &Counts) -> u64 {
    counts[Count::Wavefronts] - counts[Count::LeastWavefronts]
}

fn idle_lanes(counts: &Counts) -> Option<f64> {
    ratio(counts[Count::PresentLanes] - counts[Count::BusyLanes], counts[Count::PresentLanes])
}

/// Adds them to an object.
fn figures(counts: &Counts, mut object: Value) -> Value {
    use Count::*;
    let bytes = |read, written| json!({ "read": counts[read], "written": counts[written] });
    object["operations"] = json!({ "float": counts[Float], "integer": counts[Integer], "comparison": counts[Comparison], "builtin": counts[Builtin] });
    object["bytes"] = json!({
        "global": bytes(GlobalRead, GlobalWritten), "constant": { "read": counts[ConstantRead], "written": 0 },
        "local": bytes(LocalRead, LocalWritten), "private": bytes(PrivateRead, PrivateWritten),
    });
    object["global"] =
        json!({ "requests": counts[GlobalRequests], "sectors": counts[Sectors], "coalescing": coalescing(counts) });
    object["local"] = json!({ "requests": counts[LocalRequests], "wavefronts": counts[Wavefronts], "bank_conflicts": bank_conflicts(counts) });
    object["idle_lanes"] = json!(idle_lanes(counts));
    object["operations_per_byte"] = json!(ratio(counts.operations(), global_bytes(counts)));
    object["cost"] = json!(cost(counts));
    object
}
