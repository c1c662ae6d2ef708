//! Kernels that a proof very nearly covers keep their findings. What is proved is tested in `guard`.

use std::collections::BTreeSet;

use clarify_report::Rule;

use crate::harness::{Kernel, buffer, partly_written, value, zeros};

/// Runs a body in 4 groups of 16. `data` counts from 0, `half_written` is, and `n` is 5.
#[track_caller]
fn finds(rules: &[Rule], body: &str) {
    let kernel = Kernel::new(&format!(
        "kernel void run(global int *out, global const int *data, global const int *half_written, int n) {{
            local int tile[16], other[16];
            int g = get_global_id(0), l = get_local_id(0), group = get_group_id(0), own[8];
            #define SYNC barrier(CLK_LOCAL_MEM_FENCE)
            {body}
        }}"
    ));
    let args = [zeros::<i32>(64), buffer(&Vec::from_iter(0..64)), partly_written(&[1; 32], 64), value(5)];
    assert_eq!(Vec::from_iter(kernel.run_faulty(&[64], &[16], &args).rules()), rules, "{body}");
}

#[test]
fn a_race_is_found_in_any_round_group_or_arm() {
    for racy in [
        "for (int i = 0; i < 900 * n; i++) { tile[l ^ (i == 4000 && l == 3)] = g + i; SYNC; }",
        "tile[group == 3 ? l / 2 : l] = g;",
        "tile[l] = g; if (data[g] == 63) tile[0] = 7;",
        "tile[l] = 0; for (int i = 0; i < data[n]; i++) { tile[l] = i + 1; SYNC; out[g] = tile[l ^ 1]; }",
        "int at = 0; while (at < data[l] % 8) at++; tile[at] = g;",
        "tile[l] = g; if (data[group] != 2) SYNC; out[g] = tile[15 - l];",
    ] {
        finds(&[Rule::DataRace], racy);
    }
}

#[test]
fn a_byte_that_only_some_paths_write_may_be_unwritten() {
    for early in [
        "if (data[g] != 40) tile[l] = 1; SYNC; out[g] = tile[15 - l];",
        "for (int i = 0; i < 3 - data[group]; i++) { tile[l] = i; SYNC; } out[g] = tile[l];",
        "if (l) tile[l] = 1; else other[l] = 1; SYNC; out[g] = tile[l ^ 1];",
        "tile[l] = half_written[g]; SYNC; out[g] = tile[15 - l];",
        "for (int i = 0; i < n + 2; i++) own[i] = i; out[g] = own[data[g] & 7];",
        "for (int i = 0; i < n + 3; i++) if (i != 2 || g) own[i] = i; out[g] = own[data[g] + 2 & 7];",
        "for (int i = 0; i < n; i++) { int fresh[2]; if (!i) fresh[n - 5] = 1; if (i == 1) out[g] = fresh[n - 5]; }",
    ] {
        finds(&[Rule::UninitializedRead], early);
    }
}

#[test]
fn an_access_one_past_what_is_proved_is_out_of_bounds() {
    for outside in [
        "out[g / 8 * 8 + g % 8 + 1] = 1;",
        "out[g] = data[g < n ? n - g : g + 1];",
        "out[g] = data[g | 64];",
        "for (int span = 1; span <= 4 * n; span *= 2) { tile[l ^ span] = 1; SYNC; }",
        "int at = 0; while (at < data[g] / 7) at++; own[at] = 1; out[g] = own[at];",
    ] {
        finds(&[Rule::OutOfBounds], outside);
    }
}

#[test]
fn code_that_was_proved_for_one_launch_does_not_serve_another() {
    let kernel = Kernel::new(
        "kernel void run(global int *out, int shift, int mask) {
            local int tile[16];
            tile[get_local_id(0) & mask] = get_local_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0) + shift] = tile[1];
        }",
    );
    let rules = |size, shift: i32, mask: i32| {
        Vec::from_iter(kernel.run_faulty(&[32], &[16], &[zeros::<i32>(size), value(shift), value(mask)]).rules())
    };
    assert_eq!(rules(32, 0, 15), []);
    assert_eq!(rules(31, 0, 15), [Rule::OutOfBounds]);
    assert_eq!(rules(32, -1, 15), [Rule::OutOfBounds]);
    assert_eq!(rules(32, 0, 7), [Rule::DataRace]);
}

#[test]
fn a_launch_that_reads_only_the_written_part_of_a_buffer_says_nothing_for_the_next() {
    let kernel = Kernel::new(
        "kernel void run(global int *out, global const int *half_written, int shift, int step) {
            out[get_global_id(0)] = half_written[get_global_id(0) * step + shift];
        }",
    );
    let rules = |written: usize, shift: i32, step: i32| {
        let args = [zeros::<i32>(16), partly_written(&vec![1; written], 64), value(shift), value(step)];
        Vec::from_iter(kernel.run_faulty(&[16], &[16], &args).rules())
    };
    assert_eq!(rules(32, 16, 1), []);
    assert_eq!(rules(32, 17, 1), [Rule::UninitializedRead]);
    assert_eq!(rules(31, 16, 1), [Rule::UninitializedRead]);
    assert_eq!(rules(32, 31, -2), []);
    assert_eq!(rules(32, 32, -2), [Rule::UninitializedRead]);
}

/// Each address takes remainders of sums of ids. The harness compares with a run that has no proofs.
#[test]
fn remainders_of_ids_race_just_where_two_work_items_meet() {
    let kernel = Kernel::new(
        "kernel void run(global int *out, uint a, uint b, uint c, uint d, uint width, uint height) {
            uint x = get_global_id(0), y = get_global_id(1);
            out[(a * x + b * y + 3) % height * 8 + (c * x + d * y) % width] = 1 + x + 8 * y;
        }",
    );
    let mut random = fastrand::Rng::with_seed(1);
    let others = (0..300).map(|_| [0..3, 0..3, 0..3, 0..3, 3..7, 3..7].map(|values| random.u32(values)));
    // The first launch is proved, so its code is offered to all the others.
    for [a, b, c, d, width, height] in [[1, 1, 1, 0, 4, 4]].into_iter().chain(others) {
        let place = |id: u32| (a * (id % 4) + b * (id / 4) + 3) % height * 8 + (c * (id % 4) + d * (id / 4)) % width;
        let is_racy = BTreeSet::from_iter((0..16).map(place)).len() < 16;
        let args = [vec![zeros::<i32>(64)], [a, b, c, d, width, height].map(value).into()].concat();
        let rules = Vec::from_iter(kernel.run_faulty(&[4, 4], &[2, 2], &args).rules());
        assert_eq!(rules, Vec::from_iter(is_racy.then_some(Rule::DataRace)), "{:?}", [a, b, c, d, width, height]);
    }
}

#[test]
fn scattered_stores_race_only_where_they_meet_with_different_values() {
    finds(&[], "out[data[g] * 5 % 64] = g; out[data[g] * 5 % 64] += 1;");
    finds(&[], "out[data[g] * 6 % 64] = 1;");
    finds(&[Rule::DataRace], "out[data[g] * 6 % 64] = g;");
    finds(&[Rule::DataRace], "out[data[g] * 5 % 64] = g; if (g == 63) out[59] = out[5];");
    finds(&[Rule::DataRace], "if (g < 32) out[data[g] * 6 % 64] = 2; out[data[g] * 6 % 64] = 1;");
}
