//! The functions of work-groups and sub-groups, and each check with them.

use clarify_report::Rule;

use crate::harness::{Kernel, Run, buffer, zeros};

const SUB_GROUP: usize = 16;

fn kernel(parameters: &str, body: &str) -> Kernel {
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void run({parameters}) {{
            size_t g = get_global_linear_id(), l = get_local_linear_id();
            uint s = get_sub_group_local_id();
            {body}
        }}"
    );
    Kernel::with_options(&source, "-cl-std=CL3.0")
}

/// The linear global ids of each work-group's items, in the order of their linear local ids.
fn work_groups([width, height]: [u64; 2], [across, down]: [u64; 2]) -> Vec<Vec<usize>> {
    let corners =
        (0..height).step_by(down as usize).flat_map(|y| (0..width).step_by(across as usize).map(move |x| (x, y)));
    let items = |(x, y): (u64, u64)| {
        let row = move |y| (x..width.min(x + across)).map(move |x| (y * width + x) as usize);
        (y..height.min(y + down)).flat_map(row).collect()
    };
    corners.map(items).collect()
}

/// Whole, partial and non-uniform, and with rows that a sub-group spans.
const SHAPES: [([u64; 2], [u64; 2]); 5] =
    [([64, 1], [32, 1]), ([3, 1], [1, 1]), ([95, 1], [37, 1]), ([32, 4], [16, 2]), ([40, 7], [16, 3])];

fn inputs(count: u64) -> Vec<i32> {
    (0..count as i32).map(|i| i * i % 23 - 11).collect()
}

#[test]
fn sub_groups_follow_linear_local_ids() {
    let kernel = kernel(
        "global uint8 *out",
        "out[g] = (uint8)(get_sub_group_id(), s, get_sub_group_size(), get_max_sub_group_size(),
            get_num_sub_groups(), get_enqueued_num_sub_groups(), 0, 0);",
    );
    for (global, local) in SHAPES {
        let answers = kernel.run(&global, &local, &[zeros::<[u32; 8]>((global[0] * global[1]) as usize)]);
        let answers = answers.get::<[u32; 8]>(0);
        for group in work_groups(global, local) {
            let counts = [group.len(), (local[0] * local[1]) as usize].map(|items| items.div_ceil(SUB_GROUP));
            for (id, members) in group.chunks(SUB_GROUP).enumerate() {
                for (member, &item) in members.iter().enumerate() {
                    let expected = [id, member, members.len(), SUB_GROUP, counts[0], counts[1], 0, 0];
                    assert_eq!(answers[item], expected.map(|n| n as u32), "item {item} in groups of {local:?}");
                }
            }
        }
    }
}

#[test]
fn teams_of_every_shape_reduce_scan_vote_and_broadcast() {
    for (team, size) in [("sub_group", SUB_GROUP), ("work_group", usize::MAX)] {
        let body = format!(
            "int x = in[g];
            out[g] = (int8)({team}_reduce_add(x), {team}_scan_inclusive_min((long)x), {team}_scan_exclusive_add((float)x),
                {team}_reduce_max((half)x), {team}_scan_exclusive_max((uint)x), {team}_any(x == 7), {team}_all(x != 5),
                {team}_broadcast((double)x, 0));"
        );
        let kernel = kernel("global int8 *out, global const int *in", &body);
        for (global, local) in SHAPES {
            let inputs = inputs(global[0] * global[1]);
            let answers = kernel.run(&global, &local, &[zeros::<[i32; 8]>(inputs.len()), buffer(&inputs)]);
            let answers = answers.get::<[i32; 8]>(0);
            for members in work_groups(global, local).iter().flat_map(|group| group.chunks(size)) {
                let x: Vec<i32> = members.iter().map(|&item| inputs[item]).collect();
                for (at, &item) in members.iter().enumerate() {
                    let expected = [
                        x.iter().sum(),
                        *x[..=at].iter().min().unwrap(),
                        x[..at].iter().sum(),
                        *x.iter().max().unwrap(),
                        x[..at].iter().map(|&x| x as u32).max().unwrap_or(0) as i32,
                        x.contains(&7).into(),
                        (!x.contains(&5)).into(),
                        x[0],
                    ];
                    assert_eq!(answers[item], expected, "{team} of item {item} in groups of {local:?}");
                }
            }
        }
    }
}

