//! Gives loops the one shape that a vectoriser has to know.

use clarify_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clarify_ir::variables::{self, demote};
use clarify_ir::{Block, Builder, CompareOp, Edge, Function, Loc, Op, Terminator, Type, Value, Values, Var, pass};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Stage, dead};

/// Afterwards:
/// - every cycle is a natural loop, and at most one block returns;
/// - a loop's header has two predecessors, the preheader and the latch, which both end in a jump;
/// - no branch has the same target twice;
/// - every edge that leaves a loop leads to a block with no other predecessor, and a value defined in a loop is used
///   outside it only as an argument of such an edge.
pub fn canonicalise_loops(function: &mut Function) {
    pass::on_function("opt.canonical", function, |function| {
        merge_returns(function);
        while let Some(entries) = tangled_entries(function) {
            add_dispatcher(function, &entries);
        }
        add_preheaders_and_latches(function);
        close_loops(function);
    });
}

/// A block that passes its parameters on to `target`.
fn forwarder(function: &mut Function, target: Block) -> Block {
    let block = function.add_block();
    let types = function.types(&function.blocks[target].params);
    let args = types.iter().map(|&ty| function.add_param(block, ty)).collect();
    Builder::new(function, block).jump(Edge { target, args });
    block
}

/// Puts a block without parameters on an edge.
fn split_edge(function: &mut Function, from: Block, index: usize) -> Block {
    let middle = function.add_block();
    let edge = std::mem::replace(&mut function.blocks[from].terminator.edges_mut()[index], middle.into());
    Builder::new(function, middle).jump(edge);
    middle
}

fn merge_returns(function: &mut Function) {
    let mut returning = Cfg::new(function).order;
    returning.retain(|&block| matches!(function.blocks[block].terminator, Terminator::Return(_)));
    if returning.len() < 2 {
        return;
    }
    let target = function.add_block();
    let results: Values = function.results.clone().into_iter().map(|ty| function.add_param(target, ty)).collect();
    Builder::new(function, target).ret(&results);
    for block in returning {
        let args = function.blocks[block].terminator.own_operands().into();
        Builder::new(function, block).jump(Edge { target, args });
    }
}

/// The entries of an outermost cycle that has several.
fn tangled_entries(function: &Function) -> Option<Vec<Block>> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let is_forward = |from: Block, to: Block| !dominators.dominates(to, from);
    // The first block in order that is the target of a retreating edge, but is no header for it.
    let first = *cfg.order.iter().find(|&&block| {
        cfg.predecessors(block).iter().any(|&from| cfg.position(from) >= cfg.position(block) && is_forward(from, block))
    })?;
    // Its cycle: the blocks below its immediate dominator that it reaches, and that reach it.
    let above = dominators.parent(first)?;
    let is_below = |block: &Block| *block != above && dominators.dominates(above, *block);
    let reached = flood(first, |block| function.blocks[block].terminator.successors().filter(is_below));
    let cycle = flood(first, |block| cfg.predecessors(block).iter().copied().filter(|&from| reached.contains(from)));
    Some(cycle.iter().filter(|&block| cfg.predecessors(block).iter().any(|&from| !cycle.contains(from))).collect())
}

fn flood<I: Iterator<Item = Block>>(start: Block, next: impl Fn(Block) -> I) -> EntitySet<Block> {
    let mut found = EntitySet::new();
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        if found.insert(block) {
            pending.extend(next(block));
        }
    }
    found
}

/// Sends every edge to one of `entries` through a new header, with a number that says where it was going.
fn add_dispatcher(function: &mut Function, entries: &[Block]) {
    let cfg = Cfg::new(function);
    let header = function.add_block();
    let selector = function.add_param(header, Type::I32);
    let mut edges = Vec::new();
    for &target in entries {
        let types = function.types(&function.blocks[target].params);
        edges.push(Edge { target, args: types.iter().map(|&ty| function.add_param(header, ty)).collect() });
    }
    let types = function.types(&function.blocks[header].params);
    let blank: Values = types.iter().map(|&ty| function.undef(ty)).collect();
    for &block in &cfg.order {
        let mut terminator = function.blocks[block].terminator.clone();
        for edge in terminator.edges_mut() {
            let Some(number) = entries.iter().position(|&entry| entry == edge.target) else { continue };
            let start = 1 + edges[..number].iter().map(|earlier| earlier.args.len()).sum::<usize>();
            let mut args = blank.clone();
            args[0] = function.constant(Type::I32, number as u64);
            args[start..start + edge.args.len()].copy_from_slice(&edge.args);
            *edge = Edge { target: header, args };
        }
        function.blocks[block].terminator = terminator;
    }
    let last = edges.pop().expect("a cycle has an entry");
    let mut builder = Builder::new(function, header);
    for (number, edge) in edges.into_iter().enumerate() {
        let (chosen, next) =
            (builder.compare_const(CompareOp::Eq, selector, number as u64), builder.function.add_block());
        builder.branch(chosen, edge, next);
        builder.block = next;
    }
    builder.jump(last);
}

