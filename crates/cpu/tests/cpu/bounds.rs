//! What the `bounds` checks report, and what a faulty access does.

use clarify_launch::Argument;
use clarify_report::Rule;

use crate::harness::{Arg, Kernel, Run, buffer, restricted, value, zeros};

fn faulty(source: &str, items: u64, args: &[Arg]) -> Run {
    Kernel::new(source).run_faulty(&[items], &[], args)
}

#[track_caller]
fn assert_only(run: &Run, rule: Rule, count: u64, message: &str) {
    let found: Vec<_> = run.findings.iter().map(|f| (f.rule, f.count, f.message.as_str())).collect();
    assert_eq!(found, [(rule, count, &*format!("in kernel `run`, work-item {message}"))]);
}

#[test]
fn an_overrun_is_dropped_and_counted_once_for_each_work_item() {
    let run = faulty("kernel void run(global int *a) { a[get_global_id(0)] += 1; }", 100, &[zeros::<i32>(70)]);
    let message = "70 reads 4 bytes at offset 280 of argument 0 (`a`), a buffer of 280 bytes";
    assert_only(&run, Rule::OutOfBounds, 30, message);
    assert_eq!(run.get::<i32>(0), [1; 70]);
}

#[test]
fn a_faulty_load_gives_zero_and_is_found_even_if_unused() {
    let source = "kernel void run(global int *out, global int *in) { int i = get_global_id(0); out[i] = in[i - 2]; }";
    let run = faulty(source, 4, &[buffer(&[9; 4]), buffer(&[1, 2, 3, 4])]);
    assert_eq!(run.get::<i32>(0), [0, 0, 1, 2]);
    let run = faulty("kernel void run(global int *a) { int unused = a[-1]; }", 3, &[zeros::<i32>(1)]);
    assert_only(&run, Rule::OutOfBounds, 3, "0 reads 4 bytes at offset -4 of argument 0 (`a`), a buffer of 4 bytes");
}

#[test]
fn a_pointer_keeps_its_object_through_choices_calls_and_integers() {
    let source = "__attribute__((noinline)) int *next(int *p, int by) { return (int *)((size_t)p + 4 * by); }
    kernel void run(global int *out) {
        int i = get_global_id(0), small[2] = {1, 2}, large[9] = {3, 4, 5};
        out[i] = *next(i % 2 ? small : large, i);
    }";
    let run = faulty(source, 6, &[buffer(&[9; 6])]);
    let message = "3 reads 4 bytes at offset 12 of the private variable `small`, which has 8 bytes";
    assert_only(&run, Rule::OutOfBounds, 2, message);
    assert_eq!(run.get::<i32>(0), [3, 2, 5, 0, 0, 0]);
}

#[test]
fn a_pointer_that_went_through_local_memory_is_checked_against_every_object() {
    let source = "kernel void run(global int *a, global int *b, int shift) {
        global int *local both[8];
        int i = get_global_id(0);
        both[i] = i % 2 ? b - 1 : a - 1;
        both[i][i / 2 + shift] = 1;
    }";
    let kernel = Kernel::new(source);
    let args = |shift: i32| [zeros::<i32>(4), zeros::<i32>(5), value(shift)];
    assert_eq!(kernel.run(&[8], &[], &args(1)).get::<i32>(0), [1; 4]);
    let message = "6 writes 4 bytes at offset 16 of argument 0 (`a`), a buffer of 16 bytes";
    assert_only(&kernel.run_faulty(&[8], &[], &args(2)), Rule::OutOfBounds, 1, message);
}

#[test]
fn null_pointers_and_atomics_are_checked() {
    let run = faulty("kernel void run(global int *a) { atomic_inc(a + 1); }", 20, &[Arg::Plain(Argument::Null)]);
    assert_only(&run, Rule::OutOfBounds, 20, "0 updates 4 bytes at offset 4 of argument 0 (`a`), which is null");
}

#[test]
fn a_misaligned_access_is_still_made() {
    let source = "kernel void run(global int *out, global char *in) {
        int i = get_global_id(0);
        out[i] = *(global int *)(in + i);
    }";
    let run = faulty(source, 2, &[zeros::<i32>(2), buffer(&[1u8, 2, 3, 4, 5])]);
    let message =
        "1 reads 4 bytes at offset 1 of argument 1 (`in`), a buffer of 5 bytes, but its type must be aligned to 4";
    assert_only(&run, Rule::MisalignedAccess, 1, message);
    assert_eq!(run.get::<i32>(0), [0x0403_0201, 0x0504_0302]);
}

