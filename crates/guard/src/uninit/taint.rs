//! Which values might hold unwritten bits, across calls, and which objects might hold some from elsewhere. The other
//! values get no shadow, and the other objects no tags.

use clarify_ir::analysis::Cfg;
use clarify_ir::{Collective, FuncRef, Function, Inst, Loc, Module, Op, Terminator, Value, ValueDef};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, stored_values};

/// Which of a function's parameters and results come with a shadow.
#[derive(Clone, Default)]
pub struct Signature {
    pub params: Vec<bool>,
    pub results: Vec<bool>,
}

/// Where a value's unwritten bits may have come from.
#[derive(Clone, Copy, Default, PartialEq)]
enum Source {
    #[default]
    Nowhere,
    Only(u32),
    Anywhere,
}

impl Source {
    fn or(self, other: Source) -> Source {
        match (self, other) {
            (Source::Nowhere, only) | (only, Source::Nowhere) => only,
            _ if self == other => self,
            _ => Source::Anywhere,
        }
    }
}

#[derive(Default)]
struct Sources(SecondaryMap<Value, Source>);

pub struct Taint {
    values: FxHashMap<FuncRef, Sources>,
    /// Built-ins have none: their result is unwritten if any argument is.
    pub signatures: FxHashMap<FuncRef, Signature>,
    /// For each object.
    pub tagged: Vec<bool>,
    /// The objects that may be given the unwritten part of a union.
    pub given_spare: FxHashSet<u32>,
    /// Those that may be given any unwritten bits.
    pub given_unwritten: FxHashSet<u32>,
}

impl Taint {
    pub fn new(module: &Module, context: Context) -> Taint {
        let own = context.subject.functions.iter().filter(|&&id| module.functions[id].overload.is_none());
        let own: Vec<_> = own.map(|&id| (id, &module.functions[id], Cfg::new(&module.functions[id]))).collect();
        let clean = |function: &Function| Signature {
            params: vec![false; function.params().len()],
            results: vec![false; function.results.len()],
        };
        let mut taint = Taint {
            values: own.iter().map(|(id, function, _)| (*id, Sources::new(function))).collect(),
            signatures: own.iter().map(|(id, function, _)| (*id, clean(function))).collect(),
            tagged: context.tracking.tagged.clone(),
            given_spare: FxHashSet::default(),
            given_unwritten: FxHashSet::default(),
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, function, cfg) in own.iter().rev() {
                let mut sources = taint.values.remove(id).expect("every function has its own");
                changed |= taint.spread(*id, function, cfg, &mut sources, context);
                taint.values.insert(*id, sources);
            }
        }
        taint
    }

    pub fn holds(&self, function: FuncRef, value: Value) -> bool {
        self.values[&function].0[value] != Source::Nowhere
    }

    /// These two say whether anything changed.
    fn spread(&mut self, id: FuncRef, function: &Function, cfg: &Cfg, sources: &mut Sources, context: Context) -> bool {
        let mut changed = sources.adopt(function.params(), &self.signatures[&id].params);
        for &block in &cfg.order {
            for &inst in &function.blocks[block].insts {
                let data = &function.insts[inst];
                let source = match data.op {
                    Op::Call(callee) if self.signatures.contains_key(&callee) => {
                        let signature = self.signatures.get_mut(&callee).expect("it is there");
                        changed |= sources.pass_on(&data.args, &mut signature.params);
                        changed |= sources.adopt(&data.results, &signature.results);
                        Source::Nowhere
                    }
                    Op::Load(_) | Op::Store(_) | Op::Atomic(..) => {
                        changed |= self.store(id, inst, data.op, sources.of(stored_values(data)), context);
                        self.load(id, inst, context)
                    }
                    Op::Observe { .. } => Source::Nowhere,
                    Op::Collective(Collective::Shuffle) => Source::Anywhere,
                    _ => sources.of(&data.args),
                };
                data.results.iter().for_each(|&result| changed |= sources.raise(result, source));
            }
            let terminator = &function.blocks[block].terminator;
            for edge in terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    changed |= sources.raise(param, sources.0[arg]);
                }
            }
            if let Terminator::Return(values) = terminator {
                changed |= sources.pass_on(values, &mut self.signatures.get_mut(&id).expect("it is there").results);
            }
        }
        changed
    }

    fn store(&mut self, id: FuncRef, inst: Inst, op: Op, source: Source, context: Context) -> bool {
        let mut changed = false;
        for &object in context.pointees.of(id, inst).iter().filter(|_| source != Source::Nowhere) {
            if source != Source::Only(object) && context.tracking.followed[object as usize] {
                changed |= !std::mem::replace(&mut self.tagged[object as usize], true);
            }
            self.given_unwritten.insert(object);
            self.given_spare.extend(op.access().filter(|access| access.spare > 0).map(|_| object));
        }
        changed
    }

    fn load(&self, id: FuncRef, inst: Inst, context: Context) -> Source {
        let followed = context.pointees.of(id, inst).iter().filter(|&&it| context.tracking.followed[it as usize]);
        let source = |&object: &u32| if self.tagged[object as usize] { Source::Anywhere } else { Source::Only(object) };
        followed.map(source).fold(Source::Nowhere, Source::or)
    }
}

impl Sources {
    fn new(function: &Function) -> Sources {
        let mut sources = Sources::default();
        for value in (0..function.value_count() as u32).map(Value::from_u32) {
            if matches!(function.def(value), ValueDef::Unwritten(loc) if loc != Loc::NONE) {
                sources.0[value] = Source::Anywhere;
            }
        }
        sources
    }

    fn of(&self, values: &[Value]) -> Source {
        values.iter().map(|&value| self.0[value]).fold(Source::Nowhere, Source::or)
    }

    /// These three say whether anything changed.
    fn raise(&mut self, value: Value, source: Source) -> bool {
        let raised = self.0[value].or(source);
        raised != std::mem::replace(&mut self.0[value], raised)
    }

    fn adopt(&mut self, values: &[Value], flags: &[bool]) -> bool {
        values.iter().zip(flags).filter(|&(&value, &flag)| flag && self.raise(value, Source::Anywhere)).count() > 0
    }

    fn pass_on(&self, values: &[Value], flags: &mut [bool]) -> bool {
        let mut changed = false;
        for (&value, flag) in values.iter().zip(flags) {
            changed |= self.0[value] != Source::Nowhere && !std::mem::replace(flag, true);
        }
        changed
    }
}
