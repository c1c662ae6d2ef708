//! The shortcuts that make kernels fast change no result.

use crate::harness::{Kernel, buffer, value, zeros};

#[test]
fn a_load_leaves_its_loop_only_if_the_loop_runs_and_nothing_in_it_writes() {
    let kernel = Kernel::new(
        "kernel void run(global int *out, global const int *rounds, global const int *few, global int *alias) {
            int me = get_global_id(0), sum = 0;
            for (int i = 0; i < rounds[me]; i++) sum += few[me] * i;
            for (int i = 0; i < 40; i++) if (i == rounds[me] - 1) sum += few[me];
            for (int i = 0; i < rounds[0]; i++) { sum += alias[me]; alias[me] += 1; }
            out[me] = sum;
        }",
    );
    let rounds: Vec<i32> = (0..64).map(|me| if me < 2 { 3 + me } else { 0 }).collect();
    let run = kernel.run(&[64], &[], &[zeros::<i32>(64), buffer(&rounds), buffer(&[10, 100]), zeros::<i32>(64)]);
    assert_eq!(run.get::<i32>(0), [&[43, 703][..], &[3; 62]].concat());
}

#[test]
fn atomics_on_one_address_give_each_work_item_its_own_turn() {
    let kernel = Kernel::new(
        "kernel void run(global int *out, global int *counts) {
            int me = get_local_id(0);
            if (me % 3) out[me] = atomic_sub(counts, me);
            atomic_max(counts + 1, me * 7 % 50), atomic_xor(counts + 2, 1 << me % 31);
        }",
    );
    let run = kernel.run(&[40], &[40], &[zeros::<i32>(40), zeros::<i32>(3)]);
    let taken_before = |me: i32| -(0..me).filter(|other| other % 3 != 0).sum::<i32>();
    let (items, counts) = (run.get::<i32>(0), run.get::<i32>(1));
    assert_eq!(counts, [taken_before(40), 49, 0x7fff_fe00]);
    let mut turns: Vec<_> = (0..40).filter(|me| me % 3 != 0).map(|me| (items[me as usize], me)).collect();
    turns.sort_by_key(|&(old, _)| -old);
    assert!(turns[0].0 == 0 && turns.windows(2).all(|pair| pair[0].0 - pair[0].1 == pair[1].0), "{turns:?}");
}

#[test]
fn values_that_all_gangs_share_survive_barriers_beside_those_that_they_do_not() {
    let kernel = Kernel::new(
        "kernel void run(global uint *out, uint n) {
            uint common = n + get_group_id(0), row = get_local_id(1) / n, own = get_local_id(0) / n;
            for (uint round = 0; round < n + get_group_id(0); round++) {
                barrier(CLK_LOCAL_MEM_FENCE);
                common = common * 5 + round, row = row * 3 + common, own = own * 7 + row;
            }
            out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = own;
        }",
    );
    let expected = |item: u32| {
        let (group, x, y) = (item % 128 / 64, item % 64, item / 128);
        let step = |(common, row, own): (u32, u32, u32), round| {
            let common = common * 5 + round;
            (common, row * 3 + common, own * 7 + row * 3 + common)
        };
        (0..2 + group).fold((2 + group, y / 2, x / 2), step).2
    };
    let run = kernel.run(&[128, 4], &[64, 4], &[zeros::<u32>(512), value(2u32)]);
    assert_eq!(run.get::<u32>(0), (0..512).map(expected).collect::<Vec<_>>());
}

#[test]
fn a_large_output_is_whole_whether_or_not_its_stores_fill_cache_lines() {
    const ITEMS: usize = 1 << 18;
    let kernel = Kernel::new(
        "kernel void run(global uint *out, global const uchar *ballast) {
            uint me = get_global_id(0), all = get_global_size(0);
            out[me] = me + ballast[0];
            if (me % 1000) out[all + me] = me;
            out[2 * all + me + 1] = me;
        }",
    );
    let run = kernel.run(&[ITEMS as u64], &[], &[zeros::<u32>(3 * ITEMS + 1), zeros::<u8>(24 << 20)]);
    let ids = || 0..ITEMS as u32;
    let expected: Vec<_> =
        ids().chain(ids().map(|me| me * u32::from(me % 1000 != 0))).chain([0]).chain(ids()).collect();
    assert!(run.get::<u32>(0) == expected);
}
