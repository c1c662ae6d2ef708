//! The statistics as one page, which needs no script and no other file.

use std::fs;

use anyhow::Result;
use clarify_report::journal::stats::{Count, Counts, SECTOR, WARP};
use clarify_report::paths;
use clarify_report::text::{counted, decode, printable};
use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde_json::{Value, json};

use super::{
    INSTRUCTION_CYCLES, Kernel, SECTOR_CYCLES, bank_conflicts, coalescing, cost, global_bytes, idle_lanes, ratio,
};

/// So many lines are shown around one that did something.
const CONTEXT: u32 = 3;
const LONGEST_LINE: usize = 400;
/// The roofline's axes, as powers of two, and its size.
const INTENSITIES: [i32; 2] = [-8, 8];
const RATES: [i32; 2] = [-5, 8];
const PLOT: [f64; 2] = [640.0, 300.0];

pub fn render(kernels: &[Kernel]) -> Result<String> {
    let all: f64 = kernels.iter().map(|kernel| cost(&kernel.totals())).sum();
    let describe = |(number, kernel): (usize, &Kernel)| {
        let totals = kernel.totals();
        let intensity = totals.operations() as f64 / (totals[Count::Sectors] * SECTOR) as f64;
        json!({
            "number": number, "name": printable(&kernel.name), "figures": figures(&totals, all), "files": files(kernel),
            "size": format!("{}, {}", counted(kernel.launches, "launch", "launches"), counted(kernel.work_items, "work-item", "work-items")),
            "point": (totals.operations() > 0).then(|| point(intensity, totals.operations() as f64 / cost(&totals))),
        })
    };
    let (peak, bandwidth) = (f64::from(WARP) / INSTRUCTION_CYCLES, SECTOR as f64 / SECTOR_CYCLES);
    let [least, most] = INTENSITIES.map(|power| 2f64.powi(power));
    let ticks = |[low, high]: [i32; 2]| {
        let label = |power: i32| if power < 0 { format!("1/{}", 1 << -power) } else { (1 << power).to_string() };
        let powers = (low..=high).filter(|power| power % 2 == 0);
        powers
            .map(|power| json!({ "label": label(power), "at": point(2f64.powi(power), 2f64.powi(power)) }))
            .collect::<Value>()
    };
    let context = json!({
        "kernels": (1..).zip(kernels).map(describe).collect::<Value>(),
        "roof": [point(least, least * bandwidth), point(peak / bandwidth, peak), point(most, peak)],
        "across": ticks(INTENSITIES), "up": ticks(RATES),
    });
    let mut environment = Environment::empty();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    Ok(environment.render_str(include_str!("page.html"), Serde(context))?)
}

fn point(intensity: f64, rate: f64) -> Value {
    let share =
        |value: f64, [low, high]: [i32; 2]| ((value.log2() - f64::from(low)) / f64::from(high - low)).clamp(0.0, 1.0);
    json!({ "x": (PLOT[0] * share(intensity, INTENSITIES)).round(), "y": (PLOT[1] * (1.0 - share(rate, RATES))).round() })
}

/// The cells of a row, the first of which is its share of the cost `all`.
fn figures(counts: &Counts, all: f64) -> Value {
    use Count::*;
    let percent = |share: Option<f64>| share.map(|share| format!("{:.0}%", 100.0 * share)).unwrap_or_default();
    let amount = |count: u64| match count.checked_ilog(1000) {
        None => String::new(),
        Some(0) => count.to_string(),
        Some(power) => format!(
            "{:.1}{}",
            count as f64 / 1000f64.powi(power as i32),
            ["k", "M", "G", "T", "P", "E"][power as usize - 1]
        ),
    };
    let cell = |text: String, is_poor: bool| json!({ "text": text, "is_poor": is_poor });
    let plain = |count| cell(amount(count), false);
    json!([
        cell(percent((all > 0.0).then(|| cost(counts) / all)), false),
        plain(counts[Float]),
        plain(counts.operations() - counts[Float]),
        plain(global_bytes(counts)),
        plain(counts[ConstantRead]),
        plain(counts[LocalRead] + counts[LocalWritten]),
        plain(counts[PrivateRead] + counts[PrivateWritten]),
        cell(percent(coalescing(counts)), coalescing(counts).is_some_and(|it| it <= 0.5)),
        cell(amount(bank_conflicts(counts)), bank_conflicts(counts) >= counts[LeastWavefronts].max(1)),
        cell(percent(idle_lanes(counts).filter(|&it| it > 0.0)), idle_lanes(counts).is_some_and(|it| it >= 0.25)),
        cell(ratio(counts.operations(), global_bytes(counts)).map(|it| format!("{it:.2}")).unwrap_or_default(), false),
    ])
}

fn files(kernel: &Kernel) -> Value {
    let (all, most) =
        (cost(&kernel.totals()), kernel.lines.values().map(|(_, counts)| cost(counts)).fold(0.0, f64::max));
    let file = |file: &String| {
        let source = decode(&fs::read(file).unwrap_or_default()).lines().map(str::to_owned).collect_vec();
        let counted = kernel.lines.keys().filter(|(own, _)| own == file).map(|&(_, number)| number);
        let centres = counted.chain((kernel.declared.file == *file).then_some(kernel.declared.line + CONTEXT));
        let numbers = centres.flat_map(|it| it.saturating_sub(CONTEXT)..=it + CONTEXT).sorted().dedup();
        let mut last = None;
        let line = |number: u32| {
            let counts = kernel.lines.get(&(file.clone(), number));
            let text = source.get((number as usize).wrapping_sub(1)).or(counts.map(|(text, _)| text))?;
            Some(json!({
                "number": number,
                "follows_gap": last.replace(number).is_some_and(|last| last + 1 < number),
                "text": printable(&text.chars().take(LONGEST_LINE).collect::<String>()),
                "heat": format!("{:.2}", counts.map_or(0.0, |(_, counts)| 0.55 * cost(counts) / most)),
                "figures": counts.map_or(json!([]), |(_, counts)| figures(counts, all)),
            }))
        };
        json!({ "name": printable(paths::from_here(file)), "lines": numbers.filter_map(line).collect::<Value>() })
    };
    kernel.lines.keys().map(|(file, _)| file).dedup().map(file).collect()
}