#[test]
fn buffer_flags_restrict_only_what_the_source_does() {
    let kernel = Kernel::new("kernel void run(global int4 *a, int add) { if (add) a[0].y += 1; else a[0].y = 1; }");
    let args = |add: i32| [restricted(&[5; 4], false, true), value(add)];
    assert_eq!(kernel.run(&[1], &[], &args(0)).get::<i32>(0), [5, 1, 5, 5]);
    let message = "0 reads 4 bytes at offset 4 of argument 0 (`a`), a buffer of 16 bytes created CL_MEM_WRITE_ONLY";
    assert_only(&kernel.run_faulty(&[1], &[], &args(1)), Rule::BufferFlagViolation, 1, message);
}

#[test]
fn division_faults_do_not_trap() {
    let kernel =
        Kernel::new("kernel void run(global long *a, long n) { size_t i = get_global_id(0); a[i] = n % a[i]; }");
    let run = kernel.run_faulty(&[3], &[], &[buffer(&[5i64, 0, 0]), value(7i64)]);
    assert_only(&run, Rule::DivisionByZero, 2, "1 divides an integer by zero");
    let run = kernel.run_faulty(&[2], &[], &[buffer(&[5i64, -1]), value(i64::MIN)]);
    assert_only(&run, Rule::DivisionByZero, 1, "1 divides the least value of its type by -1");
}

#[test]
fn a_helper_is_checked_for_the_smallest_array_that_it_is_given() {
    let source = "__attribute__((noinline)) int ends(int *p) { return p[-1] + p[2]; }
    __attribute__((noinline)) int through(int *p) { return ends(p + 1); }
    kernel void run(global int *out) {
        int large[8] = {1, 2, 3, 4, 5, 6, 7, 8}, small[3] = {10, 20, 30};
        out[0] = through(large), out[1] = through(small), out[2] = ends(large + 2);
    }";
    let run = faulty(source, 1, &[zeros::<i32>(3)]);
    assert_eq!((run.get::<i32>(0), run.findings.len()), (vec![5, 10, 7], 1));
    assert!(run.findings[0].message.contains("at offset 12 of the private variable `small`"), "{:?}", run.findings);
}

/// A store through `pointer`, which is made from `near`, reaches the middle of `far`.
fn reaching_far(declarations: &str, pointer: &str) -> Run {
    let source = format!(
        "typedef struct {{ int n; int *p[2]; }} View;
        __attribute__((noinline)) int *by_value(View v, int i) {{ return v.p[i]; }}
        __attribute__((noinline)) void fill(View *v, int *a, int *b) {{ v->n = 0, v->p[0] = a, v->p[1] = b; }}
        kernel void run(global int *out, int zero) {{
            int near[4] = {{0}}, far[4] = {{0}};
            int distance = ((long)far - (long)near) / 4 + zero;
            {declarations}
            ({pointer})[1] = 7;
            out[0] = far[1 + zero] + near[1 + zero];
        }}"
    );
    faulty(&source, 1, &[zeros::<i32>(1), value(0i32)])
}

#[test]
fn a_pointer_keeps_its_object_in_private_memory() {
    for (declarations, pointer) in [
        ("int *p[2] = {near, far};", "p[zero]"),
        ("View v = {0, {near, far}}, w[2]; w[zero] = v;", "w[0].p[zero]"),
        ("View v = {0, {near, far}};", "by_value(v, zero)"),
        ("View v; fill(&v, near, far);", "by_value(v, zero)"),
    ] {
        let run = reaching_far(declarations, &format!("{pointer} + distance"));
        assert_eq!((run.get::<i32>(0), run.findings.len()), (vec![0], 1), "{declarations}");
        assert!(run.findings[0].message.contains("of the private variable `near`"), "{:?}", run.findings);
    }
}

#[test]
fn an_address_that_may_have_changed_its_object_is_judged_by_where_it_points() {
    for (declarations, pointer) in [
        ("", "(int *)((ulong)far / 4 * 4 + ((ulong)near & 3))"),
        ("", "(int *)((ulong)far >> 2 << 2 | (ulong)near & (ulong)(3 + zero))"),
        ("", "(int *)((ulong)near + 4 * distance)"),
        ("int kept[2]; kept[zero] = 4 * distance;", "(int *)((ulong)near + kept[0])"),
        ("", "(int *)((char *)0 + (ulong)far)"),
        ("union { int *p[2]; ulong n[2]; } u; u.p[zero] = near + distance; u.n[zero] = (ulong)far;", "u.p[0]"),
        ("union { int *p[2]; int n[4]; } u; u.p[zero] = near; u.n[zero] += 4 * distance;", "u.p[0]"),
    ] {
        let run = reaching_far(declarations, pointer);
        assert_eq!((run.get::<i32>(0), &run.findings[..]), (vec![7], &[][..]), "{pointer}");
    }
}

#[test]
fn two_faults_of_one_access_are_two_findings() {
    let source = "kernel void run(global char *a) { *(global int *)(a + 1) = 1; }";
    let run = faulty(source, 1, &[restricted(&[0; 2], true, false)]);
    assert_eq!(run.rules(), [Rule::BufferFlagViolation, Rule::MisalignedAccess].into());
}
