//! Cuts a kernel at its barriers.
//!
//! A region is all the code that a gang can run from the start, or from one barrier, until it meets the next. What
//! it needs from before is computed again if that is cheap, and else kept in a cell of the gang's frame.

use clarify_ir::analysis::Cfg;
use clarify_ir::{
    Block, Builder, Function, GangOp, Global, GlobalData, Loc, Op, Terminator, Type, Value, ValueDef, Values, Var,
    pass, variables,
};
use clarify_opt as opt;
use clarify_opt::Stage;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::shape::Cell;
use super::{GangCode, GangFunction, Inputs, Lanes, Shapes};

/// What a region returns when the gang has reached the end of the kernel. It is above every region's index.
pub const FINISHED: u32 = u32::MAX;

/// The most instructions, counted as a tree, that are run again rather than keeping their result.
const RECOMPUTE_LIMIT: u32 = 16;

/// A barrier ends the block `before`, whose only successor is `after`.
struct Cut {
    before: Block,
    after: Block,
    loc: Loc,
    live: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Carried {
    var: Var,
    /// `None` if it is computed again.
    cell: Option<u32>,
}

/// `across_gangs` is there if the gangs are proved to converge.
pub fn split(
    kernel: GangFunction,
    lanes: Lanes,
    across_gangs: Option<&Shapes>,
    globals: &PrimaryMap<Global, GlobalData>,
    code: &mut GangCode,
) {
    let GangFunction { source, mut function, shapes } = kernel;
    let finished = function.constant(Type::I32, FINISHED.into());
    function.results = vec![Type::I32];
    for block in function.blocks.values_mut() {
        if let Terminator::Return(values) = &mut block.terminator {
            *values = [finished][..].into();
        }
    }
    let mut cuts = cut_at(&mut function, Op::Gang(GangOp::Yield));
    code.yields = cuts.len();
    cuts.extend(cut_at(&mut function, Op::Barrier));
    if cuts.is_empty() {
        return code.regions.push(GangFunction { source, function, shapes });
    }
    let cfg = Cfg::new(&function);
    let crossing = find_live_values(&function, &cfg, &mut cuts);
    let costs = costs_to_recompute(&function, &cfg);
    let original = function.clone();

    let mut cells = Vec::new();
    let mut carried = FxHashMap::default();
    for (var, value, _) in variables::demote(&mut function, &cfg, |value, _, _| crossing[value]) {
        let cell = (costs[value] > RECOMPUTE_LIMIT).then(|| {
            let shape = shapes.of(value);
            let is_common = shape.is_uniform() && across_gangs.is_some_and(|across| across.of(value).is_uniform());
            cells.push(Cell { ty: function.ty(value), shape, is_common });
            cells.len() as u32 - 1
        });
        carried.insert(value, Carried { var, cell });
    }
    for (index, cut) in cuts.iter().enumerate() {
        suspend(&mut Builder::new(&mut function, cut.before), cut, index as u64 + 1, &carried);
    }

    let region = |start: Option<&Cut>| {
        let mut function = function.clone();
        pass::on_function("gang.regions", &mut function, |function| {
            if let Some(cut) = start {
                function.entry = function.add_block();
                let entry = function.entry;
                resume(&mut Builder::new(function, entry), cut, &carried, &original);
            }
            variables::promote(function);
        });
        opt::simplify(&mut function, globals, Stage::Checked);
        pass::on_function("gang.saves", &mut function, drop_unchanged_saves);
        opt::simplify(&mut function, globals, Stage::Checked);
        let shapes = Shapes::new(&function, &Inputs { params: &[], cells: &cells, lanes });
        GangFunction { source, function, shapes }
    };
    code.regions = std::iter::once(None).chain(cuts.iter().map(Some)).map(region).collect();
    code.barriers = cuts.iter().map(|cut| cut.loc).collect();
    code.cells = cells;
    code.converges = across_gangs.is_some();
}

fn cut_at(function: &mut Function, op: Op) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for mut before in Cfg::new(function).order {
        while let Some(at) = function.blocks[before].insts.iter().position(|&i| function.insts[i].op == op) {
            let after = function.add_block();
            function.blocks[after].insts = function.blocks[before].insts.split_off(at + 1);
            let loc = function.blocks[before]
                .insts
                .pop()
                .map_or(Loc::NONE, |barrier| function.insts[barrier].loc.in_source());
            let jump = Terminator::Jump(after.into());
            function.blocks[after].terminator = std::mem::replace(&mut function.blocks[before].terminator, jump);
            cuts.push(Cut { before, after, loc, live: Vec::new() });
            before = after;
        }
    }
    cuts
}

