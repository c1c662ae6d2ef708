//! Generic pointers: where they point, and each check through them.

use clarify_report::Rule;

use crate::harness::{Kernel, Run, zeros};

/// `p` points to four `int`s of the work-item's own, in each address space in turn.
fn run(body: &str) -> Run {
    let source = format!(
        "__attribute__((noinline)) int work(int *p, int l) {{ {body} }}
        kernel void run(global int *out, global int *buffer) {{
            local int shared[96];
            int own[4], l = get_local_id(0);
            out[l] = work(l % 3 == 0 ? (int *)own : l % 3 == 1 ? (int *)shared + 4 * l : (int *)buffer + 4 * l, l);
        }}"
    );
    Kernel::with_options(&source, "-cl-std=CL3.0").run_faulty(&[24], &[24], &[zeros::<i32>(24), zeros::<i32>(96)])
}

#[test]
fn a_pointer_converts_only_to_its_own_space() {
    let run = run("p[3] = l;
        if (to_private(p)) return to_private(p)[3] + 100 * !!to_local(p) + 100 * !!to_global(p);
        if (to_local(p + 4)) return to_local(p)[3] + 1000 * (get_fence(p) == CLK_LOCAL_MEM_FENCE) + 100 * !!to_global(p);
        return to_global(p)[3] + 2000 * (get_fence(p) == CLK_GLOBAL_MEM_FENCE);");
    assert_eq!(run.findings, []);
    assert_eq!(run.get::<i32>(0), (0..24).map(|l| l + l % 3 * 1000).collect::<Vec<_>>());
}

#[test]
fn every_check_sees_through_it() {
    let cases = [
        ("p[0] = 1; return l == 3 ? p[4] : 0;", Rule::OutOfBounds, "`own`"),
        ("if (l == 22) p[8] = 1; return 0;", Rule::OutOfBounds, "`shared`"),
        ("if (l == 23) to_global(p)[4] = 1; return 0;", Rule::OutOfBounds, "`buffer`"),
        ("return l == 1 ? *to_global(p) : 0;", Rule::OutOfBounds, "null"),
        ("p[0] = l; return l == 1 ? p[12] : 0;", Rule::DataRace, "`shared`"),
        ("p[0] = l; return l == 2 ? p[12] : 0;", Rule::DataRace, "`buffer`"),
        ("p[0] = 1; return p[l == 3];", Rule::UninitializedRead, "`own`"),
        ("p[0] = 1; return p[l == 4];", Rule::UninitializedRead, "`shared`"),
    ];
    for (body, rule, words) in cases {
        let findings = run(body).findings;
        assert!(
            matches!(&findings[..], [it] if it.rule == rule && it.message.contains(words)),
            "{body}\n{findings:#?}"
        );
    }
}
