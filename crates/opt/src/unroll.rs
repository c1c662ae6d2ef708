//! Unrolls loops that repeat a constant number of times.
//!
//! Every pass is peeled off in front of the loop, which is right whatever the count. Simplification then finds that
//! the loop itself is never reached.

use std::collections::BTreeMap;

use clarify_ir::analysis::{Cfg, Dominators, Loop, LoopData, Loops};
use clarify_ir::{Edge, Function, Terminator, Unroll, variables};
use cranelift_entity::EntitySet;

use crate::copy::copy_blocks;
use crate::escape::SlotUses;
use crate::trips::{Surroundings, Trips, count_trips};
use crate::{Globals, Stage};

/// The most instructions that may be copied for one loop, those that will fold included.
const MOST_COPIED: usize = 100_000;

/// Unrolls the innermost loops that are worth it, out of `room` instructions. Says whether there were any.
pub fn unroll_loops(function: &mut Function, globals: &Globals, stage: Stage, room: &mut usize) -> bool {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    if loops.all.is_empty() {
        return false;
    }
    let slots = SlotUses::new(function, &cfg, stage);
    let chosen = choose(&Surroundings { function, globals, loops: &loops, slots: &slots, stage }, &cfg, room);
    if chosen.is_empty() {
        return false;
    }
    variables::demote(function, &cfg, |_, home, user| {
        loops.around(home).any(|each| chosen.contains_key(&each) && !loops.contains(each, user))
    });
    let source = function.clone();
    for (each, passes) in chosen {
        peel(function, &source, &loops.all[each], passes);
    }
    variables::promote(function);
    true
}

/// Loops of which none holds another, with their numbers of passes.
fn choose(around: &Surroundings, cfg: &Cfg, room: &mut usize) -> BTreeMap<Loop, usize> {
    let Surroundings { function, loops, .. } = *around;
    let mut chosen = BTreeMap::new();
    let mut waiting = EntitySet::new();
    for (each, body) in &loops.all {
        if waiting.contains(each) {
            continue;
        }
        let outside = cfg.predecessors(body.header).iter().filter(|&&from| !loops.contains(each, from));
        let entries = outside
            .flat_map(|&from| function.blocks[from].terminator.edges())
            .filter(|edge| edge.target == body.header);
        let size: usize = body.blocks.iter().map(|&block| function.blocks[block].insts.len() + 1).sum();
        let wish = function.blocks[body.header].unroll;
        let fits =
            |trips: &Trips| trips.cost <= *room && trips.passes * size <= MOST_COPIED && is_worthwhile(trips, wish);
        if let Some(trips) = count_trips(around, body, entries, fits) {
            *room -= trips.cost;
            chosen.insert(each, trips.passes);
            loops.around(body.header).for_each(|outer| _ = waiting.insert(outer));
        }
    }
    chosen
}

fn is_worthwhile(trips: &Trips, wish: Option<Unroll>) -> bool {
    // The last pass usually only tests the condition.
    let within = |repeats: usize, cost: usize| trips.passes <= repeats + 1 && trips.cost <= cost;
    match wish {
        Some(Unroll::Never) => false,
        Some(Unroll::Fully) => within(1024, usize::MAX),
        Some(Unroll::By(factor)) if within(factor as usize, usize::MAX) => true,
        _ if trips.fixes_slot_index => within(256, 4000),
        // The indices in the inner loop may depend on this one's counter.
        _ if trips.has_inner_loop && trips.leaves_slot_index => within(16, 2000),
        _ if trips.has_inner_loop => within(1, usize::MAX),
        // The levels of a reduction or scan: with its stride known, each can be proved free of races.
        _ if trips.has_barrier => within(12, 300) || within(1, usize::MAX),
        _ if trips.fixes_table_index => within(64, 1200),
        _ => within(32, 400) || within(1, usize::MAX),
    }
}

/// The old header becomes a jump to the first copy, so the edges into the loop stay as they are.
fn peel(function: &mut Function, source: &Function, body: &LoopData, passes: usize) {
    let copy_body = |function: &mut Function| copy_blocks(source, &body.blocks, function, |loc| loc, |_, outer| outer);
    let mut target = copy_body(function)[&body.header];
    function.blocks[target].unroll = Some(Unroll::Never);
    for _ in 0..passes {
        let copies = copy_body(function);
        let header = copies[&body.header];
        for &copy in copies.values() {
            let closing = function.blocks[copy].terminator.edges_mut().iter_mut().filter(|edge| edge.target == header);
            closing.for_each(|edge| edge.target = target);
        }
        function.blocks[header].unroll = None;
        target = header;
    }
    let old = &mut function.blocks[body.header];
    let first = Edge { target, args: old.params[..].into() };
    (old.insts, old.terminator, old.unroll) = (Vec::new(), Terminator::Jump(first), None);
}
