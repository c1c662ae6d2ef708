//! Moves between SSA values and variables.
//!
//! Code that builds or rewires control flow need not keep SSA form: it assigns [`Var`]s, or [`demote`]s the values in
//! its way, and then calls [`promote`].

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Cfg, Dominators};
use crate::{Block, Builder, Function, Op, Terminator, Value, ValueDef, Var};

/// Replaces every variable by SSA values, and empties the unreachable blocks. A read with no write gives `Undef`.
/// Some of the new parameters may be unused, or always be given the same value.
pub fn promote(function: &mut Function) {
    let cfg = Cfg::new(function);
    for (block, data) in &mut function.blocks {
        if !cfg.is_reachable(block) {
            data.insts.clear();
            data.terminator = Terminator::Return(Default::default());
        }
    }
    if function.vars.is_empty() {
        return;
    }
    let dominators = Dominators::new(&cfg);
    let merged = place_params(function, &cfg, &dominators);
    rename(function, &dominators, &merged);
    function.vars.clear();
    function.var_names.clear();
    function.resolve_aliases();
}

type Merged = SecondaryMap<Block, Vec<(Var, Value)>>;

/// Adds a parameter at the iterated dominance frontier of each variable's writes, if it is read in another block.
fn place_params(function: &mut Function, cfg: &Cfg, dominators: &Dominators) -> Merged {
    let mut writers = SecondaryMap::<Var, Vec<Block>>::new();
    let mut crosses_blocks = EntitySet::new();
    for &block in &cfg.order {
        for &inst in &function.blocks[block].insts {
            match function.insts[inst].op {
                Op::ReadVar(var) if writers[var].last() != Some(&block) => _ = crosses_blocks.insert(var),
                Op::WriteVar(var) if writers[var].last() != Some(&block) => writers[var].push(block),
                _ => {}
            }
        }
    }
    let frontiers = frontiers(cfg, dominators);
    let mut merged = Merged::new();
    for var in function.vars.keys().filter(|&var| crosses_blocks.contains(var)) {
        let mut pending = std::mem::take(&mut writers[var]);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if merged[join].last().is_none_or(|&(last, _)| last != var) {
                    merged[join].push((var, function.add_param(join, function.vars[var])));
                    pending.push(join);
                }
            }
        }
    }
    merged
}

fn frontiers(cfg: &Cfg, dominators: &Dominators) -> SecondaryMap<Block, SmallVec<[Block; 4]>> {
    let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 4]>>::new();
    for &join in &cfg.order {
        for &predecessor in cfg.predecessors(join) {
            let mut runner = Some(predecessor);
            while let Some(block) = runner.filter(|_| runner != dominators.parent(join)) {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    frontiers
}

fn rename(function: &mut Function, dominators: &Dominators, merged: &Merged) {
    let mut current = SecondaryMap::<Var, Option<Value>>::new();
    let mut undo: Vec<(Block, Var, Option<Value>)> = Vec::new();
    for &block in &dominators.preorder {
        while let Some((_, var, before)) = undo.pop_if(|(writer, ..)| !dominators.dominates(*writer, block)) {
            current[var] = before;
        }
        for &(var, param) in &merged[block] {
            function.name(param, function.var_names[var].clone());
            undo.push((block, var, current[var].replace(param)));
        }
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&inst| {
            match function.insts[inst].op {
                Op::WriteVar(var) => {
                    let value = function.insts[inst].args[0];
                    function.name(value, function.var_names[var].clone());
                    undo.push((block, var, current[var].replace(value)));
                }
                Op::ReadVar(var) => {
                    let value = current[var].unwrap_or_else(|| function.undef(function.vars[var]));
                    function.replace(function.insts[inst].results[0], value);
                }
                _ => return true,
            }
            false
        });
        function.blocks[block].insts = insts;
        for index in 0..function.blocks[block].terminator.edges().len() {
            for &(var, _) in &merged[function.blocks[block].terminator.edges()[index].target] {
                let value = current[var].unwrap_or_else(|| function.undef(function.vars[var]));
                function.blocks[block].terminator.edges_mut()[index].args.push(value);
            }
        }
    }
}

/// The block that defines each result and parameter of the reachable code.
pub fn defining_blocks(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, Option<Block>> {
    let mut homes = SecondaryMap::with_capacity(function.value_count());
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for &value in data.params.iter().chain(data.insts.iter().flat_map(|&inst| &function.insts[inst].results)) {
            homes[value] = Some(block);
        }
    }
    homes
}

/// Makes chosen uses of values read a variable, which the defining block writes at its end.
///
/// `choose` is given the value, the block that defines it and another block that uses it. The result lists each
/// variable with its value and that value's block.
pub fn demote(
    function: &mut Function,
    cfg: &Cfg,
    mut choose: impl FnMut(Value, Block, Block) -> bool,
) -> Vec<(Var, Value, Block)> {
    let homes = defining_blocks(function, cfg);
    let mut vars = SecondaryMap::<Value, Option<Var>>::new();
    let mut demoted = Vec::new();
    for &block in &cfg.order {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut terminator = function.blocks[block].terminator.clone();
        let mut builder = Builder::new(function, block);
        let mut reads = FxHashMap::default();
        let mut reroute = |builder: &mut Builder, operand: &mut Value| {
            let value = *operand;
            let Some(home) = homes[value].filter(|&home| home != block && choose(value, home, block)) else { return };
            debug_assert!(matches!(builder.function.def(value), ValueDef::Result(_) | ValueDef::Param(_)));
            let var = *vars[value].get_or_insert_with(|| {
                let var = builder.function.vars.push(builder.function.ty(value));
                demoted.push((var, value, home));
                var
            });
            *operand = *reads.entry(var).or_insert_with(|| builder.read_var(var));
        };
        for inst in insts {
            let mut data = builder.function.insts[inst].clone();
            data.operands_mut().for_each(|operand| reroute(&mut builder, operand));
            builder.function.insts[inst] = data;
            builder.keep(inst);
        }
        terminator.operands_mut().for_each(|operand| reroute(&mut builder, operand));
        function.blocks[block].terminator = terminator;
    }
    for &(var, value, home) in &demoted {
        Builder::new(function, home).write_var(var, value);
    }
    demoted
}
