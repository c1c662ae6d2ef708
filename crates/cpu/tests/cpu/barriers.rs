//! Work-groups of every shape, and values that live across their barriers.

use clarify_launch::Argument;

use crate::harness::{Arg, Kernel, buffer, value, zeros};

#[test]
fn every_shape_of_group_sees_its_own_ids_and_memory() {
    let kernel = Kernel::new(
        "kernel void run(global uint *out, local uint *cells) {
            uint n = get_local_size(0) * get_local_size(1) * get_local_size(2);
            uint l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
            uint g = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
            cells[l] = g;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[g] = cells[n - 1 - l];
        }",
    );
    for local in [[1, 1, 1], [3, 1, 1], [67, 1, 1], [32, 2, 1], [8, 8, 1], [4, 4, 2], [3, 5, 2], [1, 19, 1], [21, 3, 1]]
    {
        let global = local.map(|size: u64| size * 2);
        let count = global.iter().product::<u64>();
        let cells = Arg::Plain(Argument::Local(4 * local.iter().product::<u64>()));
        let run = kernel.run(&global, &local, &[zeros::<u32>(count as usize), cells]);
        let mirrored = |g: u64| {
            let at = [g % global[0], g / global[0] % global[1], g / global[0] / global[1]];
            let [x, y, z] = [0, 1, 2].map(|d| at[d] + local[d] - 1 - at[d] % local[d] * 2);
            ((z * global[1] + y) * global[0] + x) as u32
        };
        assert_eq!(run.get::<u32>(0), (0..count).map(mirrored).collect::<Vec<_>>(), "groups of {local:?}");
    }
}

#[test]
fn a_scan_keeps_its_values_across_barriers_in_a_loop() {
    let source = "kernel void run(global int *out, global const int *in) {
        local int sums[48];
        int l = get_local_id(0), mine = in[get_global_id(0)], history[6];
        for (int step = 1, round = 0; step < 48; step *= 2, round++) {
            sums[l] = history[(round + l) % 6] = mine;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l >= step) mine += sums[l - step];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[get_global_id(0)] = mine - history[l % 6];
    }";
    let inputs: Vec<i32> = (0..96).map(|i| i * i % 17).collect();
    let run = Kernel::new(source).run(&[96], &[48], &[zeros::<i32>(96), buffer(&inputs)]);
    let exclusive: Vec<i32> = (0..96).map(|i| inputs[i / 48 * 48..i].iter().sum()).collect();
    assert_eq!(run.get::<i32>(0), exclusive);
}

#[test]
fn a_barrier_that_only_some_reach_does_not_hang() {
    let source = "kernel void run(global int *out) {
        int l = get_local_id(0);
        for (int k = 0; k < l / 20; k++) barrier(CLK_LOCAL_MEM_FENCE);
        out[l] = l;
    }";
    let run = Kernel::new(source).run_faulty(&[64], &[64], &[zeros::<i32>(64)]);
    assert_eq!(run.get::<i32>(0), (0..64).collect::<Vec<_>>());
}

#[test]
fn work_items_meet_again_after_an_inner_loop_that_starts_the_outer_one() {
    let source = "kernel void run(global int *out, int rounds) {
        local int ring[32];
        int l = get_local_id(0), v = l;
        do {
            while (v % 4) v++;
            ring[l] = v;
            barrier(CLK_LOCAL_MEM_FENCE);
            v = ring[(l + 1) % 32] + l;
            barrier(CLK_LOCAL_MEM_FENCE);
        } while (--rounds);
        out[l] = v;
    }";
    let round = |v: Vec<u32>| (0..32).map(|l| v[(l + 1) % 32].next_multiple_of(4) + l as u32).collect();
    let run = Kernel::new(source).run(&[32], &[32], &[zeros::<u32>(32), value(3i32)]);
    assert_eq!(run.get::<u32>(0), round(round(round((0..32).collect()))));
}
