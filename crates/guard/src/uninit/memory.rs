//! Moves shadows to and from shadow memory, and checks addresses and what is stored to global memory.
//!
//! A shadow access has the guard of the shadow object, so it is dropped, or gives "written", just when the program's own
//! is out of bounds. Global memory is only ever marked as written: an unwritten value is reported on its way there.

use clarify_ir::{
    Access, AtomicOp, BinaryOp, CompareOp, Edge, Fault, Inst, InstData, Loc, Op, Space, Type, Value, ValueDef, Values,
};

use super::propagate::{Shadow, Shadower};
use crate::Object;

/// Where an access finds its shadow.
#[derive(Clone, Copy)]
struct Place {
    access: Access,
    pointer: Value,
    object: Value,
    guarded: bool,
    /// Every object that it may reach has a shadow.
    certain: bool,
}

impl Shadower<'_> {
    /// Marks the function's followed slots as unwritten.
    pub fn blank_slots(&mut self) {
        self.builder.loc = Loc::NONE;
        for (number, &object) in self.context.subject.objects.all().iter().enumerate() {
            if let Object::Slot(id, slot) = object
                && id == self.id
                && self.context.tracking.followed[number]
            {
                let start = self.builder.function.fixed(Type::Ptr, ValueDef::SlotAddress(slot));
                let object = self.builder.constant(Type::I32, number as u64);
                let start = self.shadow_pointer(start, object);
                self.fill(start, self.builder.function.slots[slot].size.div_ceil(4).max(1));
            }
        }
    }

    fn fill(&mut self, start: Value, words: u64) {
        let builder = &mut self.builder;
        let [body, done] = [(); 2].map(|()| builder.function.add_block());
        let (index, zero) = (builder.function.add_param(body, Type::I64), builder.constant(Type::I64, 0));
        builder.jump(Edge { target: body, args: [zero][..].into() });
        builder.block = body;
        let (address, ones) = (builder.offset(start, index, 4), builder.constant(Type::I32, u64::MAX));
        builder.store(
            Access { space: Space::Private, size: 4, align: 4, volatile: false, trusted: true },
            address,
            &[ones],
        );
        let next = builder.binary_const(BinaryOp::Add, index, 1);
        let more = builder.compare_const(CompareOp::LtU, next, words);
        builder.branch(more, Edge { target: body, args: [next][..].into() }, done);
        builder.block = done;
    }

    fn shadow_pointer(&mut self, pointer: Value, object: Value) -> Value {
        let distance = self.builder.value(Op::ShadowOffset, &[object], Type::I64);
        self.builder.offset(pointer, distance, 1)
    }

    pub fn access(&mut self, inst: Inst, data: &InstData, access: Access) {
        let (context, id) = (self.context, self.id);
        let objects = if context.pointees.is_unknown(id, inst) { &[] } else { context.pointees.of(id, inst) };
        let is_buffer = |&object: &u32| {
            matches!(context.subject.objects.all()[object as usize], Object::Argument(_))
                && context.pointees.spaces[object as usize] != Some(Space::Local)
        };
        let in_global = |&object: &u32| context.pointees.spaces[object as usize] == Some(Space::Global);
        let global = access.space == Space::Global || !objects.is_empty() && objects.iter().all(in_global);
        let stored = if matches!(data.op, Op::Atomic(..)) { &data.args[3..] } else { &data.args[1..] };
        self.check(Fault::UnwrittenAddress, &data.args[..1]);
        if global {
            self.check(Fault::UnwrittenStored, stored);
        }
        self.builder.keep(inst);

        let followed = context.is_followed(id, inst);
        let Some(&object) = context.guards.get(&(id, inst)).filter(|_| followed || objects.iter().any(is_buffer))
        else {
            return;
        };
        let certain = objects.iter().all(|object| context.tracking.followed[*object as usize] && !is_buffer(object));
        let access = Access { align: 1, volatile: false, trusted: true, ..access };
        let place = Place { access, pointer: data.args[0], object, guarded: data.guard.is_some(), certain };
        if followed && data.op.reads_memory() {
            self.load_shadows(place, &data.results);
        }
        let replaces = matches!(data.op, Op::Store(_) | Op::Atomic(AtomicOp::Store | AtomicOp::Exchange, _));
        if global && data.op.writes_memory() && !replaces {
            self.check(Fault::UnwrittenStored, &data.results);
        }
        if replaces || global && data.op.writes_memory() {
            self.store_shadows(place, stored, global);
        }
    }

    fn load_shadows(&mut self, place: Place, results: &[Value]) {
        let types = vec![self.builder.function.ty(results[0]).as_int(); results.len()];
        let loaded = self.in_shadow(place, Op::Load(place.access), &[], &types);
        for (&result, bits) in results.iter().zip(loaded) {
            self.shadows[result] = Some(Shadow { bits, origin: place.object });
        }
    }

    /// The fourth lane of a 3-vector counts as written with it.
    fn store_shadows(&mut self, place: Place, values: &[Value], all_written: bool) {
        let ty = self.builder.function.ty(values[0]).as_int();
        let mut bits: Values = values.iter().filter(|_| !all_written).map(|&value| self.bits(value)).collect();
        bits.resize((place.access.size / ty.bytes()) as usize, self.builder.constant(ty, 0));
        self.in_shadow(place, Op::Store(place.access), &bits, &[]);
    }

    /// Makes the access if the object has a shadow. If not, the results are zero.
    fn in_shadow(&mut self, place: Place, op: Op, values: &[Value], types: &[Type]) -> Values {
        let make = |shadower: &mut Self| {
            let pointer = shadower.shadow_pointer(place.pointer, place.object);
            let base = shadower.context.subject.objects.shadow_base();
            let guard = place.guarded.then(|| shadower.builder.binary_const(BinaryOp::Add, place.object, base.into()));
            let inst = shadower.builder.inst(op, &[&[pointer], values].concat(), types);
            shadower.builder.function.insts[inst].guard = guard;
            shadower.builder.function.insts[inst].results.clone()
        };
        if place.certain {
            return make(self);
        }
        let builder = &mut self.builder;
        let [present, join] = [(); 2].map(|()| builder.function.add_block());
        let distance = builder.value(Op::ShadowOffset, &[place.object], Type::I64);
        let has_shadow = builder.compare_const(CompareOp::Ne, distance, 0);
        let zeros = types.iter().map(|&ty| builder.constant(ty, 0)).collect();
        builder.branch(has_shadow, present, Edge { target: join, args: zeros });
        builder.block = present;
        let args = make(self);
        self.builder.jump(Edge { target: join, args });
        self.builder.block = join;
        types.iter().map(|&ty| self.builder.function.add_param(join, ty)).collect()
    }
}
