//! Values that were never written.

use clarify_cpu::LaunchError;
use clarify_report::{Finding, Rule, Severity};

use crate::harness::{Kernel, buffer, partly_written, zeros};

/// Runs a body in 2 groups of 20. `in` holds each work-item's id, and only the first 30 of `fresh` are written.
fn findings(body: &str) -> Vec<Finding> {
    let source = format!(
        "typedef struct {{ char a; int b; float3 v; }} Item;
        typedef union {{ char c; short s; long w; }} Any;
        int stale(int first, int at) {{ int a[4]; if (first) a[at] = 1; return a[at]; }}
        __attribute__((noinline)) int pick(int c, int a, int b) {{ return c ? a : b; }}
        kernel void run(global int *out, global const int *in, global int *fresh) {{
            local int tile[20];
            int g = get_global_id(0), l = get_local_id(0);
            {body}
        }}"
    );
    let args = [zeros::<i32>(400), buffer(&(0..40).collect::<Vec<i32>>()), partly_written(&[5; 30], 40)];
    Kernel::with_options(&source, "-cl-std=CL3.0").run_faulty(&[40], &[20], &args).findings
}

fn messages(body: &str) -> Vec<String> {
    let findings = findings(body);
    assert!(findings.iter().all(|finding| finding.rule == Rule::UninitializedRead), "{findings:#?}");
    findings.into_iter().map(|finding| finding.message).collect()
}

#[track_caller]
fn clean(body: &str) {
    assert_eq!(messages(body), [""; 0]);
}

