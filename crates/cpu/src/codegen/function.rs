//! Functions, blocks, branches and calls.

use std::fmt::Write;

use clarify_ir::analysis::{Cfg, Dominators, Loops};
use clarify_ir::{Block, Check, Edge, FuncRef, GangOp, InstData, Op, Space, Terminator, Type, ValueDef};
use cranelift_entity::SecondaryMap;

use super::emitter::{Emitter, Operand, Ty, common_operands, list, position};
use super::{LIKELY, Plan, Shared, UNLIKELY};
use crate::gang::GangFunction;
use crate::layout::memory_map::Record;

/// For each parameter of each block, the `[value, label]` pairs of its phi.
type Incoming = SecondaryMap<Block, Vec<Vec<String>>>;

pub fn region(plan: Plan, shared: &mut Shared, code: &GangFunction, index: usize) -> String {
    let body = Emitter::new(plan, shared, code).body(&[Ty::scalar(Type::I32)]);
    format!("define internal {{i32}} @region{index}(ptr %common, {}) alwaysinline #0{body}", list(common_operands()))
}

/// A callee takes the mask of its callers last, and gives vectors.
pub fn callee(plan: Plan, shared: &mut Shared, code: &GangFunction) -> String {
    let emitter = Emitter::new(plan, shared, code);
    let results: Vec<Ty> = code.function.results.iter().map(|&ty| emitter.held_vector(ty)).collect();
    let mut params = common_operands();
    params.extend(code.function.params().iter().map(|&param| emitter.param(param)));
    params.push(emitter.entered());
    let (name, body) = (code.source, emitter.body(&results));
    format!("define internal fastcc {{{}}} @{name}({}) noinline #0{body}", list(&results), list(params))
}

