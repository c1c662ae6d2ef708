//! Runs expressions over samples and holds the results to their references.

use std::fmt::Write;

use super::format::Format;
use super::samples::Sample;
use crate::harness::{Kernel, buffer, zeros};

/// An OpenCL C expression in `real x, y` and `int n`, with `real r` and `int k` to take second results.
pub struct Case {
    expression: &'static str,
    bound: Bound,
    reference: fn(Sample) -> f64,
    domain: fn(Sample) -> bool,
}

enum Bound {
    Ulps(f64),
    /// Relative to the reference, or to one if that is larger.
    Rough(f64),
}

pub fn within(ulps: u32, expression: &'static str, reference: fn(Sample) -> f64) -> Case {
    Case { expression, bound: Bound::Ulps(ulps.into()), reference, domain: |_| true }
}

pub fn exact(expression: &'static str, reference: fn(Sample) -> f64) -> Case {
    within(0, expression, reference)
}

pub fn roughly(tolerance: f64, expression: &'static str, reference: fn(Sample) -> f64) -> Case {
    Case { bound: Bound::Rough(tolerance), ..exact(expression, reference) }
}

impl Case {
    pub fn only_where(self, domain: fn(Sample) -> bool) -> Self {
        Self { domain, ..self }
    }

    fn accepts(&self, sample: Sample, result: f64) -> bool {
        let reference = (self.reference)(sample);
        if same(result, sample.format.round(reference)) {
            return true;
        }
        match self.bound {
            Bound::Rough(tolerance) => (result - reference).abs() <= tolerance * reference.abs().max(1.0),
            Bound::Ulps(ulps) => {
                let must_be_exact =
                    ulps == 0.0 || reference.is_nan() || [sample.x, sample.y, reference].into_iter().all(is_round);
                !must_be_exact
                    && result.is_sign_negative() == reference.is_sign_negative()
                    && sample.format.error(result, reference) <= ulps
            }
        }
    }
}

/// Round results of round arguments must be exact. That takes in the values which the specification prescribes, and
/// those which programs take for granted, such as `pow(10, 3)` and `log10(1000)`.
fn is_round(value: f64) -> bool {
    value.is_infinite() || value.abs() <= 1e6 && (4.0 * value).fract() == 0.0
}

fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// One kernel for all the cases; each fills a row of `results`. Which NaN comes out may differ between widths.
fn kernel(format: Format, cases: &[Case]) -> String {
    let mut source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable
        typedef {} real;
        // LLVM would take any NaN for a constant one.
        double one_nan(double x) {{ return x != x ? as_double(as_ulong((double)NAN) + get_work_dim()) : x; }}
        kernel void run(global double *results, global const double *arguments) {{
            size_t i = get_global_id(0), count = get_global_size(0);
            real x = arguments[i], y = arguments[count + i], r;
            int n = arguments[2 * count + i], k;\n",
        format.name()
    );
    for (row, case) in cases.iter().enumerate() {
        writeln!(source, "results[{row} * count + i] = one_nan({});", case.expression).unwrap();
    }
    source + "}"
}

/// Panics, with the first fault of each case, unless all are within bounds and the same at every width.
pub fn check(samples: &[Sample], cases: &[Case]) {
    let format = samples[0].format;
    let columns: [fn(&Sample) -> f64; 3] = [|s| s.x, |s| s.y, |s| s.n.into()];
    let arguments: Vec<f64> = columns.into_iter().flat_map(|column| samples.iter().map(column)).collect();
    let buffers = [zeros::<f64>(cases.len() * samples.len()), buffer(&arguments)];
    let results = Kernel::new(&kernel(format, cases)).run(&[samples.len() as u64], &[], &buffers).get::<f64>(0);
    let rows = cases.iter().zip(results.chunks(samples.len()));
    let faults: Vec<String> = rows.filter_map(|(case, row)| first_fault(case, samples, row)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn first_fault(case: &Case, samples: &[Sample], results: &[f64]) -> Option<String> {
    let mut judged = samples.iter().zip(results).filter(|&(&sample, _)| (case.domain)(sample));
    let (&sample, result) = judged.find(|&(&sample, &result)| !case.accepts(sample, result))?;
    Some(format!("{} at {sample:?} is {:e}, not {result:e}", case.expression, (case.reference)(sample)))
}
