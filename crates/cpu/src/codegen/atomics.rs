//! Atomic operations, one lane after another, and fences.

use clarify_ir::{Access, AtomicOp, BinaryOp, InstData, Space, Type};

use super::IN_FRAME;
use super::emitter::{Emitter, Operand, Ty};
use super::memory::alias_tag;

/// `CLK_LOCAL_MEM_FENCE`
const LOCAL_FENCE: u64 = 1;

impl Emitter<'_> {
    /// One thread runs a whole work-group, so local memory needs no fence.
    pub fn fence(&mut self, inst: &InstData) {
        if self.function.as_const(inst.args[0]).is_none_or(|flags| flags & !LOCAL_FENCE != 0) {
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
        let result_row = self.row(0);
        self.store(&Operand::zero(self.wide(element)), &result_row, None, IN_FRAME);
        let rows = self.fill_rows(1, [&inst.args[..1], operands].concat());

        let bits = element.as_int();
        self.for_each_lane(&lanes, |emitter, lane| {
            let mut read = |row: &Operand, ty: Type| {
                let address = emitter.moved(row, lane, ty.bytes());
                emitter.load(Ty::scalar(ty), &address, None, IN_FRAME)
            };
            let pointer = read(&rows[0], Type::Ptr);
            let operands: Vec<_> = rows[1..].iter().map(|row| read(row, bits)).collect();
            let old = match access.space {
                Space::Local => emitter.update_unshared(op, bits, &pointer, &operands),
                _ => emitter.update_shared(op, bits, &pointer, &operands),
            };
            let address = emitter.moved(&result_row, lane, bits.bytes());
            emitter.store(&old, &address, None, IN_FRAME);
        });
        vec![self.load(self.wide(element), &result_row, None, IN_FRAME)]
    }

    fn for_each_lane(&mut self, lanes: &Operand, write: impl FnOnce(&mut Self, &Operand)) {
        let all = self.bits_of(lanes);
        let [test, body, done] = ["lanes", "lane", "done"].map(|name| self.fresh(name));
        let (before, fewer) = (self.label.clone(), self.fresh("%t"));
        effect!(self, "br label %{test}");
        self.begin(test.clone());
        let left = Operand::number(Type::I64, value!(self, "phi i64 [{}, %{before}], [{fewer}, %{body}]", all.name));
        let any = self.compare_const("icmp ne", &left, 0);
        effect!(self, "br {any}, label %{body}, label %{done}");
        self.begin(body);
        let lane = self.intrinsic("cttz", &[&left, &Operand::number(Type::Bool, true)]);
        write(self, &lane);
        let below = self.binary_const("sub", &left, 1);
        effect!(self, "{fewer} = and {left}, {}", below.name);
        effect!(self, "br label %{test}");
        self.begin(done);
    }

    /// Memory that only this thread can reach needs no bus lock.
    fn update_unshared(&mut self, op: AtomicOp, ty: Type, pointer: &Operand, operands: &[Operand]) -> Operand {
        let tag = alias_tag(Space::Local);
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
