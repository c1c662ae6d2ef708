//! Each way in which the addresses of a gang can be related.

use crate::harness::{Kernel, buffer, value, zeros};

/// Reads and then writes at an index computed from `i`, in the work-items that are not a multiple of 5.
fn check(index: &str, expected: impl Fn(usize) -> usize) {
    let source = format!(
        "kernel void run(global int *read, global int *written, global const int *in, int n) {{
            int i = get_global_id(0);
            if (i % 5) {{ read[i] = in[{index}]; written[{index}] = in[{index}]; }}
        }}"
    );
    let inputs: Vec<i32> = (1..=1000).collect();
    let args = [zeros::<i32>(70), zeros::<i32>(1000), buffer(&inputs), value(37i32)];
    let run = Kernel::new(&source).run(&[70], &[], &args);
    let (mut read, mut written) = (vec![0; 70], vec![0; 1000]);
    for i in (0..70).filter(|i| i % 5 != 0) {
        (read[i], written[expected(i)]) = (inputs[expected(i)], inputs[expected(i)]);
    }
    assert_eq!((run.get::<i32>(0), run.get::<i32>(1)), (read, written), "{index}");
}

#[test]
fn regular_indices() {
    check("i - 1", |i| i - 1);
    check("n", |_| 37);
    check("69 - i", |i| 69 - i);
    check("3 * i + 2", |i| 3 * i + 2);
    check("14 * i", |i| 14 * i);
}

#[test]
fn indices_that_are_regular_except_at_an_edge() {
    check("clamp(i - 3, 0, n)", |i| i.saturating_sub(3).min(37));
    check("i % n", |i| i % 37);
    check("i / n", |i| i / 37);
    check("(i + 7) & 31", |i| (i + 7) & 31);
    check("i < n ? i : n", |i| i.min(37));
}

#[test]
fn a_narrow_index_wraps_within_a_gang() {
    check("(uchar)(i + 250)", |i| (i + 250) % 256);
    check("200 + (char)(i + 120)", |i| (200 + i32::from((i + 120) as i8)) as usize);
}

#[test]
fn vectors_and_fields_move_whole() {
    let source = "typedef struct { short a; char b; float3 v; } Item;
    kernel void run(global float4 *out, global const float4 *in, global Item *items) {
        int i = get_global_id(0), j = i * 7 % 37;
        items[i].a = i;
        items[i].v = in[i].zyx;
        out[j] = (float4)(items[i].v, items[i].a) + in[j];
    }";
    let inputs: Vec<[f32; 4]> = (0..37).map(|i| [0.0, 100.0, 200.0, 300.0].map(|x| x + i as f32)).collect();
    let run = Kernel::new(source).run(&[37], &[], &[zeros::<[f32; 4]>(37), buffer(&inputs), zeros::<[u8; 32]>(37)]);
    let out = run.get::<[f32; 4]>(0);
    for (i, own) in inputs.iter().enumerate() {
        let other = inputs[i * 7 % 37];
        assert_eq!(out[i * 7 % 37], [own[2] + other[0], own[1] + other[1], own[0] + other[2], i as f32 + other[3]]);
    }
}

#[test]
fn private_memory_takes_every_width_at_any_index() {
    let source = "kernel void run(global ulong *out) {
        int i = get_global_id(0);
        union { uchar b[24]; ushort s[12]; ulong l[3]; } u = {{0}};
        u.b[i % 24] = 0x11;
        u.s[(i + 5) % 12] |= 0x2200;
        vstore2((uchar2)(0x33, 0x44), 0, u.b + i * 3 % 23);
        out[i] = u.l[i % 3];
    }";
    let expected = |i: usize| {
        let mut bytes = [0u8; 24];
        bytes[i % 24] = 0x11;
        bytes[(i + 5) % 12 * 2 + 1] |= 0x22;
        bytes[i * 3 % 23..][..2].copy_from_slice(&[0x33, 0x44]);
        bytemuck::pod_read_unaligned::<u64>(&bytes[i % 3 * 8..][..8])
    };
    let run = Kernel::new(source).run(&[50], &[], &[zeros::<u64>(50)]);
    assert_eq!(run.get::<u64>(0), (0..50).map(expected).collect::<Vec<_>>());
}

#[test]
fn atomics_count_every_work_item_once() {
    let source = "kernel void run(global int *total, global int *bins) {
        local int mine[4];
        int l = get_local_id(0);
        if (l < 4) mine[l] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l % 3) atomic_inc(&mine[l % 4]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < 4) atomic_add(&bins[l], mine[l]);
        atomic_add(total, l);
    }";
    let run = Kernel::new(source).run(&[24 * 500], &[24], &[zeros::<i32>(1), zeros::<i32>(4)]);
    assert_eq!((run.get::<i32>(0), run.get::<i32>(1)), (vec![276 * 500], vec![2000; 4]));
}
