//! Every way to vectorise gives the same bits, for the shapes that have code of their own.

use crate::harness::{Kernel, buffer, seeds, value, zeros};

#[test]
fn records_and_strides_are_moved_whole_up_to_the_end_of_their_buffers() {
    let kernel = Kernel::new(
        "typedef struct { int a[5]; } Five;
        kernel void run(global Five *out, global const Five *in, global int4 *quads, global const int *pairs, int n) {
            int me = get_global_id(0);
            if (me >= n) return;
            Five five = in[me];
            five.a[1] += pairs[2 * me];
            out[me] = five;
            quads[me] = quads[me].wzyx + me;
        }",
    );
    let count = |n: i32| Vec::from_iter(0..n);
    let args = [zeros::<i32>(385), buffer(&count(385)), buffer(&count(308)), buffer(&count(153)), value(77)];
    let run = kernel.in_every_way().run(&[128], &[], &args);
    let fives = (0..385).map(|at| at + if at % 5 == 1 { at / 5 * 2 } else { 0 });
    assert_eq!(run.get::<i32>(0), Vec::from_iter(fives));
    assert_eq!(run.get::<i32>(2), Vec::from_iter((0..308).map(|at| (at ^ 3) + at / 4)));
}

#[test]
fn bytes_are_read_under_a_mask_and_at_mirrored_borders() {
    let kernel = Kernel::new(
        "kernel void run(global uchar *out, global const uchar *in, int n) {
            int x = get_global_id(0), left = x == 0 ? 1 : x - 1;
            if (x < n) out[x] = convert_uchar_sat(3 * in[x] - in[left]);
        }",
    );
    let pixels: Vec<u8> = (0..203u32).map(|x| (x * 37) as u8).collect();
    let run = kernel.in_every_way().run(&[256], &[], &[zeros::<u8>(203), buffer(&pixels), value(203)]);
    let sharpened = |x: usize| (3 * i32::from(pixels[x]) - i32::from(pixels[x.abs_diff(1)])).clamp(0, 255) as u8;
    assert_eq!(run.get::<u8>(0), Vec::from_iter((0..203).map(sharpened)));
}

#[test]
fn division_by_a_uniform_value_is_exact() {
    let kernel = Kernel::new(
        "kernel void run(global long *out, global const long *in, long by) {
            size_t me = get_global_id(0);
            long x = in[me];
            vstore4((long4)(x / by, (ulong)x % by, (int)x % (int)by, (uint)x / (uint)by), me, out);
        }",
    );
    let edges = [0, 1, -1, 6, 7, -7, i32::MAX.into(), i64::from(i32::MIN) + 1, u32::MAX.into(), i64::MAX, i64::MIN + 1];
    let (kernel, values) = (kernel.in_every_way(), Vec::from_iter((0..64).map(|it| it * 99_991).chain(edges)));
    for by in [1i64, -1, 2, 7, -641, i32::MAX.into(), 1 << 31, (1 << 40) + 3] {
        let run =
            kernel.run(&[values.len() as u64], &[], &[zeros::<i64>(4 * values.len()), buffer(&values), value(by)]);
        let expected = |&x: &i64| {
            [x / by, (x as u64 % by as u64) as i64, (x as i32 % by as i32).into(), (x as u32 / by as u32).into()]
        };
        assert_eq!(run.get::<i64>(0), Vec::from_iter(values.iter().flat_map(expected)), "by {by}");
    }
}

#[test]
fn a_sum_of_products_rounds_alike_in_cheap_code_and_good() {
    let kernel = Kernel::new(
        "kernel void run(global float *out, int n) {
            float sum = 0;
            for (int i = 1; i < n; i++) sum = sum * 0.7f + get_global_id(0) * (1.0f / i);
            out[get_global_id(0)] = sum;
        }",
    );
    let run = kernel.in_every_way().run(&[64], &[], &[zeros::<f32>(64), value(40)]);
    let exact = (1..40).fold(0.0, |sum, i| sum * 0.7 + 63.0 / f64::from(i));
    assert!((f64::from(run.get::<f32>(0)[63]) / exact - 1.0).abs() < 1e-5);
}

#[test]
fn pointers_that_a_loop_carries_are_followed_from_its_last_block() {
    let kernel = Kernel::new(
        "kernel void run(global int *links, global const int *steps, int n, int stride) {
            global int *last = links + get_global_id(0);
            global const int *step = steps;
            for (int i = 1; i < n; i++, step += stride) {
                global int *next = links + (int)get_global_id(0) + 32 * i;
                *last = *step + i;
                last = next;
            }
        }",
    );
    let args = [zeros::<i32>(160), buffer(&[10, 0, 20, 0, 30, 0, 40]), value(5), value(2)];
    let run = kernel.in_every_way().run(&[32], &[], &args);
    assert_eq!(run.get::<i32>(0), [11, 22, 33, 44, 0].map(|it| [it; 32]).concat());
}

#[test]
fn a_load_that_is_merged_upwards_stays_behind_a_store_that_is_merged_downwards() {
    let kernel = Kernel::new(
        "kernel void run(global int *out, int n) {
            int me = get_global_id(0);
            global int *mine = out + 4 * me;
            mine[0] = n;
            for (int i = 1; i < 4; i++) mine[i] += n;
            mine[0] += me;
        }",
    );
    let run = kernel.in_every_way().run(&[40], &[], &[buffer(&[1; 160]), value(3)]);
    assert_eq!(run.get::<i32>(0), Vec::from_iter((0..40).flat_map(|me| [3 + me, 4, 4, 4])));
}

#[test]
fn merged_neighbours_keep_any_order_of_loads_and_stores() {
    for seed in seeds(0..8) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let steps = [(); 12].map(|()| [(); 2].map(|()| rng.usize(..4)));
        let body = steps.map(|[to, from]| format!("mine[{to}] = 3 * mine[{from}] + 1;")).concat();
        let source =
            format!("kernel void run(global uint *out) {{ global uint *mine = out + 4 * get_global_id(0); {body} }}");
        let mut words = Vec::from_iter(0..160u32);
        let run = Kernel::new(&source).run(&[40], &[], &[buffer(&words)]);
        for mine in words.chunks_mut(4) {
            steps.iter().for_each(|&[to, from]| mine[to] = 3 * mine[from] + 1);
        }
        assert_eq!(run.get::<u32>(0), words, "{body}");
    }
}
