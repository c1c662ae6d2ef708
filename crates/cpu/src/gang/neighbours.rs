//! Makes one access of those that a work-item makes to neighbouring elements, such as the members of a record.
//!
//! Apart, each would be a gather or a scatter. Together they move whole vectors and shuffle them.

use std::ops::Range;

use clarify_ir::analysis::Cfg;
use clarify_ir::{Access, Builder, Function, Inst, Op, Space, Type, Value, ValueDef, Values};
use rustc_hash::FxHashMap;

use super::{Shapes, argument_behind};

const MOST_ELEMENTS: usize = 16;
/// So many sets of accesses wait for more members at once.
const MOST_OPEN: usize = 24;

/// An access, by the pointer that it is a constant distance from.
struct Member {
    inst: Inst,
    /// In its block.
    at: usize,
    bytes: Range<i64>,
}

/// Loads or stores of one type that can be moved to one place: the first load's, or the last store's.
struct Set {
    base: Value,
    kind: (Type, Space, bool),
    members: Vec<Member>,
    /// For loads: the bytes that are written after the first, also by earlier stores that may be moved past it.
    written: Vec<Range<i64>>,
}

/// `are_apart` if no two arguments share memory.
pub fn merge(function: &mut Function, shapes: &Shapes, are_apart: bool) {
    let mut moves = FxHashMap::<Inst, Option<(Value, Vec<Member>)>>::default();
    for block in Cfg::new(function).order {
        for set in sets_in(function, &function.blocks[block].insts, are_apart) {
            let (base, stores, stride) = (set.base, set.kind.2, shapes.of(set.base).stride());
            for run in runs(set, stride).into_iter().filter(|run| run.len() > 1) {
                moves.extend(run.iter().map(|member| (member.inst, None)));
                let place = run.iter().max_by_key(|it| if stores { it.at } else { !it.at }).expect("it has members");
                moves.insert(place.inst, Some((base, run)));
            }
        }
    }
    function.rewrite(|builder, inst| match moves.get(&inst) {
        None => builder.keep(inst),
        Some(merged) => merged.iter().for_each(|(base, run)| access_all(builder, *base, run)),
    });
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

fn sets_in(function: &Function, insts: &[Inst], are_apart: bool) -> Vec<Set> {
    let (mut closed, mut open) = (Vec::new(), Vec::<Set>::new());
    for (at, &inst) in insts.iter().enumerate() {
        let data = &function.insts[inst];
        let (access, values, stores) = match data.op {
            Op::Load(access) if !access.volatile => (access, &data.results[..], false),
            Op::Store(access) if !access.volatile => (access, &data.args[1..], true),
            op if op.is_pure() || matches!(op, Op::Check(check) if !check.is_unwritten()) => continue,
            _ => {
                closed.append(&mut open);
                continue;
            }
        };
        if access.space == Space::Private {
            continue;
        }
        let (ty, (base, start)) = (function.ty(values[0]), function.constant_offset(data.args[0]));
        let bytes = start..start.saturating_add(i64::from(ty.bytes()) * values.len() as i64);
        closed.extend(open.extract_if(.., |set| match (set.base == base, set.kind.2) {
            _ if !stores && !set.kind.2 => false,
            (false, _) => may_share(function, [(base, access.space), (set.base, set.kind.1)], are_apart),
            (true, true) => set.members.iter().any(|member| overlap(&member.bytes, &bytes)),
            (true, false) => {
                set.written.push(bytes.clone());
                false
            }
        }));
        if data.guard.is_none() {
            let kind = (ty, access.space, stores);
            let admits =
                |set: &Set| (set.base, set.kind) == (base, kind) && !set.written.iter().any(|it| overlap(it, &bytes));
            let index = open.iter().position(admits).unwrap_or_else(|| {
                let sinking = open.iter().filter(|set| !stores && set.kind.2 && set.base == base);
                let written = sinking.flat_map(|set| &set.members).map(|member| member.bytes.clone()).collect();
                open.push(Set { base, kind, members: Vec::new(), written });
                open.len() - 1
            });
            open[index].members.push(Member { inst, at, bytes });
            let is_full = open[index].members.len() >= 8 * MOST_ELEMENTS;
            closed.extend((is_full || open.len() > MOST_OPEN).then(|| open.remove(if is_full { index } else { 0 })));
        }
    }
    closed.append(&mut open);
    closed
}

fn may_share(function: &Function, [(a, a_space), (b, b_space)]: [(Value, Space); 2], are_apart: bool) -> bool {
    let spaces = [a_space, b_space];
    if spaces.contains(&Space::Local) && (spaces.contains(&Space::Global) || spaces.contains(&Space::Constant)) {
        return false;
    }
    let [a, b] = [a, b].map(|pointer| function.offset_chain(pointer).0);
    let is_object = |root| {
        matches!(function.def(root), ValueDef::GlobalAddress(_))
            || are_apart && argument_behind(function, root).is_some()
    };
    a == b || !is_object(a) || !is_object(b)
}

/// Members that adjoin, as long as they do not reach into the next lane's.
fn runs(mut set: Set, stride: Option<i64>) -> Vec<Vec<Member>> {
    let most = (MOST_ELEMENTS as i64 * i64::from(set.kind.0.bytes())).min(stride.map_or(i64::MAX, i64::saturating_abs));
    set.members.sort_by_key(|member| member.bytes.start);
    let mut runs = Vec::<Vec<Member>>::new();
    for member in set.members {
        match runs.last_mut() {
            Some(run)
                if run[run.len() - 1].bytes.end == member.bytes.start
                    && member.bytes.end - run[0].bytes.start <= most =>
            {
                run.push(member)
            }
            _ => runs.push(vec![member]),
        }
    }
    runs
}

fn access_all(builder: &mut Builder, base: Value, run: &[Member]) {
    let parts: Vec<_> = run.iter().map(|member| builder.function.insts[member.inst].clone()).collect();
    let size = (run[run.len() - 1].bytes.end - run[0].bytes.start) as u32;
    let access = Access { size, align: 1, ..parts[0].op.access().expect("it is an access") };
    let pointer = builder.offset_bytes(base, run[0].bytes.start);
    let results: Values = parts.iter().flat_map(|part| &part.results).copied().collect();
    if let Some(&first) = results.first() {
        let loaded = builder.load(access, pointer, builder.function.ty(first), results.len());
        results.into_iter().zip(loaded).for_each(|(old, new)| builder.function.replace(old, new));
    } else {
        builder.store(access, pointer, &parts.iter().flat_map(|part| &part.args[1..]).copied().collect::<Values>());
    }
}
