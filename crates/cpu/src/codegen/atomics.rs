//! Atomic operations and fences.

use clarify_ir::ordering::LOCAL_FENCE;
use clarify_ir::{Access, AtomicOp, BinaryOp, Collective, InstData, Space, Type, Value};
use clarify_shadow::MemoryScope;

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty};

#[derive(Clone, Copy)]
struct Atomic<'a> {
    inst: &'a InstData,
    op: AtomicOp,
    space: Space,
    element: Type,
}

/// Where the lanes find an operand.
enum Source {
    Uniform(Operand),
    Row(Operand),
}

impl Emitter<'_> {
    /// One thread runs a whole work-group, so neither local memory nor a scope within the group needs a fence.
    pub fn fence(&mut self, inst: &InstData) {
        let [flags, scope] = [0, 2].map(|index| self.function.as_const(inst.args[index]).map(|bits| bits as u32));
        if flags.is_none_or(|flags| flags & !LOCAL_FENCE != 0)
            && scope.is_none_or(|it| MemoryScope::of(it) == MemoryScope::Device)
        {
            effect!(self, "fence seq_cst");
        }
    }

    pub fn atomic(&mut self, inst: &InstData, op: AtomicOp, access: Access) -> Vec<Operand> {
        let operands = &inst.args[3..];
        let element = self.function.ty(*inst.results.first().unwrap_or_else(|| &operands[0]));
        let mut lanes = self.lanes_of(inst);
        if inst.guard.is_some() {
            let allowed = self.probe(inst, access);
            let allowed = self.splat(&allowed);
            lanes = self.binary("and", &lanes, &allowed);
        }
        let atomic = Atomic { inst, op, space: access.space, element };
        vec![match op.combining().filter(|_| self.shapes.of(inst.args[0]).is_uniform() && element.is_int()) {
            Some(binary) => self.all_lanes_at_once(atomic, binary, &lanes),
            None => self.lane_after_lane(atomic, &lanes),
        }]
    }

    /// One operation on the common address stands for those of all lanes, in their order.
    fn all_lanes_at_once(&mut self, atomic: Atomic, binary: BinaryOp, lanes: &Operand) -> Operand {
        let folding = if binary == BinaryOp::Sub { BinaryOp::Add } else { binary };
        let neutral = Collective::identity(folding, atomic.element).expect("the operation folds");
        let (values, neutral) = (self.vector(atomic.inst.args[3]), self.constant(self.wide(atomic.element), neutral));
        let values = self.select(lanes, &values, &neutral);
        let (pointer, total) = (self.scalar(atomic.inst.args[0]), self.reduce(folding, values.clone()));
        let is_allowed = atomic.inst.guard.map(|_| self.any(lanes));
        let update = |emitter: &mut Self| vec![emitter.update(atomic, &pointer, std::slice::from_ref(&total))];
        let old = self.usually(is_allowed, update, |_| vec![Operand::zero(total.ty)]).remove(0);
        let (old, through) = (self.splat(&old), self.scan(folding, values, &neutral));
        let before = self.shifted_up(&through, 1, &neutral);
        let own = self.binary_op(binary, &old, &before);
        self.select(lanes, &own, &Operand::zero(own.ty))
    }

    fn lane_after_lane(&mut self, atomic: Atomic, lanes: &Operand) -> Operand {
        let Atomic { inst, element, .. } = atomic;
        let (results, bits) = (self.wide(element), element.as_int());
        let result_row = inst.results.first().filter(|&&result| self.is_used(result)).map(|_| self.row(0));
        result_row.iter().for_each(|row| self.store(&Operand::zero(results), row, None, Alias::Frame));
        let values = [&inst.args[..1], &inst.args[3..]].concat();
        let place = |(row, &value): (usize, &Value)| match self.shapes.of(value).is_uniform() {
            true => Source::Uniform(self.scalar(value)),
            false => Source::Row(self.fill_rows(row, vec![value]).remove(0)),
        };
        let sources: Vec<_> = (1..).zip(&values).map(place).collect();

        let serve = |emitter: &mut Self, lane: &Operand| {
            let pointer = emitter.operand_of_lane(&sources[0], lane, Type::Ptr);
            let operands: Vec<_> = sources[1..].iter().map(|it| emitter.operand_of_lane(it, lane, bits)).collect();
            let old = emitter.update(atomic, &pointer, &operands);
            if let Some(row) = &result_row {
                let address = emitter.moved(row, lane, bits.bytes());
                emitter.store(&old, &address, None, Alias::Frame);
            }
        };
        let looped = |emitter: &mut Self| {
            emitter.for_each_lane(lanes, serve);
            Vec::new()
        };
        // Without a bus lock, the loop would cost more than the operation.
        if atomic.space == Space::Local {
            let unrolled = |emitter: &mut Self| {
                (0..emitter.width).for_each(|lane| serve(emitter, &Operand::number(Type::I64, lane)));
                Vec::new()
            };
            let all = self.all(lanes);
            self.usually(Some(all), unrolled, looped);
        } else {
            looped(self);
        }
        result_row.map_or(Operand::zero(results), |row| self.load(results, &row, None, Alias::Frame))
    }

    fn operand_of_lane(&mut self, source: &Source, lane: &Operand, ty: Type) -> Operand {
        match source {
            Source::Uniform(scalar) => self.convert("bitcast", scalar, ty),
            Source::Row(row) => {
                let address = self.moved(row, lane, ty.bytes());
                self.load(Ty::scalar(ty), &address, None, Alias::Frame)
            }
        }
    }

    fn is_used(&self, value: Value) -> bool {
        self.function.blocks.values().any(|block| {
            let operands = block.insts.iter().flat_map(|&inst| self.function.insts[inst].operands());
            operands.chain(block.terminator.operands()).any(|operand| operand == value)
        })
    }

    fn update(&mut self, atomic: Atomic, pointer: &Operand, operands: &[Operand]) -> Operand {
        match atomic.space {
            Space::Local => self.update_unshared(atomic.op, atomic.element.as_int(), pointer, operands),
            _ => self.update_shared(atomic.op, atomic.element.as_int(), pointer, operands),
        }
    }

    /// Memory that only this thread can reach needs no bus lock.
    fn update_unshared(&mut self, op: AtomicOp, ty: Type, pointer: &Operand, operands: &[Operand]) -> Operand {
        let tag = Alias::of(Space::Local);
        let old = self.load(Ty::scalar(ty), pointer, None, tag);
        let new = match (op, op.combining()) {
            (_, Some(binary)) => self.binary_op(binary, &old, &operands[0]),
            (AtomicOp::Load, _) => return old,
            (AtomicOp::CompareExchange, _) => {
                let expected = self.compare("icmp eq", &old, &operands[0]);
                self.select(&expected, &operands[1], &old)
            }
            _ => operands[0].clone(),
        };
        self.store(&new, pointer, None, tag);
        old
    }

    /// Every order and scope is served by the strongest.
    fn update_shared(&mut self, op: AtomicOp, ty: Type, pointer: &Operand, operands: &[Operand]) -> Operand {
        let scalar = Ty::scalar(ty);
        let name = match (op, op.combining()) {
            (AtomicOp::Load, _) => value!(self, "load atomic {scalar}, {pointer} seq_cst, align {}", ty.bytes()),
            (AtomicOp::CompareExchange, _) => {
                let pair = value!(self, "cmpxchg {pointer}, {}, {} seq_cst seq_cst", operands[0], operands[1]);
                value!(self, "extractvalue {{{scalar}, i1}} {pair}, 0")
            }
            (_, binary) => {
                let kind = match binary {
                    None => "xchg".to_owned(),
                    Some(BinaryOp::MinS) => "min".to_owned(),
                    Some(BinaryOp::MaxS) => "max".to_owned(),
                    Some(BinaryOp::MinU) => "umin".to_owned(),
                    Some(BinaryOp::MaxU) => "umax".to_owned(),
                    Some(other) => other.to_string(),
                };
                value!(self, "atomicrmw {kind} {pointer}, {} seq_cst", operands[0])
            }
        };
        Operand::new(scalar, name)
    }
}