/// Padding may hold anything, and the harness compares results, so each work-item's `words` are wiped.
#[track_caller]
fn clean_with_padding(body: &str, words: u32) {
    clean(&format!("{body} for (int i = 0; i < {words}; i++) out[{words} * g + i] = 0;"));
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
fn written_bits_may_decide_a_result_alone() {
    clean("int x; x |= 4; if (x) out[g] = 1; int y; out[g] += y * (in[g] < 0);");
    faulty("int x; x |= 4; if (x == 5) out[g] = 1;", 0, "branches on", "`x`");
    faulty("int x; out[g] = x * (in[g] == 6);", 6, STORES, "`x`");
    clean("float4 v; v.xyz = g; out[g] = cross(v, v.zxyw).x;");
    clean("atomic_and(&tile[l], 0); atomic_or(&fresh[g], -1); out[g] = tile[l] + fresh[g];");
    faulty("atomic_and(&fresh[g], 1);", 30, STORES, "argument 2 (`fresh`), a buffer of 160 bytes");
}

#[test]
fn an_unwritten_divisor_is_no_division_by_zero() {
    faulty("int x; int quotient = g / x; out[g] = quotient;", 0, STORES, "`x`");
}

#[test]
fn a_variable_starts_anew_at_its_declaration() {
    let twice = |body: &str| format!("for (int i = 0; i < in[2]; i++) {{ {body} }}");
    let array = "the private variable `a`, which has 16 bytes";
    faulty(&twice("int a[4]; if (!i) a[g % 4] = 1; out[g] += a[in[g] % 4];"), 0, STORES, array);
    faulty(&twice("out[g] += stale(!i, in[g] % 4);"), 0, STORES, array);
    faulty(&twice("Item it; if (!i) it.b = 1; out[g] += it.b;"), 0, STORES, "`it`");
    clean(&twice("int a[4]; a[i] = 1; out[g] += a[in[i]];"));
}

#[test]
fn a_pointer_is_followed_through_memory() {
    let set = "int a[2], b[2]; int *p[2] = {a, b}; p[in[g] == 8][1] = 1;";
    clean(&format!("{set} out[g] = g == 8 ? b[1] : a[1];"));
    faulty(&format!("{set} out[g] = a[1];"), 8, STORES, "the private variable `a`, which has 8 bytes");
    let origin = "argument 2 (`fresh`), a buffer of 160 bytes";
    faulty("global const int *p[2] = {in, fresh}; out[g] = p[in[g] % 2][g];", 31, STORES, origin);
    clean("global int *p[2] = {out, fresh}; p[in[g] % 2][g] = 1; if (g % 2) out[g] = fresh[g];");
}

#[test]
fn a_generic_pointer_stores_to_global_memory_only_where_it_points_there() {
    faulty("int x, y; int *p = in[g] == 3 ? (int *)&out[g] : &y; *p = x;", 3, STORES, "`x`");
    clean("int x, y; int *p = in[g] == 40 ? (int *)&out[g] : &y; *p = x;");
}

#[test]
fn private_arrays_are_followed_by_the_byte() {
    let origin = "the private variable `a`, which has 40 bytes";
    clean("char a[40]; a[g] = 1; out[g] = a[in[g]];");
    faulty("char a[40]; a[g] = 1; out[g] = a[in[g] & ~1];", 1, STORES, origin);
}

#[test]
fn padding_and_a_fourth_lane_may_be_copied() {
    let fill = "Item it[2]; it[g % 2].a = 1; it[g % 2].b = 2; it[g % 2].v = 3;";
    clean_with_padding(&format!("{fill} ((global Item *)out)[g] = it[in[g] % 2];"), 8);
}

#[test]
fn padding_counts_as_written_with_the_member_before_it() {
    let copy = "for (int i = 0; i < 8; i++) out[8 * g + i] = ((int *)from)[i];";
    clean_with_padding(&format!("Item it; it.a = 1; it.b = 2; it.v = 3; Item *from = &it; {copy}"), 8);
    clean_with_padding(&format!("Item it[2], one = {{0}}; it[g % 2] = one; Item *from = &it[in[g] % 2]; {copy}"), 8);
    faulty(&format!("Item it; it.a = 1; it.v = 3; Item *from = &it; {copy}"), 0, STORES, "`it`");
}

#[test]
fn a_union_may_be_copied_with_any_member_in_use() {
    clean_with_padding("Any u; if (in[g] % 2) u.c = 1; else u.s = 2; ((global Any *)out)[g] = u;", 2);
    faulty("Any u, v; u.c = 1; v = u; out[g] = v.s;", 0, STORES, "`u`");
    faulty("typedef union { int i; float f; } Word; Word w; ((global Word *)out)[g] = w;", 0, STORES, "`w`");
}

#[test]
fn local_memory_starts_unwritten_in_every_group() {
    let origin = "the local variable `tile`, which has 80 bytes";
    faulty("if (g != 23) tile[l] = 0; barrier(CLK_LOCAL_MEM_FENCE); out[g] = tile[19 - l];", 36, STORES, origin);
    faulty("atomic_inc(tile); barrier(CLK_LOCAL_MEM_FENCE); if (l == 0) out[g] = tile[0];", 0, STORES, origin);
    faulty("int x; tile[l] = 0; if (g != 7) x = 1; atomic_add(&tile[l], x); out[g] = tile[l];", 7, STORES, "`x`");
}

#[test]
fn a_buffer_is_unwritten_until_a_kernel_writes_it() {
    let origin = "argument 2 (`fresh`), a buffer of 160 bytes";
    faulty("fresh[g] += 1;", 30, STORES, origin);
    faulty("atomic_inc(&fresh[g]);", 30, STORES, origin);
    clean("fresh[g] = 1; out[g] = fresh[in[g]];");
    clean("global const int *p = g < 30 ? fresh : in; out[g] = p[g];");
}

const FRESH: &str = "argument 2 (`fresh`), a buffer of 160 bytes";

#[test]
fn a_value_keeps_its_first_origin_through_memory() {
    let meet = "barrier(CLK_LOCAL_MEM_FENCE);";
    faulty(&format!("tile[l] = fresh[g]; {meet} out[g] = tile[19 - l];"), 20, STORES, FRESH);
    faulty("int a[3], b[3]; a[g % 3] = fresh[g]; b[l % 3] = a[in[g] % 3]; out[g] = b[in[l] % 3];", 30, STORES, FRESH);
    faulty("uchar4 v[2]; uchar x; v[g % 2] = 1; v[g % 2].z = x; out[g] = as_int(v[in[g] % 2]);", 0, STORES, "`x`");
    // Other elements of the same array have no origin but the array.
    let tile = "the local variable `tile`, which has 80 bytes";
    faulty(&format!("if (l) tile[l] = fresh[g]; {meet} out[g] = tile[0];"), 0, STORES, tile);
    let again = "for (int i = 0; i < in[2]; i++) { int a[4], x; if (!i) a[g % 4] = x; else out[g] = a[in[g] % 4]; }";
    faulty(again, 0, STORES, "the private variable `a`, which has 16 bytes");
}

#[test]
fn a_value_that_is_only_stored_is_a_warning() {
    let severities = |body: &str| findings(body).iter().map(|finding| finding.severity).collect::<Vec<_>>();
    assert_eq!(severities("int4 v; v.xyz = g; vstore4(v, g, out);"), [Severity::Warning]);
    assert_eq!(severities("int x; fresh[g] = x; out[g] = fresh[in[g]];"), [Severity::Warning]);
    assert_eq!(severities("int x; out[g] = x; if (x) out[g + 40] = 1;"), [Severity::Error]);
}

#[test]
fn printing_is_a_use() {
    faulty(r#"int x; if (g != 3) x = 1; printf("%d", x);"#, 3, "prints", "`x`");
    faulty(r#"int2 v; v.x = 1; printf("%v2hld", v);"#, 0, "prints", "`v`");
    clean(r#"int4 v; v.xyz = 1; printf("%v3hld", v.xyz);"#);
}

#[test]
fn the_bytes_beyond_a_unions_member_stay_unwritten_in_its_copy() {
    let copy = "Any u; u.c = 1; global Any *to = (global Any *)out + g; *to = u;";
    clean_with_padding(&format!("{copy} fresh[g] = to->c;"), 2);
    faulty(&format!("{copy} fresh[g] = to->s;"), 0, STORES, "argument 0 (`out`), a buffer of 1600 bytes");
    faulty("Any u; ((global Any *)out)[g] = u;", 0, STORES, "`u`");
}

#[test]
fn one_fault_does_not_hide_another() {
    let rules = |body: &str| findings(body).iter().map(|finding| finding.rule).collect::<Vec<_>>();
    let both = [Rule::OutOfBounds, Rule::UninitializedRead];
    assert_eq!(rules("fresh[g + 5] *= 2;"), both);
    assert_eq!(rules("if (fresh[g + 5]) out[g] = 1;"), both);
    assert_eq!(rules("int x; if (g) x = g; out[g] = in[x + 1];"), both);
    assert_eq!(rules("int x; out[g] = in[x + 40];"), [Rule::UninitializedRead]);
    assert_eq!(messages("int x, y; out[g] = pick(in[g] % 2, x, y);").len(), 2);
}

#[test]
fn a_shuffle_from_an_absent_work_item_matters_only_if_it_is_used() {
    let lane = "uint own = get_sub_group_local_id(), size = get_sub_group_size();";
    for (shuffle, is_there) in [
        ("sub_group_shuffle_down(g, 1u)", "own + 1 < size"),
        ("sub_group_shuffle_up(g, 1u)", "own > 0"),
        ("sub_group_shuffle(g, own + get_max_sub_group_size())", "in[g] < 0"),
        ("own ? sub_group_shuffle_xor(g, 1u) : 0", "own != 1"),
        ("sub_group_rotate(g, -1)", "own > 0 || size == get_max_sub_group_size()"),
    ] {
        clean(&format!("{lane} int theirs = {shuffle}; out[g] = {is_there} ? theirs : 0;"));
        let found = findings(&format!("{lane} out[g] = {shuffle};"));
        let verdicts: Vec<_> = found.iter().map(|finding| (finding.rule, finding.severity)).collect();
        assert_eq!(verdicts, [(Rule::BuiltinDomain, Severity::Error)], "{shuffle}");
    }
}

#[test]
fn a_panic_in_a_check_is_our_own_failure() {
    let failure = Kernel::new("kernel void run(global int *a) { int x; *a = x; }").failure_of_checks();
    assert!(matches!(&failure, LaunchError::Internal(why) if why == "a check failed: on purpose"), "{failure:?}");
}
