//! The quick tests of a guarded access. They may fail for one that is right: the host then judges each work-item.

use clarify_guard::Objects;
use clarify_ir::{Access, GangOp, InstData, Op, Type, Value};

use super::alias::Alias;
use super::emitter::{Emitter, Operand};
use crate::layout::memory_map::Record;
use crate::layout::objects::Storage;

/// Which of an object's sizes applies.
pub fn use_of(op: Op) -> Record {
    let reads = op.reads_memory() || matches!(op, Op::Gang(GangOp::ProbeRead(_)));
    size_for(reads, op.writes_memory())
}

fn size_for(reads: bool, writes: bool) -> Record {
    match (reads, writes) {
        (true, true) => Record::UpdatableSize,
        (true, false) => Record::ReadableSize,
        (false, _) => Record::WritableSize,
    }
}

impl Emitter<'_> {
    pub fn record_word(&mut self, object: u32, word: Record, ty: Type) -> Operand {
        self.launch_word(ty, self.plan.arguments.end + object * Record::BYTES + word.offset())
    }

    /// One range test for the whole gang, whose addresses step from `first`. `None` if there is no guard.
    pub fn gang_is_inside(&mut self, inst: &InstData, access: Access, first: &Operand, stride: i64) -> Option<Operand> {
        let guard = inst.guard?;
        let span = stride.saturating_mul((self.width - 1).into());
        if stride % i64::from(access.align) != 0 {
            return Some(Operand::number(Type::Bool, false));
        }
        let lowest = self.moved_by(first, span.min(0));
        Some(self.is_inside(inst, guard, &lowest, span.unsigned_abs() + u64::from(access.size), access.align))
    }

    /// Whether every lane that makes the access may. `None` if there is no guard.
    pub fn lanes_are_inside(&mut self, inst: &InstData, access: Access, addresses: &Operand) -> Option<Operand> {
        let inside = self.is_inside(inst, inst.guard?, addresses, access.size.into(), access.align);
        let outside = self.binary_const("xor", &inside, 1);
        let mask = self.mask_of(inst);
        let faulty = self.both(Some(outside), mask)?;
        let any = self.any(&faulty);
        Some(self.binary_const("xor", &any, 1))
    }

    fn is_inside(&mut self, inst: &InstData, guard: Value, address: &Operand, bytes: u64, align: u32) -> Operand {
        let [start, size] = [Record::Start, use_of(inst.op)].map(|word| self.word_of_object(guard, word));
        let number = self.convert("ptrtoint", address, Type::I64);
        let inside = self.lies_within(&number, bytes, start, &size);
        if align == 1 {
            return inside;
        }
        let low_bits = self.binary_const("and", &number, u64::from(align - 1));
        let aligned = self.compare_const("icmp eq", &low_bits, 0);
        self.binary("and", &inside, &aligned)
    }

    fn lies_within(&mut self, address: &Operand, bytes: u64, start: Operand, size: &Operand) -> Operand {
        let excess = self.constant(size.ty, bytes - 1);
        let limit = self.intrinsic("usub.sat", &[size, &excess]);
        let [start, limit] =
            [start, limit].map(|word| if address.ty.lanes.is_some() { self.splat(&word) } else { word });
        let offset = self.binary("sub", address, &start);
        self.compare("icmp ult", &offset, &limit)
    }

    /// Tries each object in turn.
    pub fn locate(&mut self, pointer: Value, bytes: u32, reads: bool, writes: bool) -> Operand {
        let address = if self.shapes.of(pointer).is_uniform() { self.scalar(pointer) } else { self.vector(pointer) };
        let address = self.convert("ptrtoint", &address, Type::I64);
        let unknown = self.constant(address.ty.with(Type::I32), Objects::UNKNOWN.into());
        let [first, end] = [0, self.plan.objects.shadow_base()].map(|number| Operand::count(number.into()));
        let try_object = |emitter: &mut Self, object: &Operand, found: Vec<Operand>| {
            let [start, size] = [Record::Start, size_for(reads, writes)].map(|word| emitter.look_up(object, word));
            let inside = emitter.lies_within(&address, bytes.into(), start, &size);
            let object = emitter.convert("trunc", object, Type::I32);
            let object = if address.ty.lanes.is_some() { emitter.splat(&object) } else { object };
            vec![emitter.select(&inside, &object, &found[0])]
        };
        self.repeat(&first, &end, 1, vec![unknown], try_object).remove(0)
    }

    pub fn word_of_object(&mut self, guard: Value, word: Record) -> Operand {
        if let Some(number) = self.function.as_const(guard) {
            return match (self.fixed_word(number as usize, word), word) {
                (Some(known), _) => Operand::number(Type::I64, known),
                (None, Record::Start) => {
                    let start = self.record_word(number as u32, word, Type::Ptr);
                    self.convert("ptrtoint", &start, Type::I64)
                }
                (None, _) => self.record_word(number as u32, word, Type::I64),
            };
        }
        // An idle lane, or a pointer that was never set, may name no object.
        let number = self.narrowest(guard);
        let last = self.constant(number.ty, self.plan.known.len() as u64 - 1);
        let number = self.intrinsic("umin", &[&number, &last]);
        self.look_up(&number, word)
    }

    fn look_up(&mut self, number: &Operand, word: Record) -> Operand {
        let launch = Operand::number(Type::Ptr, "%launch");
        let table = self.moved_by(&launch, (self.plan.arguments.end + word.offset()).into());
        let address = self.moved(&table, number, Record::BYTES);
        let alias = if number.ty.lanes.is_none() { Alias::Invariant } else { Alias::Any };
        self.load(number.ty.with(Type::I64), &address, None, alias)
    }

    fn fixed_word(&self, number: usize, word: Record) -> Option<u64> {
        match (self.plan.known[number].storage, word) {
            (Storage::Private { address, .. }, Record::Start) => Some(address),
            (Storage::Private { address, .. }, Record::ShadowOffset) => {
                let shadow =
                    Some(number + self.plan.objects.shadow_base() as usize).filter(|&it| it < self.plan.known.len());
                let shadow = shadow.and_then(|shadow| self.fixed_word(shadow, Record::Start));
                Some(shadow.map_or(0, |shadow| shadow - address))
            }
            (_, Record::Start | Record::ShadowOffset) => None,
            (Storage::Private { size, .. } | Storage::Local { size, .. } | Storage::Static { size, .. }, _) => {
                Some(size)
            }
            _ => None,
        }
    }

    /// The lanes that may go on with the access: a scalar if they all give the same answer.
    pub fn probe(&mut self, inst: &InstData, access: Access) -> Operand {
        let guard = inst.guard.expect("a probe has a guard");
        let uniform = [inst.args[0], guard].iter().all(|&operand| self.shapes.of(operand).is_uniform());
        let address = if uniform { self.scalar(inst.args[0]) } else { self.vector(inst.args[0]) };
        let test = match uniform {
            true => self.gang_is_inside(inst, access, &address, 0),
            false => self.lanes_are_inside(inst, access, &address),
        };
        let all = self.constant(address.ty.with(Type::Bool), 1);
        let ask_host = |emitter: &mut Self| {
            let allowed = emitter.probe_on_host(inst, access);
            vec![if uniform { emitter.any(&allowed) } else { allowed }]
        };
        self.usually(test, |_| vec![all], ask_host).remove(0)
    }
}
