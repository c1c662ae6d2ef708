//! What atomics and fences order: their address spaces, scopes and orders.

use clarify_front::{Profile, Version};
use clarify_report::{Rule, Severity};

use super::{clean, doubtful, faulty, findings_on};

const PRELUDE: &str = "
    local atomic_int near;
    global atomic_int *far = (global atomic_int *)b + group;
    if (l == 0) atomic_init(&near, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    #define ADD(at, order, scope) atomic_fetch_add_explicit(at, 1, memory_order_##order, memory_scope_##scope)
    #define FENCE(flags, order, scope) atomic_work_item_fence(flags, memory_order_##order, memory_scope_##scope)
    #define L CLK_LOCAL_MEM_FENCE
    #define G CLK_GLOBAL_MEM_FENCE
";
const LOCAL: &str = "tile";
const GLOBAL: &str = "(a + 24 * group)";

/// The last work-item of each group to count itself reads what all have written.
fn hand_over(data: &str, count: &str) -> String {
    format!(
        "{PRELUDE} {data}[l] = g; int before; {count}; if (before == 23) for (int i = 0; i < 24; i++) b[9 + group] += {data}[i];"
    )
}

fn fenced(release: &str, at: &str, acquire: &str) -> String {
    format!("FENCE({release}); before = ADD({at}, relaxed, work_group); FENCE({acquire})")
}

#[test]
fn an_atomic_orders_its_own_address_space_unless_both_are_seq_cst() {
    for (data, own, other) in [(LOCAL, "&near", "far"), (GLOBAL, "far", "&near")] {
        clean(&hand_over(data, &format!("before = ADD({own}, acq_rel, work_group)")));
        faulty(Rule::DataRace, &hand_over(data, &format!("before = ADD({other}, acq_rel, work_group)")));
        clean(&hand_over(data, &format!("before = ADD({other}, seq_cst, work_group)")));
    }
}

#[test]
fn a_fence_orders_the_space_of_the_atomic_unless_both_have_both_flags() {
    let with = |release: &str, at: &str, acquire: &str| {
        hand_over(
            GLOBAL,
            &fenced(&format!("{release}, release, work_group"), at, &format!("{acquire}, acquire, work_group")),
        )
    };
    clean(&with("G", "far", "G"));
    clean(&with("L | G", "&near", "L | G"));
    for (release, at, acquire) in [("L", "far", "G"), ("G", "far", "L"), ("G", "&near", "G"), ("L | G", "&near", "L")] {
        faulty(Rule::DataRace, &with(release, at, acquire));
    }
}

#[test]
fn scopes_hold_both_work_items_and_before_3_1_are_equal() {
    let scoped = |release: &str, acquire: &str| {
        hand_over(GLOBAL, &fenced(&format!("G, release, {release}"), "far", &format!("G, acquire, {acquire}")))
    };
    faulty(Rule::DataRace, &scoped("work_item", "device"));
    faulty(Rule::DataRace, &scoped("device", "sub_group"));
    faulty(Rule::DataRace, &format!("{PRELUDE} ADD(&near, relaxed, work_item);"));
    clean(&format!("{PRELUDE} ADD(far + g * 2 - group, relaxed, work_item);"));
    let mixed =
        |at: &str| format!("{PRELUDE} if (l == 5) ADD({at}, relaxed, work_group); else ADD({at}, relaxed, device);");
    clean(&mixed("&near"));
    for unequal in [scoped("device", "work_group"), mixed("far")] {
        let older = findings_on(&Profile { version: Version::V3_0, ..Profile::builtin() }, &unequal);
        assert!(matches!(&older[..], [race] if race.rule == Rule::DataRace && race.severity == Severity::Warning));
        clean(&unequal);
    }
    clean(&format!("{PRELUDE} if (l == 5) ADD(far, relaxed, work_group); else atomic_inc(b + group);"));
    clean(&hand_over(GLOBAL, "mem_fence(G); before = ADD(far, acquire, work_group)"));
}

#[test]
fn one_narrow_atomic_is_remembered_among_wide_ones() {
    let at = "(global atomic_int *)b";
    faulty(Rule::DataRace, &format!("{PRELUDE} if (g == 0) ADD({at}, relaxed, work_group); else atomic_inc(b);"));
}

#[test]
fn one_unordered_reader_is_remembered_among_ordered_ones() {
    let count = "ADD(far, seq_cst, device)";
    for cell in ["a[group]", "tile[0]"] {
        let late = |reader: u32| {
            format!(
                "{PRELUDE} if (l == 0) {cell} = 1; barrier(L | G);
                if (l == {reader}) {count};
                int seen = {cell};
                if (l != {reader}) {count};
                b[9 + g] = seen; barrier(0); if (l == 7) {{ {count}; {cell} = 2; }}"
            )
        };
        clean(&late(24));
        faulty(Rule::DataRace, &late(10));
    }
}

#[test]
fn a_lane_acquires_nothing_from_those_after_it() {
    faulty(
        Rule::DataRace,
        &format!("{PRELUDE} a[g] = g; if (ADD(far, acq_rel, device) == 0) b[9 + group] = a[g + 1];"),
    );
}

#[test]
fn a_store_by_another_ends_a_release_sequence() {
    let relay = |between: &str| {
        format!(
            "{PRELUDE} if (l == 0) {{ a[group] = 1; ADD(far, release, device); }}
            barrier(0); if (l == 1) {between}; barrier(0);
            if (l == 2) {{ ADD(far, acquire, device); a[group] = 2; }}"
        )
    };
    clean(&relay("ADD(far, relaxed, device)"));
    faulty(Rule::DataRace, &relay("atomic_store_explicit(far, 5, memory_order_relaxed, memory_scope_device)"));
}

#[test]
fn a_lock_that_a_store_frees_orders_all_who_take_it() {
    let locked = |lock: &str| {
        format!(
            "global atomic_int *lock = (global atomic_int *)b + {lock};
            for (bool done = false; !done;) if (!atomic_exchange_explicit(lock, 1, memory_order_acquire)) {{
                a[0] += 1; atomic_store_explicit(lock, 0, memory_order_release); done = true;
            }}"
        )
    };
    clean(&locked("0"));
    faulty(Rule::DataRace, &locked("group"));
}

#[test]
fn a_barrier_passes_on_what_was_acquired_only_for_its_own_memory() {
    let last_group_reads = |flags: &str| {
        format!(
            "{PRELUDE} if (l == 0) {{ a[group] = 1; tile[0] = ADD(far - group, acq_rel, device); }}
            barrier({flags}); if (tile[0] == 3) b[9 + l] = a[l % 4];"
        )
    };
    clean(&last_group_reads("L | G"));
    faulty(Rule::DataRace, &last_group_reads("L"));
}

#[test]
fn a_failed_compare_exchange_only_reads() {
    let against_reads = |exchange: &str| format!("int expected = 7; if (l % 2) b[g] = a[0]; else {exchange};");
    clean(&against_reads("atomic_compare_exchange_strong((global atomic_int *)a, &expected, 9)"));
    faulty(Rule::DataRace, &against_reads("atomic_cmpxchg(a, expected, 9)"));
    // Nor does it release.
    faulty(
        Rule::DataRace,
        &format!(
            "{PRELUDE} int expected = 7; a[g] = g; atomic_compare_exchange_strong(far, &expected, 9);
            barrier(0); b[9 + g] = atomic_load(far); b[9 + g] += a[g ^ 1];"
        ),
    );
}

#[test]
fn a_volatile_read_against_a_legacy_atomic_is_a_warning() {
    let read = "b[g] = *(volatile global int *)a;";
    doubtful(&format!("atomic_inc(a); {read}"));
    faulty(Rule::DataRace, &format!("atomic_fetch_add((global atomic_int *)a, 1); {read}"));
}

#[test]
fn an_atomic_cannot_have_every_order() {
    let with = |order: &str, call: &str| {
        format!(
            "global atomic_int *p = (global atomic_int *)a + g; memory_order order = g == 50 ? memory_order_{order} : memory_order_seq_cst; {call};"
        )
    };
    for (call, right, wrong) in [
        ("atomic_load_explicit(p, order)", "acquire", "release"),
        ("atomic_store_explicit(p, 1, order)", "release", "acq_rel"),
        ("atomic_flag_clear_explicit((global atomic_flag *)p, order)", "relaxed", "acquire"),
        ("atomic_compare_exchange_weak_explicit(p, &l, 1, memory_order_seq_cst, order)", "acquire", "acq_rel"),
    ] {
        clean(&with(right, call));
        let message = faulty(Rule::BuiltinDomain, &with(wrong, call)).message;
        assert!(message.contains(&format!("work-item 50 gives `memory_order_{wrong}`")), "{message}");
    }
}