#[test]
fn the_rounds_of_a_loop_keep_their_totals_apart() {
    let body = "int x = l;
        for (int round = 0; round < get_num_groups(0); round++) x += work_group_reduce_max(x) % 7;
        out[g] = work_group_broadcast(x, 9, 3) + work_group_scan_inclusive_add(1);";
    let run = kernel("global int *out", body).run(&[30, 5], &[10, 5], &[zeros::<i32>(150)]);
    let added = (0..3).fold(0, |added, _| added + (49 + added) % 7);
    for group in work_groups([30, 5], [10, 5]) {
        assert!((1..).zip(group).all(|(count, item)| run.get::<i32>(0)[item] == 39 + added + count));
    }
}

#[test]
fn shuffles_take_any_member_and_need_not_be_called_by_all() {
    let body = "long x = g;
        out[g] = (int8)(sub_group_shuffle(x, s * 5 % 16), sub_group_shuffle_xor((char)x, 3),
            s >= 2 ? sub_group_shuffle_up((float)x, s < 4 ? 0 : 2) : x, s % 2 ? sub_group_shuffle_down((half)x, s < 8 ? 4 : 0) : x,
            sub_group_rotate((short)x, -3), sub_group_clustered_rotate(x, 1, 4),
            sub_group_broadcast((uchar3)(0, 0, x), get_sub_group_id()).z, sub_group_scan_exclusive_min((char)x));";
    let run = kernel("global int8 *out", body).run(&[64], &[32], &[zeros::<[i32; 8]>(64)]);
    for (g, answer) in (0..).zip(run.get::<[i32; 8]>(0)) {
        let s = g % 16;
        let up = if s < 4 { s } else { s - 2 };
        let down = if s % 2 == 1 && s < 8 { s + 4 } else { s };
        let least = if s == 0 { 127 - g } else { 0 };
        let sources = [s * 5 % 16, s ^ 3, up, down, (s + 13) % 16, s / 4 * 4 + (s + 1) % 4, g / 16 % 2, least];
        assert_eq!(answer, sources.map(|source| g - s + source), "item {g}");
    }
}

#[test]
fn a_sub_group_may_wait_for_a_later_one() {
    let source = "
        __attribute__((noinline)) void await(local atomic_int *turn, int mine) { while (atomic_load(turn) != mine); }
        kernel void run(global int *out) {
            local atomic_int turn;
            local int digits;
            int id = get_sub_group_id();
            if (get_local_id(0) == 0) { atomic_init(&turn, 0); digits = 0; }
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_sub_group_local_id() == 0) {
                await(&turn, 2 - id); digits = 10 * digits + id; atomic_fetch_add(&turn, 1);
                await(&turn, 5 - id); digits = 10 * digits + id; atomic_fetch_add(&turn, 1);
            }
            int before = work_group_scan_exclusive_add(1);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = digits + before;
        }";
    let run = Kernel::with_options(source, "-cl-std=CL3.0").run(&[80], &[40], &[zeros::<i32>(80)]);
    assert_eq!(run.get::<i32>(0), (0..80).map(|g| 210_210 + g % 40).collect::<Vec<_>>());
}

/// Two work-groups, each of two sub-groups and a half.
fn checked(body: &str) -> Run {
    let body = format!("local int cells[48]; local atomic_int counter; int x;\n{body}");
    kernel("global int *out, global int *more", &body).run_faulty(&[80], &[40], &[zeros::<i32>(80), zeros::<i32>(80)])
}

fn assert_clean(bodies: &[&str]) {
    bodies.iter().for_each(|body| assert_eq!(checked(body).findings, [], "{body}"));
}

fn assert_reported(rule: Rule, cases: &[(&str, &str)]) {
    for (body, words) in cases {
        let findings = checked(body).findings;
        assert!(
            matches!(&findings[..], [it] if it.rule == rule && it.message.contains(words)),
            "{body}\n{findings:#?}"
        );
    }
}

