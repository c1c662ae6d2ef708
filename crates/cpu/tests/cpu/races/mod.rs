//! The `races` checks: data races, divergent barriers and asynchronous copies.

mod blame;
mod copies;
mod ordering;
mod retries;

use clarify_front::Profile;
use clarify_report::{Finding, Rule, Severity};

use crate::harness::{Kernel, zeros};

/// Runs a body in 4 groups of 24, which has `g`, `l`, `group`, two buffers and a local array.
fn findings_on(profile: &Profile, body: &str) -> Vec<Finding> {
    let source = format!(
        "kernel void run(global int *a, global int *b) {{
            local int tile[32];
            int g = get_global_id(0), l = get_local_id(0), group = get_group_id(0);
            {body}
        }}"
    );
    let kernel = Kernel::for_profile(&source, "-cl-std=CL3.0", profile);
    kernel.run_faulty(&[96], &[24], &[zeros::<i32>(400), zeros::<i32>(400)]).findings
}

#[track_caller]
fn clean(body: &str) {
    assert_eq!(findings_on(&Profile::builtin(), body), [], "{body}");
}

#[track_caller]
fn only(rule: Rule, severity: Severity, body: &str) -> Finding {
    let found = findings_on(&Profile::builtin(), body);
    let verdict: Vec<_> = found.iter().map(|finding| (finding.rule, finding.severity)).collect();
    assert_eq!(verdict, [(rule, severity)], "{body}: {found:#?}");
    found[0].clone()
}

#[track_caller]
fn faulty(rule: Rule, body: &str) -> Finding {
    only(rule, Severity::Error, body)
}

#[track_caller]
fn doubtful(body: &str) {
    only(Rule::DataRace, Severity::Warning, body);
}

#[test]
fn the_sycl_compilers_own_variable_is_not_the_users_fault() {
    faulty(Rule::DataRace, "local int lambda; lambda = l;");
    clean("local int __SYCLKernel; __SYCLKernel = l;");
}

#[test]
fn lanes_of_one_gang_race() {
    let race = faulty(Rule::DataRace, "tile[l] = g;\n if (l == 1) b[g] = tile[0];");
    let message = "in kernel `run`, work-item 0 writes offset 0 of the local variable `tile`, which has 128 bytes, \
                   and work-item 1 reads it, with nothing to order them";
    assert_eq!((&*race.message, race.locations[0].line, race.locations[1].line), (message, 4, 5));
    let help =
        "put `barrier(CLK_LOCAL_MEM_FENCE)` between the two accesses, at a place that the whole work-group reaches";
    assert_eq!(race.help.unwrap(), help);
}

#[test]
fn a_barrier_orders_its_own_group_and_its_own_memory() {
    clean("tile[l] = g; barrier(CLK_LOCAL_MEM_FENCE); b[g] = tile[23 - l];");
    faulty(Rule::DataRace, "tile[l] = g; barrier(CLK_GLOBAL_MEM_FENCE); b[g] = tile[23 - l];");
    clean("a[g] = g; barrier(CLK_GLOBAL_MEM_FENCE); b[g] = a[g ^ 1];");
    faulty(Rule::DataRace, "a[g] = g; barrier(CLK_LOCAL_MEM_FENCE); b[g] = a[g ^ 1];");
    faulty(Rule::DataRace, "a[g] = g; barrier(CLK_GLOBAL_MEM_FENCE); b[g] = a[g + 1];");
}

#[test]
fn a_read_by_one_group_is_remembered_through_those_of_another() {
    faulty(Rule::DataRace, "b[g] = a[0]; barrier(CLK_GLOBAL_MEM_FENCE); if (g == 95) a[0] = 1;");
    clean("b[g] = a[group]; barrier(CLK_GLOBAL_MEM_FENCE); if (l == 23) a[group] = 1;");
}

#[test]
fn neighbouring_bytes_and_equal_values_do_not_race() {
    clean("((global char *)a)[g] = g; ((global short4 *)b)[g / 4][g % 4] = g;");
    faulty(Rule::DataRace, "((global char *)a)[g] = 1; if (g == 50) b[0] = ((global short *)a)[25];");
    clean("a[0] = 7; vstore3((int3)(g), g, b);");
    faulty(Rule::DataRace, "a[0] = g == 95;");
}

#[test]
fn a_write_is_excused_only_if_all_unordered_ones_store_its_value() {
    for (cell, flag) in [("tile[0]", "CLK_LOCAL_MEM_FENCE"), ("a[group]", "CLK_GLOBAL_MEM_FENCE")] {
        for (changer, other) in [(0, 23), (23, 0)] {
            let with = |between: &str| {
                format!(
                    "if (l == {changer}) {cell} = 1; {between} if (l == {changer}) {cell} = 2; if (l == {other}) {cell} = 2;"
                )
            };
            faulty(Rule::DataRace, &with(""));
            clean(&with(&format!("barrier({flag});")));
        }
    }
    faulty(Rule::DataRace, "if (g == 0) a[0] = 1; barrier(CLK_GLOBAL_MEM_FENCE); a[0] = 2;");
    clean("for (int i = 0; i < 3; i++) a[l] = l;");
}

