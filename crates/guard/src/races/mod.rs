//! Has the race detector told of each access that might race, and of what might order it.

mod proofs;

use clarify_ir::analysis::Cfg;
use clarify_ir::{BinaryOp, Builder, Collective, CompareOp, Event, Function, InstData, Module, Op, Type, Value};

pub use proofs::{Contested, Rivalries};

use crate::bounds::Guards;
use crate::shadow::{LOCAL_FENCE, RELAXED, WORK_GROUP_SCOPE};
use crate::{Subject, rewrite};

pub fn observe(module: &mut Module, subject: Subject, contested: &Contested, guards: &Guards) {
    let functions = || subject.functions.iter().map(|&id| &module.functions[id]);
    let synchronises = !contested.is_empty()
        && functions().any(|function| any_inst(function, |inst| matches!(inst.op, Op::Atomic(..))))
        && functions().any(|function| any_inst(function, |inst| orders(function, inst)));
    for &id in subject.functions {
        rewrite::each_inst(&mut module.functions[id], |builder, inst| {
            let data = builder.function.insts[inst].clone();
            if contested.contains(&(id, inst)) {
                watch(builder, &data, guards[&(id, inst)]);
            }
            let tell =
                |builder: &mut Builder, event, args: &[Value]| builder.inst(Op::Observe { event, bytes: 0 }, args, &[]);
            let is_atomic = synchronises && matches!(data.op, Op::Atomic(..));
            if is_atomic && data.op.writes_memory() {
                tell(builder, Event::Release, &data.args[..3]);
            }
            if data.op == Op::Collective(Collective::Meet)
                && !contested.is_empty()
                && builder.function.as_const(data.args[0]) != Some(0)
            {
                tell(builder, Event::SubGroupBarrier, &data.args);
            }
            builder.keep(inst);
            if is_atomic && data.op.reads_memory() {
                tell(builder, Event::Acquire, &data.args[..3]);
            } else if synchronises && data.op == Op::Fence {
                let scope = effective_scope(builder, data.args[0], data.args[2]);
                tell(builder, Event::Fence, &[data.args[1], scope]);
            }
        });
    }
}

/// A fence for local memory alone orders nothing for other work-groups, whatever its scope.
fn effective_scope(builder: &mut Builder, flags: Value, scope: Value) -> Value {
    let shared = builder.binary_const(BinaryOp::And, flags, (!LOCAL_FENCE).into());
    let is_local = builder.compare_const(CompareOp::Eq, shared, 0);
    let work_group = builder.constant(Type::I32, WORK_GROUP_SCOPE.into());
    builder.select(is_local, work_group, scope)
}

fn any_inst(function: &Function, test: impl Fn(&InstData) -> bool) -> bool {
    Cfg::new(function).insts(function).any(|inst| test(&function.insts[inst]))
}

fn orders(function: &Function, inst: &InstData) -> bool {
    matches!(inst.op, Op::Fence | Op::Atomic(..)) && function.as_const(inst.args[1]) != Some(RELAXED.into())
}

/// The bytes that an access really moves: the fourth lane of a 3-vector is not among them.
fn moved_bytes(function: &Function, inst: &InstData) -> u32 {
    match inst.op {
        Op::Atomic(_, access) => access.size,
        _ => inst.results.iter().chain(&inst.args[1..]).map(|&value| function.ty(value).bytes()).sum(),
    }
}

fn watch(builder: &mut Builder, access: &InstData, guard: Value) {
    let (event, args) = match access.op {
        Op::Load(_) => (Event::Read, &access.args[..]),
        Op::Store(_) => (Event::Write, &access.args[..]),
        op if op.writes_memory() => (Event::AtomicWrite, &access.args[..3]),
        _ => (Event::AtomicRead, &access.args[..3]),
    };
    let observed = builder.inst(Op::Observe { event, bytes: moved_bytes(builder.function, access) }, args, &[]);
    builder.function.insts[observed].guard = Some(guard);
}
