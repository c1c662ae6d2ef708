//! Work-items of one gang that go different ways.

use crate::harness::{Kernel, buffer, value, zeros};

/// Runs `uint f(uint x)` on scattered inputs, in a range that fills no whole number of gangs.
fn check(source: &str, expected: impl Fn(u32) -> u32) {
    let kernel =
        "kernel void run(global uint *out, global const uint *in) { out[get_global_id(0)] = f(in[get_global_id(0)]); }";
    let inputs: Vec<u32> = (0..101u32).map(|i| i.wrapping_mul(2_654_435_761) >> 20).collect();
    let run = Kernel::new(&format!("{source}\n{kernel}")).run(&[101], &[], &[zeros::<u32>(101), buffer(&inputs)]);
    assert_eq!(run.get::<u32>(0), inputs.into_iter().map(expected).collect::<Vec<_>>());
}

#[test]
fn a_counter_is_uniform_in_a_loop_but_not_after_it() {
    let source = "uint f(uint x) { uint k = 0, w = 1; for (; k < 50; k++) { w = w * 3 + k; if (k * 100 > x) break; } return w + k; }";
    check(source, |x| {
        let last = x / 100 + 1;
        (0..=last).fold(1u32, |w, k| w.wrapping_mul(3).wrapping_add(k)).wrapping_add(last)
    });
}

#[test]
fn work_items_leave_two_loops_at_once() {
    let source = "uint f(uint x) {
        for (uint a = 2; a < 70; a++)
            for (uint b = 2; b <= a; b++)
                if (a * b == x) return a * 100 + b;
        return 0;
    }";
    let pairs = || (2..70).flat_map(|a| (2..=a).map(move |b| (a, b)));
    check(source, |x| pairs().find(|(a, b)| a * b == x).map_or(0, |(a, b)| a * 100 + b));
}

#[test]
fn a_call_that_is_not_inlined_runs_only_for_its_callers() {
    let source = "__attribute__((noinline)) uint step(uint *total, uint by) { while (by % 3) { *total += by; by++; } return by; }
        uint f(uint x) { uint total = 7, last = 0; if (x & 1) last = step(&total, x); step(&total, 4); return total + last; }";
    check(source, |x| {
        let last = x.next_multiple_of(3);
        16 + if x & 1 == 1 { (x..last).sum::<u32>() + last } else { 0 }
    });
}

#[test]
fn a_division_by_a_varying_divisor_is_exact() {
    let source = "uint f(uint x) { return 0xfffffff1u / (x + 1) + (uint)(-2147483647 % (int)(x + 2)); }";
    check(source, |x| (0xffff_fff1 / (x + 1)).wrapping_add((-2_147_483_647 % (x as i32 + 2)) as u32));
}

#[test]
fn a_branch_that_nobody_takes_does_not_run_its_uniform_code() {
    let source = "kernel void run(global int *out, int divisor) {
        int i = get_global_id(0);
        if (i > 1000) { out[1 << 28] = 5 / divisor; for (;;) {} }
        out[i] = i;
    }";
    let run = Kernel::new(source).run(&[40], &[], &[zeros::<i32>(40), value(0i32)]);
    assert_eq!(run.get::<i32>(0), (0..40).collect::<Vec<_>>());
}