/// Fills in what is live at each cut, and says of each value whether it is live at any.
fn find_live_values(function: &Function, cfg: &Cfg, cuts: &mut [Cut]) -> SecondaryMap<Value, bool> {
    let homes = variables::defining_blocks(function, cfg);
    let mut users = SecondaryMap::<Value, Vec<Block>>::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        let operands = data.insts.iter().flat_map(|&inst| function.insts[inst].operands());
        for value in operands.chain(data.terminator.operands()).filter(|&v| homes[v].is_some_and(|h| h != block)) {
            users[value].push(block);
        }
    }
    let cut_leading_to: FxHashMap<Block, usize> = cuts.iter().enumerate().map(|(i, cut)| (cut.after, i)).collect();
    let mut crossing = SecondaryMap::new();
    let mut last_seen = SecondaryMap::<Block, Option<Value>>::new();
    for (value, pending) in users.iter_mut() {
        while let Some(block) = pending.pop() {
            if homes[value] == Some(block) || last_seen[block].replace(value) == Some(value) {
                continue;
            }
            if let Some(&cut) = cut_leading_to.get(&block) {
                cuts[cut].live.push(value);
                crossing[value] = true;
            }
            pending.extend(cfg.predecessors(block));
        }
    }
    crossing
}

fn costs_to_recompute(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, u32> {
    let mut costs = SecondaryMap::with_default(u32::MAX);
    for inst in cfg.insts(function).map(|inst| &function.insts[inst]).filter(|inst| inst.op.is_pure()) {
        let own = match inst.op {
            Op::Gang(_) | Op::Cast(_) => 0,
            Op::Binary(op) if op.is_division() => RECOMPUTE_LIMIT + 1,
            _ if function.ty(inst.results[0]).is_float() => RECOMPUTE_LIMIT / 2,
            _ => 1,
        };
        let computed = inst.args.iter().filter(|&&arg| is_computed(function, arg));
        costs[inst.results[0]] = computed.fold(own, |sum, &arg| sum.saturating_add(costs[arg]));
    }
    costs
}

fn is_computed(function: &Function, value: Value) -> bool {
    matches!(function.def(value), ValueDef::Result(_) | ValueDef::Param(_))
}

fn suspend(builder: &mut Builder, cut: &Cut, region: u64, carried: &FxHashMap<Value, Carried>) {
    for &Carried { var, cell } in cut.live.iter().map(|value| &carried[value]) {
        if let Some(cell) = cell {
            let value = builder.read_var(var);
            builder.inst(Op::Gang(GangOp::Save(cell)), &[value], &[]);
        }
    }
    let region = builder.constant(Type::I32, region);
    builder.ret(&[region]);
}

fn resume(builder: &mut Builder, cut: &Cut, carried: &FxHashMap<Value, Carried>, original: &Function) {
    for &value in &cut.live {
        let Carried { var, cell } = carried[&value];
        let value = match cell {
            Some(cell) => builder.value(Op::Gang(GangOp::Restore(cell)), &[], original.ty(value)),
            None => recompute(builder, original, value),
        };
        builder.write_var(var, value);
    }
    builder.jump(cut.after);
}

fn recompute(builder: &mut Builder, original: &Function, value: Value) -> Value {
    let Some(inst) = original.defining_inst(value) else { return value };
    let args: Values = inst.args.iter().map(|&arg| recompute(builder, original, arg)).collect();
    builder.value(inst.op, &args, original.ty(value))
}

fn drop_unchanged_saves(function: &mut Function) {
    for block in Cfg::new(function).order {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|&inst| {
            let Op::Gang(GangOp::Save(cell)) = function.insts[inst].op else { return true };
            let saved = function.defining_inst(function.insts[inst].args[0]);
            saved.is_none_or(|source| source.op != Op::Gang(GangOp::Restore(cell)))
        });
        function.blocks[block].insts = insts;
    }
}
