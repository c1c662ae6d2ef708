//! Moves shadows to and from shadow memory, and checks addresses and what is stored to global memory.
//!
//! A shadow access has the guard of the shadow object, so it is dropped, or gives "written", just when the program's own
//! is out of bounds. Global memory is only ever marked as written: an unwritten value is reported on its way there.

use clarify_ir::{Access, AtomicOp, BinaryOp, CompareOp, Edge, Fault, Inst, InstData, Op, Space, Type, Value, Values};

use super::propagate::{Shadow, Shadower};
use crate::{Object, Objects};

/// Where an access finds its shadow.
#[derive(Clone, Copy)]
struct Place {
    access: Access,
    pointer: Value,
    object: Value,
    guarded: bool,
    /// Every object that it may reach has a shadow.
    certain: bool,
    in_global: InGlobal,
}

/// Whether an access is to global memory.
#[derive(Clone, Copy, PartialEq)]
enum InGlobal {
    Never,
    Always,
    /// For a generic pointer.
    If(Value),
}

impl Shadower<'_> {
    pub fn shadow_pointer(&mut self, pointer: Value, object: Value) -> Value {
        let distance = self.builder.value(Op::ShadowOffset, &[object], Type::I64);
        self.builder.offset(pointer, distance, 1)
    }

    pub fn access(&mut self, inst: Inst, data: &InstData, access: Access) {
        let (context, id) = (self.context, self.id);
        let (objects, guard) = (context.pointees.of(id, inst), context.guards.get(&(id, inst)).copied());
        let is_buffer = |&object: &u32| {
            matches!(context.subject.objects.all()[object as usize], Object::Argument(_))
                && context.pointees.spaces[object as usize] != Some(Space::Local)
        };
        let in_global = if data.op.writes_memory() { self.in_global(inst, access, guard) } else { InGlobal::Never };
        let stored = if matches!(data.op, Op::Atomic(..)) { &data.args[3..] } else { &data.args[1..] };
        self.check(Fault::UnwrittenAddress, &data.args[..1]);
        if !access.spare && in_global != InGlobal::Never {
            let unwritten = self.any_in(stored);
            self.report_stored(in_global, unwritten);
        }
        self.builder.keep(inst);

        let followed = context.is_followed(id, inst);
        let Some(object) = guard.filter(|_| followed || objects.iter().any(is_buffer)) else { return };
        let certain = !context.pointees.is_unknown(id, inst)
            && objects.iter().all(|object| context.tracking.followed[*object as usize] && !is_buffer(object));
        let access = Access { align: 1, volatile: false, trusted: true, ..access };
        let place = Place { access, pointer: data.args[0], object, guarded: data.guard.is_some(), certain, in_global };
        if followed && data.op.reads_memory() {
            self.load_shadows(place, &data.results);
        }
        if matches!(data.op, Op::Store(_) | Op::Atomic(AtomicOp::Store | AtomicOp::Exchange, _)) {
            self.store_shadows(place, stored);
        } else if data.op.writes_memory() {
            self.update_shadow(place, data);
        }
    }

    fn in_global(&mut self, inst: Inst, access: Access, guard: Option<Value>) -> InGlobal {
        let pointees = self.context.pointees;
        let (Space::Generic, Some(guard)) = (access.space, guard) else {
            return if access.space == Space::Global { InGlobal::Always } else { InGlobal::Never };
        };
        let is_global = |object: &u32| pointees.spaces[*object as usize] == Some(Space::Global);
        let (mut global, others): (Vec<u32>, Vec<u32>) =
            pointees.of(self.id, inst).iter().copied().partition(is_global);
        // What is in none of the objects can only be shared virtual memory.
        global.extend(pointees.is_unknown(self.id, inst).then_some(Objects::UNKNOWN));
        if global.is_empty() || others.is_empty() {
            return if global.is_empty() { InGlobal::Never } else { InGlobal::Always };
        }
        let none = self.builder.constant(Type::Bool, 0);
        InGlobal::If(global.into_iter().fold(none, |earlier, object| {
            let is_this = self.builder.compare_const(CompareOp::Eq, guard, object.into());
            self.builder.binary(BinaryOp::Or, earlier, is_this)
        }))
    }

    fn report_stored(&mut self, in_global: InGlobal, mut unwritten: Option<Shadow>) {
        match (&mut unwritten, in_global) {
            (_, InGlobal::Never) => return,
            (Some(it), InGlobal::If(condition)) => it.bits = self.builder.binary(BinaryOp::And, it.bits, condition),
            _ => {}
        }
        self.report(Fault::UnwrittenStored, unwritten);
    }

    /// The shadow that a value leaves in memory.
    fn bits_left(&mut self, place: Place, value: Value) -> Value {
        let bits = self.bits(value);
        let none = self.builder.constant(self.builder.function.ty(bits), 0);
        match place.in_global {
            InGlobal::Never => bits,
            InGlobal::Always => none,
            InGlobal::If(condition) => self.builder.select(condition, none, bits),
        }
    }

    /// An atomic that combines leaves global memory written, and other memory as unwritten as either operand, but for
    /// the bits that a mask decides. Several work-items may come at once, so the shadow is changed atomically too.
    fn update_shadow(&mut self, place: Place, atomic: &InstData) {
        let operand = *atomic.args.last().expect("it has an operand");
        let ty = self.builder.function.ty(operand);
        let mut kept = match atomic.op {
            Op::Atomic(AtomicOp::And, _) => operand,
            Op::Atomic(AtomicOp::Or, _) => self.builder.not(operand),
            _ => self.builder.constant(ty, u64::MAX),
        };
        if let Some(old) = self.shadow(atomic.results[0]) {
            let bits = self.builder.binary(BinaryOp::And, old.bits, kept);
            let unwritten = self.any_of([Shadow { bits, ..old }]);
            self.report_stored(place.in_global, unwritten);
        }
        match place.in_global {
            InGlobal::Always => return self.store_shadows(place, &[operand]),
            InGlobal::If(condition) => {
                let none = self.builder.constant(ty, 0);
                kept = self.builder.select(condition, none, kept);
            }
            InGlobal::Never => {}
        }
        let added = self.shadow(operand).map(|_| (AtomicOp::Or, self.bits_left(place, operand)));
        let removed = (self.builder.function.as_const(kept) != Some(ty.ones())).then_some((AtomicOp::And, kept));
        for (op, bits) in removed.into_iter().chain(added) {
            self.in_shadow(place, Op::Atomic(op, place.access), &[atomic.args[1], atomic.args[2], bits], &[ty]);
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
    fn store_shadows(&mut self, place: Place, values: &[Value]) {
        let ty = self.builder.function.ty(values[0]).as_int();
        let mut bits: Values = values.iter().map(|&value| self.bits_left(place, value)).collect();
        bits.resize((place.access.size / ty.bytes()) as usize, self.builder.constant(ty, 0));
        self.in_shadow(place, Op::Store(place.access), &bits, &[]);
        self.mark_padding(place);
    }

    /// Apart from the member itself, since a buffer may end before its last struct's padding does.
    fn mark_padding(&mut self, place: Place) {
        let (mut start, end) = (place.access.size, place.access.size + u32::from(place.access.padding));
        while start < end {
            let size = 1 << (end - start).trailing_zeros().min(3);
            let none = self.builder.constant(Type::int_with_bytes(size).expect("it is a power of two"), 0);
            let pointer = self.builder.offset_bytes(place.pointer, start.into());
            let access = Access { size, padding: 0, ..place.access };
            self.in_shadow(Place { pointer, access, guarded: true, ..place }, Op::Store(access), &[none], &[]);
            start += size;
        }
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