fn add_preheaders_and_latches(function: &mut Function) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    for &header in &cfg.order {
        let (latches, outside): (Vec<Block>, Vec<Block>) =
            cfg.predecessors(header).iter().partition(|&&from| dominators.dominates(header, from));
        if latches.is_empty() {
            continue;
        }
        for sources in [latches, outside] {
            if matches!(sources[..], [only] if matches!(function.blocks[only].terminator, Terminator::Jump(_))) {
                continue;
            }
            let funnel = forwarder(function, header);
            for from in sources {
                let edges = function.blocks[from].terminator.edges_mut().iter_mut();
                edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = funnel);
            }
        }
    }
    for block in cfg.order {
        if matches!(function.blocks[block].terminator.edges(), [a, b] if a.target == b.target) {
            split_edge(function, block, 1);
        }
    }
}

/// The edges that leave a loop, as source and index.
fn exits(function: &Function, cfg: &Cfg, loops: &Loops) -> Vec<(Block, usize)> {
    let mut exits = Vec::new();
    for &block in &cfg.order {
        let Some(inner) = loops.innermost(block) else { continue };
        let targets = function.blocks[block].terminator.successors().enumerate();
        exits.extend(targets.filter(|&(_, target)| !loops.contains(inner, target)).map(|(index, _)| (block, index)));
    }
    exits
}

fn close_loops(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut landings = Vec::new();
    for (from, index) in exits(function, &cfg, &loops) {
        let edge = &function.blocks[from].terminator.edges()[index];
        let is_own = cfg.predecessors(edge.target).len() == 1;
        landings.push((from, index, if is_own { edge.target } else { split_edge(function, from, index) }));
    }

    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let escapes = |home: Block, user: Block| loops.innermost(home).is_some_and(|inner| !loops.contains(inner, user));
    let mut users = FxHashMap::<Value, Vec<Block>>::default();
    let demoted = demote(function, &cfg, |value, home, user| {
        escapes(home, user) && {
            users.entry(value).or_default().push(user);
            true
        }
    });
    let mut escaping = SecondaryMap::<Loop, Vec<(Var, Block)>>::new();
    for (var, value, home) in demoted {
        let left: FxHashSet<Loop> = loops
            .around(home)
            .filter(|&outer| users[&value].iter().any(|&user| !loops.contains(outer, user)))
            .collect();
        left.into_iter().for_each(|outer| escaping[outer].push((var, home)));
    }
    for (from, index, landing) in landings {
        let left = loops.around(from).take_while(|&outer| !loops.contains(outer, landing));
        let mut vars: Vec<Var> = left
            .flat_map(|outer| &escaping[outer])
            .filter(|(_, home)| dominators.dominates(*home, from))
            .map(|e| e.0)
            .collect();
        vars.sort_unstable();
        vars.dedup();
        pass_along_edge(function, from, index, &vars);
    }
    variables::promote(function);
    dead::sweep(function, &cfg, Stage::Faithful);
}

/// Makes variables cross an edge as arguments.
fn pass_along_edge(function: &mut Function, from: Block, index: usize, vars: &[Var]) {
    let landing = function.blocks[from].terminator.edges()[index].target;
    let mut writes = Vec::new();
    for &var in vars {
        let value = Builder::new(function, from).read_var(var);
        function.blocks[from].terminator.edges_mut()[index].args.push(value);
        let param = function.add_param(landing, function.vars[var]);
        writes.push(function.create_inst(Op::WriteVar(var), &[param], &[], Loc::NONE));
    }
    function.blocks[landing].insts.splice(..0, writes);
}
