//! Values that were never written.

use clarify_report::Rule;

use crate::harness::{Kernel, buffer, partly_written, zeros};

/// Runs a body in 2 groups of 20. `in` holds each work-item's id, and only the first 30 of `fresh` are written.
fn messages(body: &str) -> Vec<String> {
    let source = format!(
        "typedef struct {{ char a; int b; float3 v; }} Item;
        __attribute__((noinline)) int pick(int c, int a, int b) {{ return c ? a : b; }}
        kernel void run(global int *out, global const int *in, global int *fresh) {{
            local int tile[20];
            int g = get_global_id(0), l = get_local_id(0);
            {body}
        }}"
    );
    let args = [zeros::<i32>(400), buffer(&(0..40).collect::<Vec<i32>>()), partly_written(&[5; 30], 40)];
    let findings = Kernel::new(&source).run_faulty(&[40], &[20], &args).findings;
    assert!(findings.iter().all(|finding| finding.rule == Rule::UninitializedRead), "{findings:#?}");
    findings.into_iter().map(|finding| finding.message).collect()
}

#[track_caller]
fn clean(body: &str) {
    assert_eq!(messages(body), [""; 0]);
}

#[track_caller]
fn faulty(body: &str, item: u32, does: &str, origin: &str) {
    let expected = format!("in kernel `run`, work-item {item} {does} a value that was never written, from {origin}");
    assert_eq!(messages(body), [expected]);
}

const STORES: &str = "stores to global memory";

#[test]
fn a_variable_is_reported_where_it_matters_and_only_once() {
    faulty("int x; if (in[g] < 7) x = 1; if (x) out[g] = 1; out[g + 40] = x;", 7, "branches on", "`x`");
    faulty("int x, y = 1; if (in[g]) x = 0; out[g] = in[x + y];", 0, "forms an address from", "`x`");
    faulty("float x; out[g] = sqrt(exp(x));", 0, STORES, "`x`");
    clean("int x; tile[l] = x * 2; float4 v; v.x = 1; out[g] = clamp(v, 0.f, 1.f).x;");
}

#[test]
fn selections_and_masks_discard_unwritten_bits() {
    clean("int x; out[g] = select(x, 1, in[g] >= 0) + (x & (in[g] >> 8)) + pick(1, 2, x);");
    clean("uint x; x = (x & ~15u) | in[g] % 16; out[g] = x << 28;");
    faulty("uint x; x = (x & ~15u) | in[g] % 16; out[g] = x << 27;", 0, STORES, "`x`");
    faulty("int x, y; out[g] = pick(in[g] != 9, 1, y);", 9, STORES, "`y`");
}

#[test]
fn private_arrays_are_followed_by_the_byte() {
    let origin = "the private variable `a`, which has 40 bytes";
    clean("char a[40]; a[g] = 1; out[g] = a[in[g]];");
    faulty("char a[40]; a[g] = 1; out[g] = a[in[g] & ~1];", 1, STORES, origin);
}

#[test]
fn padding_and_a_fourth_lane_may_be_copied() {
    clean("Item it[2]; it[g % 2].a = 1; it[g % 2].b = 2; it[g % 2].v = 3; ((global Item *)out)[g] = it[in[g] % 2];");
}

#[test]
fn local_memory_starts_unwritten_in_every_group() {
    let origin = "the local variable `tile`, which has 80 bytes";
    faulty("if (g != 23) tile[l] = 0; barrier(CLK_LOCAL_MEM_FENCE); out[g] = tile[19 - l];", 36, STORES, origin);
    faulty("atomic_inc(tile); barrier(CLK_LOCAL_MEM_FENCE); if (l == 0) out[g] = tile[0];", 0, STORES, origin);
}

#[test]
fn a_buffer_is_unwritten_until_a_kernel_writes_it() {
    let origin = "argument 2 (`fresh`), a buffer of 160 bytes";
    faulty("fresh[g] += 1;", 30, STORES, origin);
    faulty("atomic_inc(&fresh[g]);", 30, STORES, origin);
    clean("fresh[g] = 1; out[g] = fresh[in[g]];");
    clean("global const int *p = g < 30 ? fresh : in; out[g] = p[g];");
}
