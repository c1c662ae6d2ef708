//! Shuffles, reductions and scans across the lanes of a gang.

use clarify_ir::{BinaryOp, Collective, Extent, InstData, Type};

use super::emitter::{Emitter, Operand};

impl Emitter<'_> {
    pub fn collective(&mut self, inst: &InstData, collective: Collective) -> Operand {
        let mut values = self.vector(inst.args[0]);
        let neutral = match collective {
            Collective::Fold(_, _, op) => Collective::identity(op, values.ty.element).expect("the operation folds"),
            _ => 0,
        };
        let neutral = self.constant(values.ty, neutral);
        if let Some(mask) = self.mask_of(inst) {
            values = self.select(&mask, &values, &neutral);
        }
        match collective {
            Collective::Fold(_, Extent::All, op) => self.reduce(op, values),
            Collective::Fold(_, Extent::Through, op) => self.scan(op, values, &neutral),
            Collective::Fold(_, Extent::Before, op) => {
                let through = self.scan(op, values, &neutral);
                self.shifted_up(&through, 1, &neutral)
            }
            Collective::Shuffle => {
                let ids = self.narrowest(inst.args[1]);
                self.pick(&values, &ids)
            }
            Collective::Meet => unreachable!("a gang has nobody to wait for"),
        }
    }

    pub fn reduce(&mut self, op: BinaryOp, mut values: Operand) -> Operand {
        match (values.ty.element, op) {
            (Type::Bool, BinaryOp::Or) => return self.any(&values),
            (Type::Bool, BinaryOp::And) => return self.all(&values),
            _ => {}
        }
        for half in (0..self.width.ilog2()).rev().map(|power| 1 << power) {
            let [low, high] = [0, half].map(|start| self.shuffle(&values, &values, start..start + half));
            values = self.binary_op(op, &low, &high);
        }
        self.lane(&values, 0)
    }

    /// Each round doubles the number of lanes that each has combined.
    pub fn scan(&mut self, op: BinaryOp, mut values: Operand, neutral: &Operand) -> Operand {
        for power in 0..self.width.ilog2() {
            let earlier = self.shifted_up(&values, 1 << power, neutral);
            values = self.binary_op(op, &earlier, &values);
        }
        values
    }

    pub fn shifted_up(&mut self, values: &Operand, lanes: u32, filling: &Operand) -> Operand {
        self.shuffle(filling, values, self.width - lanes..2 * self.width - lanes)
    }

    /// LLVM's only shuffle is constant, but it knows this form and makes one instruction of it where there is one.
    fn pick(&mut self, values: &Operand, ids: &Operand) -> Operand {
        let ids = self.binary_const("and", ids, u64::from(self.width - 1));
        let element = |emitter: &mut Self, id: &Operand| {
            Operand::number(values.ty.element, value!(emitter, "extractelement {values}, {id}"))
        };
        if ids.ty.lanes.is_none() {
            return element(self, &ids);
        }
        (0..self.width).fold(Operand::zero(values.ty), |picked, lane| {
            let id = self.lane(&ids, lane);
            let element = element(self, &id);
            Operand::new(values.ty, value!(self, "insertelement {picked}, {element}, i32 {lane}"))
        })
    }
}
