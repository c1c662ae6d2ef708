//! Moves shadows to and from shadow memory, and checks addresses and what is stored to global memory.
//!
//! A shadow access has the guard of the shadow object, so it is dropped, or gives "written", just when the program's own
//! is out of bounds. Tags are to the shadow what that is to the object, and are touched only where a bit is unwritten.
//! Those of global memory are set by the host, when it hears of the store.

use clarify_ir::{
    Access, AtomicOp, BinaryOp, Check, CompareOp, Edge, Inst, InstData, Loc, Op, Space, Type, Value, Values,
};

use super::{Shadow, Shadower};
use crate::Objects;
use crate::uninit::{origin, stored_values};

/// Where an access finds its shadow.
#[derive(Clone, Copy)]
struct ShadowAccess {
    access: Access,
    pointer: Value,
    object: Value,
    guarded: bool,
    /// Every object that it may reach has a shadow.
    certain: bool,
    /// The same for tags, if any has them.
    tagged: Option<bool>,
}

impl Shadower<'_> {
    pub fn shadow_pointer(&mut self, pointer: Value, object: Value) -> Value {
        let distance = self.builder.value(Op::ShadowOffset, &[object], Type::I64);
        self.builder.offset(pointer, distance, 1)
    }

    pub fn shadow_object(&mut self, object: Value) -> Value {
        self.builder.binary_const(BinaryOp::Add, object, self.context.subject.objects.shadow_base().into())
    }

    pub fn access(&mut self, inst: Inst, data: &InstData, access: Access) {
        let (context, id) = (self.context, self.id);
        self.check(Check::UnwrittenAddress, &data.args[..1]);
        self.builder.keep(inst);
        let Some(&object) = context.guards.get(&(id, inst)) else { return };

        let (objects, followed) = (context.pointees.of(id, inst), context.is_followed(id, inst));
        let all_have = |flags: &[bool]| {
            !context.pointees.is_unknown(id, inst)
                && objects.iter().all(|&it| flags[it as usize] && !context.is_buffer(it))
        };
        let any_have = |flags: &[bool]| objects.iter().any(|&it| flags[it as usize]);
        let (tags, spare_targets) = (&context.tracking.tagged, &context.tracking.given_spare);
        let target = ShadowAccess {
            access: Access { align: 1, volatile: false, trusted: true, ..access },
            pointer: data.args[0],
            object,
            guarded: data.guard.is_some(),
            certain: all_have(&context.tracking.followed),
            tagged: (any_have(tags) || access.spare > 0 && any_have(spare_targets)).then(|| all_have(tags)),
        };
        if followed && data.op.reads_memory() {
            self.load_shadows(target, &data.results);
        }
        if !data.op.writes_memory() {
            return;
        }
        let (stored, in_global) = (stored_values(data), self.in_global(inst, access, object));
        let combines = !matches!(data.op, Op::Store(_) | Op::Atomic(AtomicOp::Store | AtomicOp::Exchange, _));
        if followed || objects.iter().any(|&it| context.is_buffer(it)) {
            if combines {
                self.update_shadow(target, data)
            } else {
                self.store_shadows(target, stored)
            }
            self.store_tags(target, &stored[if combines { stored.len() - 1 } else { 0 }..], in_global);
        }
        if self.builder.function.as_const(in_global) != Some(0) {
            let shadows = if combines { self.combined(data) } else { self.without_spare(stored, access) };
            self.report_stored(target, in_global, &shadows);
        }
    }

    /// Whether the access is to global memory.
    fn in_global(&mut self, inst: Inst, access: Access, guard: Value) -> Value {
        if access.space != Space::Generic {
            return self.builder.constant(Type::Bool, (access.space == Space::Global).into());
        }
        let pointees = self.context.pointees;
        let is_global = |object: &u32| pointees.spaces[*object as usize] == Some(Space::Global);
        let (mut global, others): (Vec<u32>, Vec<u32>) =
            pointees.of(self.id, inst).iter().copied().partition(is_global);
        // What is in none of the objects can only be shared virtual memory.
        global.extend(pointees.is_unknown(self.id, inst).then_some(Objects::UNKNOWN));
        if global.is_empty() || others.is_empty() {
            return self.builder.constant(Type::Bool, (!global.is_empty()).into());
        }
        let none = self.builder.constant(Type::Bool, 0);
        global.into_iter().fold(none, |earlier, object| {
            let is_this = self.builder.compare_const(CompareOp::Eq, guard, object.into());
            self.builder.binary(BinaryOp::Or, earlier, is_this)
        })
    }

    /// The shadow of each component, but for the bytes that a union may leave unwritten.
    fn without_spare(&mut self, values: &[Value], access: Access) -> Vec<Option<Shadow>> {
        let size = self.builder.function.ty(values[0]).bytes();
        let needed = access.size - u32::from(access.spare);
        let component = |(start, &value): (u32, &Value)| {
            let (bytes, shadow) = (needed.saturating_sub(start).min(size), self.shadow(value));
            let shadow = shadow.filter(|_| bytes > 0)?;
            Some(Shadow {
                bits: self.builder.binary_const(BinaryOp::And, shadow.bits, !0 >> (64 - 8 * bytes)),
                ..shadow
            })
        };
        (0..).step_by(size as usize).zip(values).map(component).collect()
    }

    fn report_stored(&mut self, target: ShadowAccess, in_global: Value, shadows: &[Option<Shadow>]) {
        let Some(any) = self.any_of(shadows.iter().flatten().copied()) else { return };
        let ty = self.builder.function.ty(shadows.iter().flatten().next().expect("there is one").bits);
        let (failed, none) = (self.builder.binary(BinaryOp::And, any.bits, in_global), self.builder.constant(ty, 0));
        let bits = shadows.iter().map(|shadow| shadow.map_or(none, |it| it.bits));
        let operands: Values = [failed, any.origin, target.pointer, target.object].into_iter().chain(bits).collect();
        if self.builder.loc != Loc::NONE {
            self.builder.inst(Op::Check(Check::UnwrittenStored), &operands, &[]);
        }
    }

    /// The bits of the old value that an atomic's operand does not decide.
    fn kept_by(&mut self, atomic: &InstData) -> Value {
        let operand = *atomic.args.last().expect("it has an operand");
        match atomic.op {
            Op::Atomic(AtomicOp::And, _) => operand,
            Op::Atomic(AtomicOp::Or, _) => self.builder.not(operand),
            _ => self.builder.constant(self.builder.function.ty(operand).as_int(), u64::MAX),
        }
    }

    /// The one shadow of what an atomic makes of the old value and its operands.
    fn combined(&mut self, atomic: &InstData) -> Vec<Option<Shadow>> {
        let kept = self.kept_by(atomic);
        let old = self.shadow(atomic.results[0]);
        let old = old.map(|old| Shadow { bits: self.builder.binary(BinaryOp::And, old.bits, kept), ..old });
        let all: Vec<Shadow> = stored_values(atomic).iter().filter_map(|&it| self.shadow(it)).chain(old).collect();
        let bits = all.iter().map(|it| it.bits).reduce(|a, b| self.builder.binary(BinaryOp::Or, a, b));
        vec![self.any_of(all).zip(bits).map(|(any, bits)| Shadow { bits, ..any })]
    }

    /// An atomic that combines leaves memory as unwritten as either operand, but for the bits that a mask decides.
    /// Several work-items may come at once, so the shadow is changed atomically too.
    fn update_shadow(&mut self, target: ShadowAccess, atomic: &InstData) {
        let kept = self.kept_by(atomic);
        let ty = self.builder.function.ty(kept);
        let added = self.shadow(*atomic.args.last().expect("it has an operand")).map(|it| (AtomicOp::Or, it.bits));
        let removed = (self.builder.function.as_const(kept) != Some(ty.ones())).then_some((AtomicOp::And, kept));
        for (op, bits) in removed.into_iter().chain(added) {
            self.in_shadow(target, Op::Atomic(op, target.access), &[atomic.args[1], atomic.args[2], bits], &[ty]);
        }
    }

    fn load_shadows(&mut self, target: ShadowAccess, results: &[Value]) {
        let types = vec![self.builder.function.ty(results[0]).as_int(); results.len()];
        let loaded = self.in_shadow(target, Op::Load(target.access), &[], &types);
        let own = origin::of_object(&mut self.builder, target.object);
        let mut origins: Values = loaded.iter().map(|_| own).collect();
        if let Some(certain) = target.tagged {
            let any = self.any_of(loaded.iter().map(|&bits| Shadow { bits, origin: own })).expect("there is one");
            origins = self.only_if(any.bits, &origins, |shadower| {
                let target = shadower.of_tags(target, certain);
                let tags = shadower.in_shadow(target, Op::Load(target.access), &[], &types);
                let origin = |(tags, &bits)| origin::from_tags(&mut shadower.builder, tags, bits, own);
                tags.into_iter().zip(&loaded).map(origin).collect()
            });
        }
        for ((&result, bits), origin) in results.iter().zip(loaded).zip(origins) {
            self.shadows[result] = Some(Shadow { bits, origin });
        }
    }

    /// The fourth lane of a 3-vector counts as written with it.
    fn store_shadows(&mut self, target: ShadowAccess, values: &[Value]) {
        let ty = self.builder.function.ty(values[0]).as_int();
        let mut bits: Values = values.iter().map(|&value| self.bits(value)).collect();
        bits.resize((target.access.size / ty.bytes()) as usize, self.builder.constant(ty, 0));
        self.in_shadow(target, Op::Store(target.access), &bits, &[]);
        self.mark_padding(target);
    }

    /// A kernel's own tags would mean nothing to the next, so global memory only has its old ones cleared.
    fn store_tags(&mut self, target: ShadowAccess, values: &[Value], in_global: Value) {
        let is_left_to_host = target.access.spare == 0 && self.builder.function.as_const(in_global) == Some(1);
        let Some(certain) = target.tagged.filter(|_| !is_left_to_host) else { return };
        let Some(any) = self.any_in(values) else { return };
        let ty = self.builder.function.ty(values[0]).as_int();
        self.only_if(any.bits, &[], |shadower| {
            let none = shadower.builder.constant(Type::I32, 0);
            let tags = |&value: &Value| {
                let origin = shadower.shadow(value).map_or(none, |it| it.origin);
                let origin = shadower.builder.select(in_global, none, origin);
                origin::to_tags(&mut shadower.builder, origin, ty)
            };
            let tags: Values = values.iter().map(tags).collect();
            let target = shadower.of_tags(target, certain);
            shadower.in_shadow(target, Op::Store(target.access), &tags, &[])
        });
    }

    fn of_tags(&mut self, target: ShadowAccess, certain: bool) -> ShadowAccess {
        let (pointer, object) = (self.shadow_pointer(target.pointer, target.object), self.shadow_object(target.object));
        ShadowAccess { pointer, object, certain, ..target }
    }

    /// Apart from the member itself, since a buffer may end before its last struct's padding does.
    fn mark_padding(&mut self, target: ShadowAccess) {
        let (mut start, end) = (target.access.size, target.access.size + u32::from(target.access.padding));
        while start < end {
            let size = 1 << (end - start).trailing_zeros().min(3);
            let none = self.builder.constant(Type::int_with_bytes(size).expect("it is a power of two"), 0);
            let pointer = self.builder.offset_bytes(target.pointer, start.into());
            let access = Access { size, padding: 0, ..target.access };
            self.in_shadow(ShadowAccess { pointer, access, guarded: true, ..target }, Op::Store(access), &[none], &[]);
            start += size;
        }
    }

    /// Makes the access if the object has a shadow. If not, the results are zero.
    fn in_shadow(&mut self, target: ShadowAccess, op: Op, values: &[Value], types: &[Type]) -> Values {
        let make = |shadower: &mut Self| {
            let pointer = shadower.shadow_pointer(target.pointer, target.object);
            let guard = target.guarded.then(|| shadower.shadow_object(target.object));
            let inst = shadower.builder.inst(op, &[&[pointer], values].concat(), types);
            shadower.builder.function.insts[inst].guard = guard;
            shadower.builder.function.insts[inst].results.clone()
        };
        if target.certain {
            return make(self);
        }
        let distance = self.builder.value(Op::ShadowOffset, &[target.object], Type::I64);
        let has_shadow = self.builder.compare_const(CompareOp::Ne, distance, 0);
        let zeros: Values = types.iter().map(|&ty| self.builder.constant(ty, 0)).collect();
        self.only_if(has_shadow, &zeros, make)
    }

    fn only_if(&mut self, condition: Value, otherwise: &[Value], then: impl FnOnce(&mut Self) -> Values) -> Values {
        let [taken, join] = [(); 2].map(|()| self.builder.function.add_block());
        self.builder.branch(condition, taken, Edge { target: join, args: otherwise.into() });
        self.builder.block = taken;
        let args = then(self);
        self.builder.jump(Edge { target: join, args });
        self.builder.block = join;
        let function = &mut *self.builder.function;
        otherwise.iter().map(|&value| function.add_param(join, function.ty(value))).collect()
    }
}
