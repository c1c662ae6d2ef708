//! A read that only seeds a compare-exchange retry loop is no race against atomics.

use clarify_report::Rule;

use crate::harness::{Kernel, zeros};

const TYPES: &str = "
    typedef union { uint bits; float real; } Word;
    typedef union { ulong bits; float2 pair; double real; } Wide;
    #define TRY(p, old, new) atomic_cmpxchg((volatile global uint *)(p), as_uint(old), as_uint(new))
";

/// Every work-item calls a function with this body, and does something with what it returns.
fn races(attribute: &str, body: &str, after: &str) -> bool {
    let source = format!(
        "{TYPES} {attribute} float update(global float *p, float v, global float *out) {{ {body} }}
        kernel void run(global float *totals, global float *out) {{
            int g = get_global_id(0);
            float result = update(totals + g % 3 * 2, g, out + g);
            {after};
        }}"
    );
    let rules =
        Kernel::with_options(&source, "-cl-std=CL3.0").rules(&[48], &[24], &[zeros::<f32>(6), zeros::<f32>(48)]);
    assert!(rules[0] == rules[1] && rules[0].iter().all(|&rule| rule == Rule::DataRace), "{rules:?}: {body}");
    !rules[0].is_empty()
}

const ADD: &str = "float old; do old = *p; while (TRY(p, old, old + v) != as_uint(old)); return old;";

#[test]
fn the_guess_that_succeeded_may_be_used() {
    for body in [
        ADD,
        "Word now, old, new; now.real = *p;
         do { old = now; new.real = old.real * v; now.bits = TRY(p, old.bits, new.bits); } while (now.bits != old.bits);
         return now.real;",
        "float old = *(volatile global float *)p, new = old + v, now;
         while ((now = as_float(TRY(p, old, new))) != old) { old = now; new = old + v; } return new;",
        "uint old = as_uint(*p), now = TRY(p, old, as_float(old) + v);
         while (now != old) { old = now; now = TRY(p, old, as_float(old) + v); } return as_float(old);",
        "float old = *p; while (TRY(p, old, fmax(old, v)) != as_uint(old)) old = *p; return old;",
        "for (;;) { float old = *p; if (TRY(p, old, old < v ? old : v) == as_uint(old)) { *out = old; return old; } }",
        "float old; for (bool done = false; !done;) { old = *p; done = TRY(p, old, old + v) == as_uint(old); } return old;",
        "float old = *p; while (!atomic_compare_exchange_weak((global atomic_float *)p, &old, old + v)); return old;",
        "uint old = *(global uint *)p;
         do; while (!atomic_compare_exchange_strong_explicit((global atomic_uint *)p, &old, as_uint(as_float(old) + v),
             memory_order_relaxed, memory_order_relaxed)); return as_float(old);",
        "Wide old, new; do { old.real = *(global double *)p; new.real = old.real + v; }
         while (atom_cmpxchg((global ulong *)p, old.bits, new.bits) != old.bits); return old.real;",
        "Wide now, old, new; now.pair = *(global float2 *)p;
         do { old = now; new.pair = old.pair; if (fabs(new.pair.x) < v) new.pair.y += v; else new.pair.x += v;
              now.bits = atom_cmpxchg((global ulong *)p, old.bits, new.bits); } while (now.bits != old.bits);
         return new.pair.x;",
    ] {
        assert!(!races("", body, "out[g] = result"), "{body}");
    }
    assert!(!races("__attribute__((noinline))", ADD, "out[g] = result"));
    assert!(!races("", ADD, "for (int i = 0; i <= g % 4; i++) out[g] += update(totals + i, result, out + g)"));
    assert!(!races("", ADD, "out[g] = update(totals + g % 3 * 2, result, out + g)"));
}

#[test]
fn the_guess_may_decide_whether_to_try() {
    for body in [
        "float old = *p; while (old < v) old = as_float(TRY(p, old, v)); return 0;",
        "float old; do { old = *p; if (old >= v) return 0; } while (TRY(p, old, v) != as_uint(old)); return 1;",
        "float old = *p; if (old >= v) return 0; while (old < v && TRY(p, old, v) != as_uint(old)) old = *p; return 0;",
        "while (*p < v) { float old = *p; if (old < v) TRY(p, old, v); } return 0;",
        "uint old; float new; do { old = as_uint(*p); new = *p + v; } while (TRY(p, old, new) != old); return 0;",
        "uint *q = (uint *)p, old; do old = *q; while (!atomic_compare_exchange_weak((atomic_uint *)q, &old, old | 1)); return 0;",
        "union { uint word; uchar bytes[4]; } old, new; uint now = *(global uint *)p;
         do { old.word = new.word = now; new.bytes[(int)v % 4]++; } while ((now = TRY(p, old.word, new.word)) != old.word);
         return 0;",
        "volatile Word old; do old.real = *p; while (TRY(p, old.bits, log(exp(old.real) + pow(v, old.real))) != old.bits); return 0;",
        "while ((v = atomic_xchg(p, atomic_xchg(p, 0.f) + v)) != 0); return 0;",
    ] {
        assert!(!races("", body, "out[g] = result"), "{body}");
    }
}

#[test]
fn it_holds_in_local_memory_and_for_an_address_that_is_spelt_twice() {
    super::clean(
        "if (l < 4) tile[l] = 0; barrier(CLK_LOCAL_MEM_FENCE);
        int old; do old = tile[a[g]]; while (atomic_cmpxchg(&tile[a[g]], old, as_int(as_float(old) + l)) != old);
        barrier(CLK_LOCAL_MEM_FENCE); b[g] = tile[0];",
    );
}

#[test]
fn any_other_use_is_a_race() {
    for body in [
        "float first = *p, old = first, now; while ((now = as_float(TRY(p, old, old + v))) != old) old = now; return first;",
        "float old; do *out = old = *p; while (TRY(p, old, old + v) != as_uint(old)); return 0;",
        "float old, sum = 0; do sum += old = *p; while (TRY(p, old, old + v) != as_uint(old)); return sum;",
        "float old; do { old = *p; if (old > 5) *out = 1; } while (TRY(p, old, old + v) != as_uint(old)); return 0;",
        "float old = *p; while (old < v) old = as_float(TRY(p, old, v)); return old;",
        "float old = *p, new = old + v, now; while ((now = as_float(TRY(p, old, new))) != old) old = now; return 0;",
        "volatile float old; do { old = *p; *out = old; } while (TRY(p, old, old + v) != as_uint(old)); return 0;",
        "float old = *p; TRY(p, old, old + v); return 0;",
        "for (int i = 0; i < v; i++) { float old = *p; TRY(p, old, old + v); } return 0;",
        "float old = p[1], now; while ((now = as_float(TRY(p, old, old + v))) != old) old = now; atomic_xchg(p + 1, v); return 0;",
    ] {
        assert!(races("", body, "out[g] = result"), "{body}");
    }
    assert!(races("", ADD, "if (g == 47) totals[0] = 0"));
}