impl Emitter<'_> {
    fn param(&self, param: clarify_ir::Value) -> Operand {
        Operand::new(self.held_type(param), format_args!("%{param}"))
    }

    fn entered(&self) -> Operand {
        Operand::new(self.held_vector(Type::Bool), "%entered")
    }

    fn body(mut self, results: &[Ty]) -> String {
        let function = self.function;
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let mut incoming = Incoming::new();
        let mut texts = Vec::new();
        self.begin_debugging();
        for &block in &cfg.order {
            self.label = block.to_string();
            self.is_in_loop = loops.innermost(block).is_some();
            self.at_hand = Default::default();
            self.scopes.suffix.clear();
            for &param in &function.blocks[block].params {
                self.defined[param] = Some(self.param(param));
            }
            function.blocks[block].insts.iter().for_each(|&inst| self.instruction(&function.insts[inst]));
            self.terminator(&function.blocks[block].terminator, results, &mut incoming);
            texts.push(std::mem::take(&mut self.text));
        }

        let mut body =
            format!("{} {{\nstart:\n{}  br label %{}\n", self.scopes.attachment(), self.prologue, function.entry);
        for (&block, text) in cfg.order.iter().zip(texts) {
            _ = writeln!(body, "{block}:");
            for (&param, sources) in function.blocks[block].params.iter().zip(&incoming[block]) {
                _ = writeln!(body, "  %{param} = phi {} {}", self.held_type(param), list(sources));
            }
            body += &text;
        }
        body + "}\n"
    }

    fn instruction(&mut self, inst: &InstData) {
        self.move_to(inst);
        let results = match inst.op {
            Op::Gang(op) => self.gang_op(op, inst).into_iter().collect(),
            Op::Load(access) | Op::Store(access) if access.space == Space::Private => self.private_access(inst),
            Op::Load(access) | Op::Store(access) => self.shared_access(inst, access),
            Op::Atomic(op, access) => self.atomic(inst, op, access),
            Op::Collective(collective) => vec![self.collective(inst, collective)],
            Op::Call(callee) => self.call(inst, callee),
            Op::Check(check) => return self.check(inst, check),
            Op::Observe { event, bytes } if event.is_for_debugger() => return self.tell_debugger(inst, event, bytes),
            Op::Observe { event, bytes } => self.observe(inst, event, bytes),
            Op::ShadowOffset => vec![self.word_of_object(inst.args[0], Record::ShadowOffset)],
            Op::Locate { bytes, reads, writes } => vec![self.locate(inst.args[0], bytes, reads, writes)],
            Op::Fence => return self.fence(inst),
            _ => return self.define_pure(inst),
        };
        for (&result, operand) in inst.results.iter().zip(results) {
            self.hold(result, operand);
        }
    }

    fn gang_op(&mut self, op: GangOp, inst: &InstData) -> Option<Operand> {
        Some(match op {
            GangOp::Entered => self.entered(),
            GangOp::Any => self.any_of(inst.args[0]),
            GangOp::Index => {
                self.define_pure(inst);
                return None;
            }
            GangOp::Lane => Operand::number(Type::I64, 0),
            GangOp::Position(index) => position(index),
            GangOp::Argument(offset) => self.launch_word(self.function.ty(inst.results[0]), offset),
            GangOp::ProbeRead(access) | GangOp::ProbeWrite(access) => self.probe(inst, access),
            GangOp::Restore(cell) => self.restore(cell),
            GangOp::Yield => unreachable!("it ends a region"),
            GangOp::NoteLoop => {
                self.note_loop(inst.loc);
                return None;
            }
            GangOp::Arrive => {
                self.arrive(inst);
                return None;
            }
            GangOp::Save(cell) => {
                self.save(cell, inst.args[0]);
                return None;
            }
        })
    }

    fn call(&mut self, inst: &InstData, id: FuncRef) -> Vec<Operand> {
        let Some(callee) = self.plan.code.callees.iter().find(|callee| callee.source == id) else {
            return self.print(inst, id);
        };
        let mut args = common_operands();
        for (&arg, &param) in inst.args.iter().zip(callee.function.params()) {
            let vector = self.held_vector(self.function.ty(arg));
            args.push(if callee.shapes.of(param).is_scalar() { self.scalar(arg) } else { self.as_type(arg, vector) });
        }
        args.push(self.as_type(inst.mask.expect("a call has a mask"), self.entered().ty));
        let results: Vec<Ty> = callee.function.results.iter().map(|&ty| self.held_vector(ty)).collect();
        let tuple = format!("{{{}}}", list(&results));
        let all = value!(self, "call fastcc {tuple} @{id}({})", list(args));
        let extract = |(index, ty)| Operand::new(ty, value!(self, "extractvalue {tuple} {all}, {index}"));
        results.into_iter().enumerate().map(extract).collect()
    }

    fn terminator(&mut self, terminator: &Terminator, results: &[Ty], incoming: &mut Incoming) {
        match terminator {
            Terminator::Jump(edge) => self.jump(edge, incoming),
            Terminator::Branch { condition, edges, .. } => {
                let condition = self.scalar(*condition);
                let arms = ["then", "else"].map(|name| self.fresh(name));
                let weights = match edges.each_ref().map(|edge| self.is_rare(edge.target)) {
                    [false, true] => LIKELY,
                    [true, false] => UNLIKELY,
                    _ => "",
                };
                effect!(self, "br {condition}, label %{}, label %{}{weights}", arms[0], arms[1]);
                for (label, edge) in arms.into_iter().zip(edges) {
                    self.at_hand = Default::default();
                    self.begin(label);
                    self.jump(edge, incoming);
                }
            }
            Terminator::Return(values) => {
                let tuple = format!("{{{}}}", list(results));
                let mut all = "undef".to_owned();
                for (index, (&value, &ty)) in values.iter().zip(results).enumerate() {
                    let value = self.as_type(value, ty);
                    all = value!(self, "insertvalue {tuple} {all}, {value}, {index}");
                }
                effect!(self, "ret {tuple} {all}");
            }
        }
    }

    /// Whether the block runs only once a value may be flawed.
    fn is_rare(&self, block: Block) -> bool {
        self.function.blocks[block].insts.iter().any(|&inst| match self.function.insts[inst].op {
            Op::Observe { event, .. } => event.is_of_flaw(),
            op => op == Op::Check(Check::FlawMade),
        })
    }

    fn jump(&mut self, edge: &Edge, incoming: &mut Incoming) {
        let params = &self.function.blocks[edge.target].params;
        incoming[edge.target].resize(params.len(), Vec::new());
        for ((&param, &arg), sources) in params.iter().zip(&edge.args).zip(&mut incoming[edge.target]) {
            let name = match self.function.def(arg) {
                ValueDef::Undef => "undef".to_owned(),
                _ => self.as_type(arg, self.held_type(param)).name,
            };
            sources.push(format!("[{name}, %{}]", self.label));
        }
        effect!(self, "br label %{}", edge.target);
    }
}
