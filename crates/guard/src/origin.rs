//! Gives each pointer a companion value: the number of the object that it came from.
//!
//! The companion follows the pointer through blocks, selections and calls, and through integer arithmetic on one
//! address. It does not follow it through memory: such a pointer's object is looked up by address.

use clarify_ir::analysis::Cfg;
use clarify_ir::{
    BinaryOp, Block, Builder, CastOp, CompareOp, FuncRef, Function, Inst, Module, Op, Space, Terminator, Type, Value,
    ValueDef, Values,
};
use cranelift_entity::SecondaryMap;

use crate::pointees::Pointees;
use crate::{Facts, Object, Objects, Subject, rewrite};

/// Makes the companion the guard of every access that is not trusted, and of those to pixels, which are the only
/// trusted global memory.
pub fn guard_accesses(module: &mut Module, subject: Subject) {
    for &id in subject.functions {
        let origins = Origins::trace(module, id, subject.objects, (id == subject.root()).then_some(subject.facts));
        let function = &mut module.functions[id];
        for inst in Cfg::new(function).insts(function).collect::<Vec<_>>() {
            if function.insts[inst].op.access().is_some_and(|access| !access.trusted || access.space == Space::Global) {
                function.insts[inst].guard = Some(origins.of(function, function.insts[inst].args[0]));
            }
        }
    }
}

/// Has each guard that may name no object look for one at the address. If none is there, the host is left to judge.
pub fn locate_unknown(module: &mut Module, subject: Subject, pointees: &Pointees) {
    for &id in subject.functions {
        rewrite::each_inst(&mut module.functions[id], |builder, inst| {
            let data = &builder.function.insts[inst];
            if let Some((access, guard)) = data.op.access().zip(data.guard).filter(|_| pointees.is_unknown(id, inst)) {
                let (reads, writes, pointer) = (data.op.reads_memory(), data.op.writes_memory(), data.args[0]);
                let found = builder.value(Op::Locate { bytes: access.size, reads, writes }, &[pointer], Type::I32);
                let is_unknown = builder.compare_const(CompareOp::Eq, guard, Objects::UNKNOWN.into());
                builder.function.insts[inst].guard = Some(builder.select(is_unknown, found, guard));
            }
            builder.keep(inst);
        });
    }
}

struct Origins<'a> {
    function: FuncRef,
    objects: &'a Objects,
    known: SecondaryMap<Value, Option<Value>>,
}

impl<'a> Origins<'a> {
    /// Adds a parameter and a result for each pointer among those of the function, and of the callees with a body.
    fn trace(module: &mut Module, id: FuncRef, objects: &'a Objects, facts: Option<&Facts>) -> Origins<'a> {
        let traced: Vec<bool> = module.functions.values().map(Function::has_body).collect();
        let function = &mut module.functions[id];
        let cfg = Cfg::new(function);
        let mut origins = Origins { function: id, objects, known: SecondaryMap::new() };
        for pointer in facts.into_iter().flat_map(Facts::memories) {
            origins.known[pointer.value] = Some(origins.constant(function, Object::Argument(pointer.index)));
        }
        for &block in &cfg.order {
            for pointer in pointers(function, &function.blocks[block].params) {
                origins.known[pointer] = Some(function.add_param(block, Type::I32));
            }
        }
        for &block in &cfg.order {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let mut builder = Builder::new(function, block);
            for inst in insts {
                match builder.function.insts[inst].op {
                    Op::Call(callee) if traced[callee.as_u32() as usize] => origins.extend_call(&mut builder, inst),
                    _ => origins.follow(&mut builder, inst),
                }
            }
            origins.extend_terminator(function, block);
        }
        let returned = function.results.iter().filter(|&&ty| ty == Type::Ptr).count();
        function.results.extend(std::iter::repeat_n(Type::I32, returned));
        function.resolve_aliases();
        origins
    }

    fn of(&self, function: &mut Function, pointer: Value) -> Value {
        self.find(function, pointer).unwrap_or_else(|| self.constant(function, Object::Unknown))
    }

    fn find(&self, function: &mut Function, value: Value) -> Option<Value> {
        let object = match function.def(value) {
            ValueDef::SlotAddress(slot) => Object::Slot(self.function, slot),
            ValueDef::GlobalAddress(global) => Object::Global(global),
            ValueDef::Const(0) | ValueDef::Unwritten(_) if function.ty(value) == Type::Ptr => Object::Null,
            ValueDef::Undef if function.ty(value) == Type::Ptr => return Some(function.undef(Type::I32)),
            _ => return self.known[function.resolve(value)],
        };
        Some(self.constant(function, object))
    }

    fn constant(&self, function: &mut Function, object: Object) -> Value {
        function.constant(Type::I32, self.objects.number(object).into())
    }

    fn of_pointers(&self, function: &mut Function, values: &[Value]) -> Values {
        pointers(function, values).into_iter().map(|pointer| self.of(function, pointer)).collect()
    }

    fn follow(&mut self, builder: &mut Builder, inst: Inst) {
        builder.keep(inst);
        let data = builder.function.insts[inst].clone();
        let Some(&result) = data.results.first() else { return };
        let ty = builder.function.ty(result);
        let mut find = |index: usize| self.find(builder.function, data.args[index]);
        self.known[result] = match data.op {
            Op::Offset { .. } | Op::Cast(CastOp::Bitcast) => find(0),
            Op::Binary(BinaryOp::Add | BinaryOp::And | BinaryOp::Or) if ty == Type::I64 => find(0).xor(find(1)),
            Op::Load(access) if access.trusted && access.space == Space::Constant && ty == Type::Ptr => find(0),
            // A distance between two addresses may lead from one object into another.
            Op::Binary(BinaryOp::Sub) if ty == Type::I64 => match find(1) {
                None => find(0),
                Some(_) => Some(self.constant(builder.function, Object::Unknown)),
            },
            Op::Select if ty == Type::Ptr => {
                let either = self.of_pointers(builder.function, &data.args[1..]);
                Some(builder.select(data.args[0], either[0], either[1]))
            }
            _ => return,
        };
    }

    fn extend_call(&mut self, builder: &mut Builder, call: Inst) {
        let mut data = builder.function.insts[call].clone();
        data.args.extend(self.of_pointers(builder.function, &data.args));
        let mut types = builder.function.types(&data.results);
        types.extend(pointers(builder.function, &data.results).iter().map(|_| Type::I32));
        builder.loc = data.loc;
        let results = builder.values(data.op, &data.args, &types);
        for (&old, &new) in data.results.iter().zip(&results) {
            builder.function.replace(old, new);
        }
        for (pointer, &origin) in pointers(builder.function, &results).into_iter().zip(&results[data.results.len()..]) {
            self.known[pointer] = Some(origin);
        }
    }

    fn extend_terminator(&self, function: &mut Function, block: Block) {
        let mut terminator = function.blocks[block].terminator.clone();
        if let Terminator::Return(values) = &mut terminator {
            values.extend(self.of_pointers(function, values));
        }
        for edge in terminator.edges_mut() {
            edge.args.extend(self.of_pointers(function, &edge.args));
        }
        function.blocks[block].terminator = terminator;
    }
}

fn pointers(function: &Function, values: &[Value]) -> Values {
    values.iter().copied().filter(|&value| function.ty(value) == Type::Ptr).collect()
}