#[test]
fn atomics_race_only_with_plain_accesses_or_beyond_their_scope() {
    clean("atomic_add(a, g);");
    faulty(Rule::DataRace, "atomic_add(a, g); if (g == 3) b[0] = a[0];");
    let add = |at| {
        format!(
            "atomic_fetch_add_explicit((global atomic_int *)a + {at}, 1, memory_order_relaxed, memory_scope_work_group);"
        )
    };
    clean(&add("group"));
    faulty(Rule::DataRace, &add("0"));
}

#[test]
fn fences_around_atomics_order_work_groups() {
    let last_group_sums = |fence: &str| {
        format!(
            "a[g] = g; {fence}; barrier(CLK_GLOBAL_MEM_FENCE);
            if (l == 0) {{ tile[0] = atomic_inc(b); {fence}; }}
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            if (tile[0] == 3) b[1 + l] = a[l] + a[24 + l] + a[48 + l] + a[72 + l];"
        )
    };
    clean(&last_group_sums("mem_fence(CLK_GLOBAL_MEM_FENCE)"));
    faulty(Rule::DataRace, &last_group_sums(""));
}

#[test]
fn a_fence_for_local_memory_orders_no_other_group() {
    let last_to_finish = |flag: &str| {
        format!(
            "if (l == 0) {{ a[group] = 1; mem_fence({flag}); if (atomic_inc(b) == 3) {{ mem_fence({flag}); b[1] = a[0] + a[3]; }} }}"
        )
    };
    clean(&last_to_finish("CLK_GLOBAL_MEM_FENCE"));
    faulty(Rule::DataRace, &last_to_finish("CLK_LOCAL_MEM_FENCE"));
}

#[test]
fn an_address_may_be_reached_by_its_distance_from_another_buffer() {
    clean("((global int *)((uintptr_t)a + ((uintptr_t)b - (uintptr_t)a)))[g] = 1;");
}

#[test]
fn a_clamp_brings_work_items_together_only_where_it_bites() {
    clean("a[clamp(g, 0, 95)] = g; b[min((uint)g, 95u)] += 1;");
    for index in ["min(g, 94)", "max(g, 1)", "min((uint)g - 2, 94u)"] {
        faulty(Rule::DataRace, &format!("a[{index}] = g;"));
    }
}

#[test]
fn a_lock_protects_only_from_those_who_take_the_same_one() {
    let locked = |lock: &str| {
        format!(
            "for (bool done = false; !done;) if (atomic_cmpxchg({lock}, 0, 1) == 0) {{
                mem_fence(CLK_GLOBAL_MEM_FENCE); a[0] += 1; mem_fence(CLK_GLOBAL_MEM_FENCE);
                atomic_xchg({lock}, 0); done = true;
            }}"
        )
    };
    clean(&locked("b"));
    faulty(Rule::DataRace, &locked("b + group"));
}

#[test]
fn all_of_a_group_reach_the_same_barrier_in_the_same_round() {
    let diverges = |body: &str, how: &str| {
        let message = faulty(Rule::BarrierDivergence, body).message;
        assert!(message.ends_with(how), "{message}");
    };
    clean("if (group == 1) return; for (int k = 0; k < group; k++) barrier(CLK_LOCAL_MEM_FENCE);");
    diverges(
        "if (g == 95) return; barrier(CLK_LOCAL_MEM_FENCE);",
        "work-item 95 of the same work-group does not reach it",
    );
    diverges("if (l < 16) barrier(CLK_LOCAL_MEM_FENCE); else { a[g] = 1; barrier(CLK_LOCAL_MEM_FENCE); }", "another");
    diverges("for (int k = 0; k < a[0] + 2; k++) if (k == l / 16) barrier(CLK_LOCAL_MEM_FENCE);", "round of a loop");
    diverges("barrier(l < 16 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);", "other flags");
    diverges(
        "barrier(l % 2 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);",
        "1 of the same work-group gives it other flags",
    );
}

#[test]
fn a_race_in_every_work_item_is_one_finding_and_is_not_followed_to_the_end() {
    const ITEMS: u64 = 1 << 22;
    let kernel = Kernel::new("kernel void run(global int *out) { out[0] = get_global_id(0); }");
    let findings = kernel.run_faulty(&[ITEMS], &[], &[zeros::<i32>(1)]).findings;
    assert_eq!(findings.iter().map(|finding| finding.rule).collect::<Vec<_>>(), [Rule::DataRace]);
    assert!((10_000..ITEMS / 2).contains(&findings[0].count), "{findings:?}");
}