#[test]
fn a_team_must_come_whole_to_its_functions() {
    assert_reported(
        Rule::BarrierDivergence,
        &[
            ("if (l < 32) out[g] = work_group_reduce_add(1);", "`work_group_reduce_add`, but work-item 32"),
            ("for (int i = 0; i < 2 + more[0]; i++) if (i == l / 32) out[g] = work_group_any(1);", "another round"),
            ("if (s == 5) return; out[g] = sub_group_reduce_add(1);", "`sub_group_reduce_add`, but member 5"),
            ("for (int i = 0; i <= s; i++) sub_group_barrier(CLK_LOCAL_MEM_FENCE);", "does not reach it"),
            (
                "sub_group_barrier(s < 3 ? CLK_LOCAL_MEM_FENCE : 0);",
                "member 3 of the same sub-group gives it other flags",
            ),
        ],
    );
    assert_clean(&["if (get_sub_group_id() == 1) return;
        for (int i = 0; i <= l / 16; i++) out[g] += sub_group_scan_inclusive_add(i);
        if (s < 4) out[g] += sub_group_shuffle_xor(s, 1);"]);
}

#[test]
fn a_broadcast_has_one_source_within_the_team() {
    assert_reported(
        Rule::BarrierDivergence,
        &[
            ("out[g] = sub_group_broadcast(g, s % 2);", "id 1, but another asks for that of 0"),
            ("out[g] = work_group_broadcast(g, l);", "`work_group_broadcast`"),
            ("out[g] = sub_group_broadcast(g, 15);", "id 15, but the ids end at 7"),
            ("out[g] = work_group_broadcast(g, 40);", "id 40, but the ids end at 39"),
        ],
    );
}

#[test]
fn a_sub_group_barrier_orders_its_own_members_and_memory() {
    assert_clean(&["cells[l] = more[g] = l; sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        out[g] = cells[l ^ 1] + more[g ^ 1];"]);
    assert_reported(
        Rule::DataRace,
        &[
            ("cells[l] = l; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[g] = cells[l / 2];", "`cells`"),
            ("more[g] = l; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[g] = more[g ^ 1];", "`more`"),
            ("cells[l] = l; x = sub_group_reduce_add(1); out[g] = cells[l ^ 1];", "`cells`"),
            ("cells[l] = l; x = work_group_reduce_add(1); out[g] = cells[l ^ 1];", "`cells`"),
            (
                "out[g] = more[get_group_id(0)]; sub_group_barrier(CLK_GLOBAL_MEM_FENCE); if (l == 39) more[get_group_id(0)] = 1;",
                "`more`",
            ),
        ],
    );
}

#[test]
fn an_atomic_of_sub_group_scope_is_atomic_only_there() {
    let add = |to: &str| format!("atomic_fetch_add_explicit({to}, 1, memory_order_relaxed, memory_scope_sub_group);");
    assert_clean(&[&add("(global atomic_int *)more + g - s")]);
    let in_local = format!("if (l == 0) atomic_init(&counter, 0); barrier(CLK_LOCAL_MEM_FENCE); {}", add("&counter"));
    let in_global = add("(global atomic_int *)more + get_group_id(0)");
    assert_reported(Rule::DataRace, &[(&in_local, "`counter`"), (&in_global, "`more`")]);
}

#[test]
fn a_barrier_passes_on_what_one_work_item_releases_or_acquires() {
    let last_to_finish = |barrier: &str, order: &str, team: &str, id: &str, teams: u32| {
        format!(
            "more[g] = 1; {barrier};
            x = {id} == 0 && atomic_fetch_add_explicit((global atomic_int *)out, 1, memory_order_{order}) == {teams} - 1;
            {barrier};
            if ({team}_any(x)) for (int i = 0; i < 80; i++) cells[l] += more[i];"
        )
    };
    assert_clean(&[
        &last_to_finish("sub_group_barrier(CLK_GLOBAL_MEM_FENCE)", "acq_rel", "sub_group", "s", 6),
        &last_to_finish("sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device)", "relaxed", "sub_group", "s", 6),
        &last_to_finish(
            "work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device)",
            "relaxed",
            "work_group",
            "l",
            2,
        ),
    ]);
    let unfenced = last_to_finish("work_group_barrier(CLK_GLOBAL_MEM_FENCE)", "relaxed", "work_group", "l", 2);
    assert_reported(Rule::DataRace, &[(&unfenced, "`more`")]);
}

#[test]
fn unwritten_values_go_where_the_functions_take_them() {
    assert_clean(&[
        "if (s == 2) x = 1; out[g] = sub_group_broadcast(x, 2) + sub_group_shuffle(x, 2) + work_group_broadcast(x, 18);",
        "if (l < 20) x = 1; int sum = work_group_scan_exclusive_add(x) + sub_group_scan_exclusive_add(x); if (l <= 20) out[g] = sum;",
    ]);
    assert_reported(
        Rule::UninitializedRead,
        &[
            ("if (s != 2) x = 1; x = sub_group_shuffle_xor(x, 1); if (s == 3) out[g] = x;", "work-item 3 "),
            ("if (l != 35) x = 1; x = work_group_reduce_add(x); if (l == 0) out[g] = x;", "from `x`"),
            ("if (l != 35) cells[l] = 1; x = sub_group_scan_inclusive_max(cells[l]); out[g] = x;", "work-item 35 "),
        ],
    );
}
