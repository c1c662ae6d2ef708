use clarify_report::Rule;

use super::full_kernel;
use crate::harness::{Kernel, buffer, zeros};

const ITEMS: i64 = 200;

#[test]
fn legacy_operations_lose_no_update() {
    for (ty, prefix) in [("int", "atomic"), ("uint", "atom"), ("long", "atom"), ("ulong", "atom")] {
        let source = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
            #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
            kernel void run(global long *out) {
                local T a[10];
                T i = get_local_id(0), v = i * i - 50;
                if (i < 10) a[i] = 7;
                barrier(CLK_LOCAL_MEM_FENCE);
                A_add(a, v); A_sub(a + 1, v); A_inc(a + 2); A_dec(a + 3); A_min(a + 4, v); A_max(a + 5, v);
                A_and(a + 6, ~(i & 5)); A_or(a + 7, i); A_xor(a + 8, v);
                for (T seen = 0, old; (old = A_cmpxchg(a + 9, seen, seen + 2)) != seen;) seen = old;
                mem_fence(CLK_LOCAL_MEM_FENCE);
                barrier(CLK_LOCAL_MEM_FENCE);
                if (i < 10) out[i] = (int)a[i];
            }";
        let kernel = Kernel::with_options(&source.replace("A_", &format!("{prefix}_")), &format!("-DT={ty}"));
        let values = || (0..ITEMS).map(|i| i * i - 50);
        let (sum, xor) = (values().sum::<i64>(), values().fold(7, |all, value| all ^ value));
        let (least, greatest) = if ty.starts_with('u') { (7, -1) } else { (-50, 199 * 199 - 50) };
        let wanted = [7 + sum, 7 - sum, 7 + ITEMS, 7 - ITEMS, least, greatest, 2, 255, xor, 7 + 2 * ITEMS];
        assert_eq!(kernel.run(&[ITEMS as u64], &[ITEMS as u64], &[zeros::<i64>(10)]).get::<i64>(0), wanted, "{ty}");
    }
}

#[test]
fn an_exchange_gives_the_old_value() {
    let source = "kernel void run(global float *a, global float *old) {
        size_t i = get_global_id(0);
        old[i] = atomic_xchg(a + i, -0.5f);
    }";
    let run = Kernel::new(source).run(&[3], &[], &[buffer(&[1.5f32, 2.5, 3.5]), zeros::<f32>(3)]);
    assert_eq!((run.get::<f32>(0), run.get::<f32>(1)), (vec![-0.5; 3], vec![1.5, 2.5, 3.5]));
}

#[test]
fn c11_operations_lose_no_update() {
    let source = "kernel void run(global atomic_float *sum, global atomic_int *a, global atomic_flag *flag) {
        float seen = atomic_load(sum);
        while (!atomic_compare_exchange_weak(sum, &seen, seen + 0.5f)) {}
        atomic_fetch_min_explicit(a, -(int)get_global_id(0), memory_order_relaxed, memory_scope_device);
        if (!atomic_flag_test_and_set(flag)) {
            atomic_init(a + 1, 3);
            atomic_store_explicit(a + 2, atomic_exchange(a + 1, 4), memory_order_release);
            atomic_flag_clear(flag + 1);
            atomic_fetch_add(a + 3, 1);
        }
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
    }";
    let run = full_kernel(source).run(&[200], &[], &[zeros::<f32>(1), zeros::<i32>(4), buffer(&[0, 1])]);
    assert_eq!(run.get::<f32>(0), [100.0]);
    assert_eq!((run.get::<i32>(1), run.get::<i32>(2)), (vec![-199, 4, 3, 1], vec![1, 0]));
}

#[test]
fn an_atomic_is_checked_like_any_access() {
    let source = "kernel void run(global int *a) { atomic_inc(a + get_global_id(0)); }";
    let run = Kernel::new(source).run_faulty(&[5], &[], &[zeros::<i32>(3)]);
    assert_eq!(run.findings.iter().map(|it| (it.rule, it.count)).collect::<Vec<_>>(), [(Rule::OutOfBounds, 2)]);
}
