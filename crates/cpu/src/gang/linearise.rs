//! Rewires a function to follow its [`Schedule`], with masks in place of the branches that work-items disagree about.
//!
//! Each block gets a variable for the mask of the work-items waiting at it, and one for each parameter. A block runs
//! only if its mask holds a work-item, so code that is the same for all of them needs no mask at all.

use clarify_ir::analysis::{Cfg, Dominators};
use clarify_ir::{BinaryOp, Block, Builder, Edge, Function, GangOp, Op, Terminator, Type, Value, Var, variables};

use super::schedule::Schedule;

struct Station {
    mask: Var,
    params: Vec<Var>,
    /// The block that runs the step if any work-item waits for it.
    test: Option<Block>,
}

struct Lineariser<'a> {
    schedule: &'a Schedule,
    stations: Vec<Station>,
    builder: Builder<'a>,
}

/// `entered` builds the mask of the work-items that enter the function.
pub fn linearise(function: &mut Function, schedule: &Schedule, entered: impl FnOnce(&mut Builder) -> Value) {
    let station = |(at, step): (usize, &super::schedule::Step)| {
        let params = if at == 0 { Default::default() } else { function.types(&function.blocks[step.block].params) };
        let params = params.into_iter().map(|ty| function.vars.push(ty)).collect();
        Station { mask: function.vars.push(Type::Bool), params, test: None }
    };
    let stations = schedule.steps.iter().enumerate().map(station).collect();
    let entry = function.entry;
    let mut lineariser = Lineariser { schedule, stations, builder: Builder::new(function, entry) };
    let entered = prepend(&mut lineariser.builder, entry, entered);
    for at in 0..schedule.steps.len() {
        lineariser.rewrite(at, entered);
    }
    lineariser.restore_ssa();
}

fn prepend<T>(builder: &mut Builder, block: Block, build: impl FnOnce(&mut Builder) -> T) -> T {
    let rest = std::mem::take(&mut builder.function.blocks[block].insts);
    builder.block = block;
    let built = build(builder);
    builder.function.blocks[block].insts.extend(rest);
    built
}

impl Lineariser<'_> {
    fn rewrite(&mut self, at: usize, entered: Value) {
        let step = &self.schedule.steps[at];
        let station = &self.stations[at];
        let mask = prepend(&mut self.builder, step.block, |builder| {
            if at > 0 {
                let params = std::mem::take(&mut builder.function.blocks[step.block].params);
                for (param, &var) in params.into_iter().zip(&station.params) {
                    let value = builder.read_var(var);
                    builder.function.replace(param, value);
                }
            }
            if step.is_whole() { entered } else { builder.read_var(station.mask) }
        });
        let function = &mut *self.builder.function;
        for &inst in &function.blocks[step.block].insts {
            let inst = &mut function.insts[inst];
            if !inst.op.is_pure() && !matches!(inst.op, Op::ReadVar(_)) {
                inst.mask = Some(mask);
            }
        }

        match function.blocks[step.block].terminator.clone() {
            Terminator::Return(_) => {}
            Terminator::Jump(edge) => self.take_together(at, &edge, mask),
            Terminator::Branch { condition, edges, .. } if step.diverges => {
                let opposite = self.builder.not(condition);
                for (edge, condition) in edges.iter().zip([condition, opposite]) {
                    let taking = self.builder.binary(BinaryOp::And, mask, condition);
                    self.arrive(edge, taking);
                }
                let next = self.test_of(step.next(&edges.map(|edge| self.schedule.index[edge.target])));
                self.builder.jump(next);
            }
            Terminator::Branch { condition, edges, .. } => {
                let arms = [(); 2].map(|()| self.builder.function.add_block());
                self.builder.branch(condition, arms[0], arms[1]);
                for (arm, edge) in arms.into_iter().zip(&edges) {
                    self.builder.block = arm;
                    self.take_together(at, edge, mask);
                }
            }
        }
    }

    /// All the work-items of the step take this edge, so its target needs no test if it comes next.
    fn take_together(&mut self, at: usize, edge: &Edge, mask: Value) {
        self.arrive(edge, mask);
        let target = self.schedule.index[edge.target];
        let next = self.schedule.steps[at].next(&[target]);
        let block = if next == target { edge.target } else { self.test_of(next) };
        self.builder.jump(block);
    }

    fn arrive(&mut self, edge: &Edge, mask: Value) {
        let target = self.schedule.index[edge.target];
        let (station, builder) = (&self.stations[target], &mut self.builder);
        let joins = self.schedule.steps[target].joins;
        for (&var, &arg) in station.params.iter().zip(&edge.args) {
            let earlier = joins.then(|| builder.read_var(var));
            let value = earlier.map_or(arg, |earlier| builder.select(mask, arg, earlier));
            builder.write_var(var, value);
        }
        let earlier = joins.then(|| builder.read_var(station.mask));
        let waiting = earlier.map_or(mask, |earlier| builder.binary(BinaryOp::Or, earlier, mask));
        builder.write_var(station.mask, waiting);
    }

    /// Makes the chain of tests that leads from this step to the first that is sure to have work.
    fn test_of(&mut self, first: usize) -> Block {
        let mut fresh = Vec::new();
        let mut at = first;
        while let Some(skip_to) = self.schedule.steps[at].first_waiting().filter(|_| self.stations[at].test.is_none()) {
            self.stations[at].test = Some(self.builder.function.add_block());
            fresh.push((at, skip_to));
            at = skip_to;
        }
        let way_in = |at: usize| self.stations[at].test.unwrap_or(self.schedule.steps[at].block);
        for (at, skip_to) in fresh {
            let mut builder = Builder::new(self.builder.function, way_in(at));
            let mask = builder.read_var(self.stations[at].mask);
            let wanted = builder.value(Op::Gang(GangOp::Any), &[mask], Type::Bool);
            builder.branch(wanted, self.schedule.steps[at].block, way_in(skip_to));
        }
        way_in(first)
    }

    /// Each round of a loop starts with nobody waiting inside it, and with nothing left over from the last.
    fn restore_ssa(mut self) {
        let function = &mut *self.builder.function;
        function.resolve_aliases();
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let skippable = variables::demote(function, &cfg, |_, home, user| !dominators.dominates(home, user));

        let steps = &self.schedule.steps;
        let mut resets = vec![Vec::new(); steps.len()];
        for (step, station) in steps.iter().zip(&self.stations).skip(1) {
            resets[step.repeated_by].push((station.mask, function.constant(Type::Bool, 0)));
            resets[step.repeated_by]
                .extend(station.params.iter().map(|&var| (var, function.undef(function.vars[var]))));
        }
        for (var, value, home) in skippable {
            if let Some(around) = self.schedule.loops.innermost(home) {
                let header = self.schedule.index[self.schedule.loops.all[around].header];
                resets[header].push((var, function.undef(function.ty(value))));
            }
        }
        for (step, resets) in steps.iter().zip(resets) {
            prepend(&mut self.builder, step.block, |builder| {
                resets.into_iter().for_each(|(var, value)| builder.write_var(var, value));
            });
        }
        variables::promote(self.builder.function);
    }
}
