//! Which values might hold unwritten bits, across calls. The rest get no shadow.

use clarify_ir::analysis::Cfg;
use clarify_ir::{FuncRef, Function, Loc, Module, Op, Terminator, Value, ValueDef};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::Context;

/// Which of a function's parameters and results come with a shadow.
#[derive(Clone, Default)]
pub struct Signature {
    pub params: Vec<bool>,
    pub results: Vec<bool>,
}

pub struct Taint {
    values: FxHashMap<FuncRef, EntitySet<Value>>,
    /// Built-ins have none: their result is unwritten if any argument is.
    pub signatures: FxHashMap<FuncRef, Signature>,
}

impl Taint {
    pub fn new(module: &Module, context: Context) -> Taint {
        let own = context.subject.functions.iter().filter(|&&id| module.functions[id].builtin.is_none());
        let own: Vec<_> = own.map(|&id| (id, &module.functions[id], Cfg::new(&module.functions[id]))).collect();
        let clean = |function: &Function| Signature {
            params: vec![false; function.params().len()],
            results: vec![false; function.results.len()],
        };
        let mut taint = Taint {
            values: own.iter().map(|(id, function, _)| (*id, unwritten_values(function))).collect(),
            signatures: own.iter().map(|(id, function, _)| (*id, clean(function))).collect(),
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, function, cfg) in own.iter().rev() {
                changed |= taint.spread(*id, function, cfg, context);
            }
        }
        taint
    }

    pub fn holds(&self, function: FuncRef, value: Value) -> bool {
        self.values[&function].contains(value)
    }

    fn spread(&mut self, id: FuncRef, function: &Function, cfg: &Cfg, context: Context) -> bool {
        let tainted = self.values.get_mut(&id).expect("every function has a set");
        let mut changed = adopt(tainted, function.params(), &self.signatures[&id].params);
        for &block in &cfg.order {
            for &inst in &function.blocks[block].insts {
                let data = &function.insts[inst];
                let spoils = match data.op {
                    Op::Call(callee) if self.signatures.contains_key(&callee) => {
                        let signature = self.signatures.get_mut(&callee).expect("it is there");
                        changed |= pass_on(tainted, &data.args, &mut signature.params);
                        changed |= adopt(tainted, &data.results, &signature.results);
                        false
                    }
                    Op::Load(_) | Op::Atomic(..) => context.is_followed(id, inst),
                    Op::Observe { .. } => false,
                    _ => data.args.iter().any(|&arg| tainted.contains(arg)),
                };
                data.results.iter().filter(|_| spoils).for_each(|&result| changed |= tainted.insert(result));
            }
            let terminator = &function.blocks[block].terminator;
            for edge in terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    changed |= tainted.contains(arg) && tainted.insert(param);
                }
            }
            if let Terminator::Return(values) = terminator {
                changed |= pass_on(tainted, values, &mut self.signatures.get_mut(&id).expect("it is there").results);
            }
        }
        changed
    }
}

fn unwritten_values(function: &Function) -> EntitySet<Value> {
    let values = (0..function.value_count() as u32).map(Value::from_u32);
    let mut set = EntitySet::new();
    set.extend(values.filter(|&value| matches!(function.def(value), ValueDef::Unwritten(loc) if loc != Loc::NONE)));
    set
}

/// These two say whether anything changed.
fn adopt(tainted: &mut EntitySet<Value>, values: &[Value], flags: &[bool]) -> bool {
    values.iter().zip(flags).filter(|&(&value, &flag)| flag && tainted.insert(value)).count() > 0
}

fn pass_on(tainted: &EntitySet<Value>, values: &[Value], flags: &mut [bool]) -> bool {
    let mut changed = false;
    for (&value, flag) in values.iter().zip(flags) {
        changed |= tainted.contains(value) && !std::mem::replace(flag, true);
    }
    changed
}
