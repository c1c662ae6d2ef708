//! Has a kernel tell a debugger who it is, and `--stats` what it does.

use clarify_ir::analysis::Cfg;
use clarify_ir::{BinaryOp, Builder, Builtin, Check, Event, FuncRef, Function, InstData, Loc, Module, Op, Query};
use clarify_ir::{SourceType, Space, Type, UnaryOp};
use clarify_report::journal::stats::{Count, Counts};
use rustc_hash::FxHashMap;

/// What a debugger shows of a work-item, each with three dimensions.
pub const IDS: [Query; 3] = [Query::GlobalId, Query::LocalId, Query::GroupId];

pub fn show_ids(kernel: &mut Function) {
    let (entry, ids) = (kernel.entry, IDS.into_iter().flat_map(|query| (0..3).map(move |it| Op::Query(query, it))));
    let (rest, mut builder) = (std::mem::take(&mut kernel.blocks[entry].insts), Builder::new(kernel, entry));
    for (index, query) in (0..).zip(ids) {
        let id = builder.value(query, &[], Type::I64);
        builder.inst(Op::Observe { event: Event::ShowId, bytes: 8 * index }, &[id], &[]);
    }
    kernel.blocks[entry].insts.extend(rest);
}

/// Before any optimisation, so that the operations are those of the source. Gives what each tally stands for: the
/// operations of one line in one block.
pub fn add_tallies(module: &mut Module, functions: &[FuncRef]) -> Vec<Counts> {
    let mut tallies = Vec::new();
    for &id in functions.iter().filter(|&&id| module.functions[id].has_body()).collect::<Vec<_>>() {
        let (function, mut firsts) = (&module.functions[id], FxHashMap::default());
        for block in Cfg::new(function).order {
            let (insts, mut lines) = (&function.blocks[block].insts, FxHashMap::default());
            for (at, &inst) in insts.iter().enumerate() {
                let is_of_check =
                    insts.get(at + 1).is_some_and(|&next| function.insts[next].op == Op::Check(Check::Subscript));
                let counted = operations(module, function, &function.insts[inst]).filter(|_| !is_of_check);
                let Some(((kind, count), place)) =
                    counted.and_then(|it| Some((it, module.locate(function.insts[inst].loc)?)))
                else {
                    continue;
                };
                let number = *lines.entry((place.file, place.line)).or_insert_with(|| {
                    firsts.insert(inst, tallies.len() as u32);
                    tallies.push(Counts::default());
                    tallies.len() - 1
                });
                tallies[number][kind] += count;
            }
        }
        module.functions[id].rewrite(|builder, inst| {
            firsts.get(&inst).map(|&bytes| builder.inst(Op::Observe { event: Event::Tally, bytes }, &[], &[]));
            builder.keep(inst);
        });
    }
    tallies
}

fn operations(module: &Module, function: &Function, inst: &InstData) -> Option<(Count, u64)> {
    use Builtin::*;
    let is_float = inst.args.first().is_some_and(|&first| function.ty(first).is_float());
    Some(match inst.op {
        Op::Binary(BinaryOp::Fadd | BinaryOp::Fsub | BinaryOp::Fmul | BinaryOp::Fdiv) | Op::Unary(UnaryOp::Fneg) => {
            (Count::Float, 1)
        }
        Op::MulAdd | Op::Fma => (Count::Float, 2),
        Op::Binary(_) if !is_float => (Count::Integer, 1),
        Op::Compare(_) => (Count::Comparison, 1),
        Op::Call(callee) => {
            let (overload, components) = (module.functions[callee].overload.as_ref()?, inst.results.len() as u64);
            match overload.builtin {
                Fma | Mad => (Count::Float, 2 * components),
                Dot if is_float => (Count::Float, inst.args.len() as u64 - 1),
                Convert(..) | Vload(_) | GetGlobalSize | GetGlobalId | GetLocalSize | GetLocalId | GetNumGroups
                | GetGroupId | GetGlobalOffset | GetEnqueuedLocalSize => return None,
                _ => matches!(overload.params.first()?, SourceType::Numbers(..))
                    .then_some((Count::Builtin, components))?,
            }
        }
        _ => return None,
    })
    .filter(|&(_, count)| count > 0)
}

/// After private variables have become values, and before checks add accesses of their own.
pub fn observe_traffic(function: &mut Function) {
    function.rewrite(|builder, inst| {
        let data = builder.function.insts[inst].clone();
        // The rest are the library's own tables and variables.
        let is_counted = |space, trusted: bool| match space {
            Space::Global | Space::Generic => true,
            Space::Constant | Space::Local => !trusted,
            Space::Private => !trusted && data.loc != Loc::NONE,
        };
        if let Some(access) = data.op.access().filter(|access| is_counted(access.space, access.trusted)) {
            let facts = [access.space as u64, data.op.reads_memory().into(), data.op.writes_memory().into()];
            let [space, reads, writes] = facts.map(|it| builder.constant(Type::I32, it));
            builder.inst(
                Op::Observe { event: Event::Traffic, bytes: access.size },
                &[data.args[0], space, reads, writes],
                &[],
            );
        }
        builder.keep(inst);
    });
}
