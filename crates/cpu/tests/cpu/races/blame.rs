//! What the report of a race points at, and what it advises.

use std::collections::BTreeSet;

use clarify_report::Rule;

use super::{clean, faulty};

#[track_caller]
fn help(body: &str) -> String {
    faulty(Rule::DataRace, body).help.unwrap()
}

#[test]
fn a_barrier_that_lacks_a_flag_is_one_finding_with_every_access() {
    let race = faulty(
        Rule::DataRace,
        "tile[l] = a[g];\n barrier(CLK_LOCAL_MEM_FENCE);\n a[g ^ 1] = tile[l];\n b[g] = tile[l];\n a[g ^ 1] = 2;",
    );
    let mut lines: Vec<_> = race.locations.iter().map(|at| at.line).collect();
    lines[1..].sort_unstable();
    assert_eq!(lines, [5, 4, 6, 8]);
    assert!(race.message.ends_with("but the barrier between them lacks `CLK_GLOBAL_MEM_FENCE`"), "{race:#?}");
    for barrier in ["barrier(CLK_GLOBAL_MEM_FENCE)", "barrier(0)", "sub_group_barrier(CLK_GLOBAL_MEM_FENCE)"] {
        let body = format!("tile[l] = g; {barrier}; b[g] = tile[l ^ 1];");
        assert_eq!(help(&body), "add `CLK_LOCAL_MEM_FENCE` to the barrier's flags, with `|`");
    }
    assert!(help("a[g] = g; barrier(CLK_LOCAL_MEM_FENCE); b[g] = a[g + 1];").starts_with("no barrier orders"));
}

#[test]
fn the_races_of_one_write_are_one_finding_with_every_access() {
    let race = faulty(Rule::DataRace, "tile[l] = g;\n b[g] = tile[l ^ 1];\n b[g] += tile[l ^ 2];");
    let lines = BTreeSet::from_iter(race.locations.iter().map(|at| at.line));
    assert_eq!((race.locations[0].line, lines), (4, [2, 4, 5, 6].into()));
}

#[test]
fn a_race_between_rounds_says_so() {
    for rounds in ["2", "a[0] + 2"] {
        let body = |end: &str| {
            format!(
                "for (int i = 0; i < {rounds}; i++) {{\n tile[l] = i;\n barrier(CLK_LOCAL_MEM_FENCE);\n b[g] += tile[23 - l]; {end} }}"
            )
        };
        clean(&body("barrier(CLK_LOCAL_MEM_FENCE);"));
        let race = faulty(Rule::DataRace, &body(""));
        assert!(race.message.ends_with("is already in the next round of the loop"), "{race:#?}");
        assert!(race.help.unwrap().starts_with("put `barrier(CLK_LOCAL_MEM_FENCE)` at the end of the loop's body"));
    }
    let reduction =
        "tile[l] = g; barrier(CLK_LOCAL_MEM_FENCE); for (int s = 8; s; s /= 2) if (l < s) tile[l] += tile[l + s];";
    assert!(help(reduction).contains("at the end of the loop's body, outside any branch"));
}

#[test]
fn advice_leads_to_no_other_fault() {
    assert!(help("a[group] += g;").ends_with("such as `atomic_add`"));
    assert!(help("int old = a[group];\n a[group] = old + 1;").ends_with("such as `atomic_add`"));
    assert!(help("a[g] = a[g ^ 1];").starts_with("read into a private variable"));
    assert!(help("((global float *)a)[group] += g;").ends_with("retries `atomic_cmpxchg`"));
    assert!(help("a[group] = g;").ends_with("let only one of them write"));
    assert!(help("if (l < 8) { tile[l] = g;\n b[g] = tile[7 - l]; }").contains("take it out of the branch"));
    assert!(help("for (int i = 0; i < l; i++) { tile[l] = i;\n b[g] = tile[1]; }").contains("run every round"));
    let has_barrier =
        "if (group < 9) for (int i = 0; i < g / 99 + 2; i++) { barrier(1); tile[l] = i;\n b[g] = tile[1]; }";
    assert!(help(has_barrier).starts_with("put `barrier(CLK_LOCAL_MEM_FENCE)` between the two accesses"));
    assert!(
        !help("for (bool done = false; !done;) if (!atomic_xchg(a + group, 1)) { a[group] = 0; done = true; }")
            .contains("barrier")
    );
    assert!(!help("atomic_xchg(a + group, a[group] + l);").contains("barrier"));
    assert!(help("atomic_inc(a + group);\n b[g] = a[group];").starts_with("put `barrier(CLK_GLOBAL_MEM_FENCE)`"));
}
