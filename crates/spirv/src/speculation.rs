//! Gives a speculated load its condition back.
//!
//! An optimiser turns `if (c) x = variable;` into a load and a select, since a variable is always there to read. Work-items
//! that never read it would then seem to race with its writer.

use clarify_ir::analysis::{Cfg, Dominators};
use clarify_ir::{
    Access, BinaryOp, Builder, Edge, Function, Inst, InstData, Module, Op, Space, Value, ValueDef, Values,
};
use cranelift_entity::SecondaryMap;

const DEEPEST_CONDITION: u32 = 3;

/// When a value matters.
#[derive(Clone, Copy, Default, PartialEq)]
enum Demand {
    #[default]
    Never,
    If(Value, bool),
    Sometimes,
    Always,
}

impl Demand {
    fn or(self, other: Demand) -> Demand {
        match (self, other) {
            (Demand::Never, it) | (it, Demand::Never) => it,
            (Demand::Always, _) | (_, Demand::Always) => Demand::Always,
            (Demand::If(a, _), Demand::If(b, _)) if a == b && self != other => Demand::Always,
            _ if self == other => self,
            _ => Demand::Sometimes,
        }
    }
}

type Demands = SecondaryMap<Value, Demand>;

pub fn unspeculate(module: &Module, function: &mut Function) {
    let cfg = Cfg::new(function);
    let (demands, dominators) = (demands(function, &cfg), Dominators::new(&cfg));
    // Where each value is defined: its block, and after how many instructions.
    let mut places = SecondaryMap::<Value, _>::new();
    for &block in &cfg.order {
        function.blocks[block].params.iter().for_each(|&param| places[param] = Some((block, 0)));
        for (&inst, after) in function.blocks[block].insts.iter().zip(1..) {
            function.insts[inst].results.iter().for_each(|&result| places[result] = Some((block, after)));
        }
    }
    function.rewrite(|builder, inst| {
        let data = &builder.function.insts[inst];
        let (Some(access), demand @ (Demand::If(..) | Demand::Sometimes)) =
            (may_be_speculated(module, builder.function, data), of_results(&demands, data))
        else {
            return builder.keep(inst);
        };
        let (here, position) = places[data.results[0]].expect("the load is reachable");
        let is_defined = |value| {
            places[value].is_none_or(
                |(block, after)| if block == here { after < position } else { dominators.dominates(block, here) },
            )
        };
        if let Demand::If(condition, holds) = demand
            && let Some(condition) = compute_early(builder, condition, &is_defined, DEEPEST_CONDITION)
        {
            return guard(builder, inst, condition, holds);
        }
        // Nothing certain can be said against it.
        builder.function.insts[inst].op = Op::Load(Access { trusted: true, ..access });
        builder.keep(inst);
    });
}

/// Repeats here what computes a later value, if that cannot fault.
fn compute_early(
    builder: &mut Builder,
    value: Value,
    is_defined: &impl Fn(Value) -> bool,
    depth: u32,
) -> Option<Value> {
    if is_defined(value) {
        return Some(value);
    }
    let InstData { op, args, .. } = builder.function.defining_inst(value)?.clone();
    let depth =
        depth.checked_sub(1).filter(|_| matches!(op, Op::Compare(_) | Op::Binary(BinaryOp::And | BinaryOp::Or)))?;
    let args: Values = args.iter().map(|&arg| compute_early(builder, arg, is_defined, depth)).collect::<Option<_>>()?;
    Some(builder.value(op, &args, builder.function.ty(value)))
}

fn of_results(demands: &Demands, inst: &InstData) -> Demand {
    inst.results.iter().fold(Demand::Never, |all, &result| all.or(demands[result]))
}

fn demands(function: &Function, cfg: &Cfg) -> Demands {
    let mut demands = Demands::new();
    for &block in cfg.order.iter().rev() {
        let terminator = &function.blocks[block].terminator;
        terminator.own_operands().iter().for_each(|&value| demands[value] = Demand::Always);
        for edge in terminator.edges() {
            let is_forward = cfg.position(edge.target) > cfg.position(block);
            for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                demands[arg] = demands[arg].or(if is_forward { demands[param] } else { Demand::Always });
            }
        }
        for inst in function.blocks[block].insts.iter().rev().map(|&inst| &function.insts[inst]) {
            // No optimiser speculates what may divide by zero.
            let may_be_skipped = inst.op.is_pure() && !matches!(inst.op, Op::Binary(op) if op.is_division());
            let own = if may_be_skipped { of_results(&demands, inst) } else { Demand::Always };
            for (position, operand) in inst.operands().enumerate() {
                let demand = match (inst.op, position, own) {
                    (Op::Select, 1 | 2, Demand::Always) => Demand::If(inst.args[0], position == 1),
                    (Op::Select, 1 | 2, Demand::If(..)) => Demand::Sometimes,
                    _ => own,
                };
                demands[operand] = demands[operand].or(demand);
            }
        }
    }
    demands
}

/// A load of a fixed part of a variable that work-items share.
fn may_be_speculated(module: &Module, function: &Function, inst: &InstData) -> Option<Access> {
    let Op::Load(access) = inst.op else { return None };
    let (base, offset) = function.constant_offset(inst.args[0]);
    let ValueDef::GlobalAddress(variable) = function.def(base) else { return None };
    let is_inside =
        u64::try_from(offset).is_ok_and(|start| start + u64::from(access.size) <= module.globals[variable].size);
    (is_inside && !access.volatile && access.space != Space::Constant).then_some(access)
}

fn guard(builder: &mut Builder, load: Inst, condition: Value, holds: bool) {
    let InstData { op, args, results, .. } = builder.function.insts[load].clone();
    let (reading, after, types) =
        (builder.function.add_block(), builder.function.add_block(), builder.function.types(&results));
    let skip = Edge { target: after, args: types.iter().map(|&ty| builder.function.constant(ty, 0)).collect() };
    let condition = if holds { condition } else { builder.not(condition) };
    builder.branch(condition, reading, skip);
    builder.block = reading;
    let values = builder.values(op, &args, &types);
    builder.jump(Edge { target: after, args: values.into_iter().collect() });
    builder.block = after;
    for (result, ty) in results.into_iter().zip(types) {
        let merged = builder.function.add_param(after, ty);
        builder.function.replace(result, merged);
    }
}
