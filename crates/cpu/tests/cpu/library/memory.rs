use clarify_report::Rule;

use crate::harness::{Kernel, buffer, zeros};

#[test]
fn vector_loads_and_stores_touch_only_their_elements() {
    for lanes in [2, 3, 4, 8, 16] {
        let source = format!(
            "kernel void run(global short *out, constant short *in) {{
                size_t i = get_global_id(0);
                short copy[17];
                vstore{lanes}(vload{lanes}(i, in + 1), 0, copy + 1);
                vstore{lanes}(vload{lanes}(0, copy + 1), i, out + 1);
            }}"
        );
        let input: Vec<i16> = (0..=20 * lanes).collect();
        let run = Kernel::new(&source).run(&[20], &[], &[zeros::<i16>(input.len()), buffer(&input)]);
        assert_eq!(run.get::<i16>(0), input);
    }
}

#[test]
fn async_copies_gather_and_scatter() {
    let source = "kernel void run(global int3 *out, global int3 *in) {
        local int3 tile[45];
        size_t group = get_group_id(1);
        prefetch(in, 1000);
        event_t event = async_work_group_strided_copy(tile, in + group, 40, 2, 0);
        event = async_work_group_copy(tile + 40, in + 5 * group, 5, event);
        wait_group_events(1, &event);
        event = async_work_group_strided_copy(out + group, tile, 45, 2, 0);
        wait_group_events(1, &event);
    }";
    let input: Vec<i32> = (0..4 * 80).collect();
    let run = Kernel::new(source).run(&[7, 6], &[7, 3], &[zeros::<[i32; 4]>(90), buffer(&input)]);
    let sources = (0..80).chain([0, 5, 1, 6, 2, 7, 3, 8, 4, 9]);
    assert_eq!(run.get::<i32>(0), sources.flat_map(|at| 4 * at..4 * at + 4).collect::<Vec<_>>());
}

#[test]
fn accesses_through_the_callers_pointer_are_checked_at_the_call() {
    let cases = [
        ("a[0] = vload4(1, a).x", Rule::OutOfBounds),
        ("vstore_half2((float2)1, 7, (global half *)a)", Rule::OutOfBounds),
        ("fract(1.5f, a + 7)", Rule::OutOfBounds),
        (
            "local float l[7]; event_t e = async_work_group_copy(l, a + 1, 7, 0); wait_group_events(1, &e)",
            Rule::OutOfBounds,
        ),
        ("a[0] = vloada_half4(0, (global half *)(a + 1)).x", Rule::MisalignedAccess),
    ];
    for (statement, rule) in cases {
        let kernel = Kernel::new(&format!("kernel void run(global float *a) {{\n{statement};\n}}"));
        let findings = kernel.run_faulty(&[1], &[1], &[zeros::<f32>(7)]).findings;
        let found: Vec<_> = findings.iter().map(|finding| (finding.rule, finding.locations[0].line)).collect();
        assert_eq!(found, [(rule, 2)], "{statement}");
    }
}
