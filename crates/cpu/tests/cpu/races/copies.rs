//! Asynchronous copies, and the waits for them.

use clarify_report::Rule;

use super::{clean, faulty};

const FETCH: &str = "event_t e = async_work_group_copy(tile, a + 24 * group, 24, 0);";
const STORE: &str = "event_t e = async_work_group_copy(b + 24 * group, tile, 24, 0);";
const WAIT: &str = "wait_group_events(1, &e);";
const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

#[test]
fn a_copy_is_made_by_all_and_waited_for() {
    clean(&format!("{FETCH} async_work_group_copy(tile + 24, a, 8, e); b[g] = a[g]; {WAIT} b[g] = tile[l + 8];"));
    faulty(Rule::AsyncCopyMisuse, FETCH);
    faulty(Rule::AsyncCopyMisuse, &format!("{FETCH} {BARRIER} b[g] = tile[l]; {WAIT}"));
    faulty(Rule::AsyncCopyMisuse, &format!("{FETCH} a[g] = 1; {WAIT}"));
    faulty(Rule::AsyncCopyMisuse, &format!("event_t e = async_work_group_copy(tile, a + l, 24, 0); {WAIT}"));
    faulty(Rule::AsyncCopyMisuse, &format!("{FETCH} async_work_group_copy(b + 24 * group, tile, 24, e); {WAIT}"));
    faulty(Rule::BarrierDivergence, &format!("{FETCH} if (l < 20) {WAIT}"));
}

#[test]
fn a_copy_races_with_any_earlier_access_that_no_barrier_orders() {
    clean(&format!("tile[l] = g; {BARRIER} {STORE} {WAIT} tile[23 - l] = b[g ^ 1];"));
    for writer in [0, 23] {
        let race =
            faulty(Rule::DataRace, &format!("tile[l] = 0; {BARRIER} if (l == {writer}) tile[l] = g; {STORE} {WAIT}"));
        assert!(race.help.unwrap().starts_with("put `barrier(CLK_LOCAL_MEM_FENCE)` before the copy"));
        faulty(Rule::DataRace, &format!("if (l == {writer}) tile[23 - l] = 0; {FETCH} {WAIT}"));
    }
    faulty(Rule::DataRace, &format!("tile[l] = g; sub_group_barrier(CLK_LOCAL_MEM_FENCE); {STORE} {WAIT}"));
    let rounds = |end: &str| format!("for (int i = 0; i < 3; i++) {{ {FETCH} {WAIT} b[g] += tile[l]; {end} }}");
    clean(&rounds(BARRIER));
    assert!(faulty(Rule::DataRace, &rounds("")).help.unwrap().contains("at the end of the loop's body"));
}

#[test]
fn copies_of_two_groups_race_like_their_accesses() {
    let both_store =
        |value: &str| format!("tile[l] = {value}; {BARRIER} event_t e = async_work_group_copy(b, tile, 24, 0); {WAIT}");
    clean(&both_store("l"));
    faulty(Rule::DataRace, &both_store("g"));
    clean(&format!(
        "tile[l] = g; {BARRIER} {STORE} {WAIT}
        if (l == 0 && atomic_fetch_add((global atomic_int *)a, 1) == 3) a[1] = b[5] + b[29] + b[53] + b[77];"
    ));
}

#[test]
fn a_wait_orders_only_its_copies() {
    clean(&format!(
        "{FETCH} {WAIT} event_t f = async_work_group_copy(b + 24 * group, tile, 24, 0); wait_group_events(1, &f);"
    ));
    let race = faulty(Rule::DataRace, &format!("{FETCH} b[g] = g; {WAIT} b[96 + g] = b[g ^ 1];"));
    assert!(race.locations.iter().any(|at| at.label.starts_with("`wait_group_events` is no barrier")), "{race:#?}");
}

#[test]
fn all_wait_for_the_same_live_events() {
    let misuses = |rest: &str, words: &str| {
        let message = faulty(Rule::AsyncCopyMisuse, &format!("{FETCH} {rest}")).message;
        assert!(message.contains(words), "{message}");
    };
    clean(&format!("{FETCH} event_t list[3] = {{e, 0, e}}; wait_group_events(3, list);"));
    misuses("event_t list[2] = {e, 0}; wait_group_events(1 + (l == 20), list);", "other events");
    misuses("event_t list[2] = {e, 0}; wait_group_events(1, list + (l == 20));", "other events");
    misuses("event_t list[2]; list[0] = e; wait_group_events(2, list);", "no copy has returned");
    misuses("event_t list[2]; list[a[0]] = e; wait_group_events(2, list);", "no copy has returned");
    misuses(&format!("{WAIT} async_work_group_copy(tile, a, 24, 0); {WAIT} b[g] = tile[l];"), "has released");
}
