//! Loads and stores for which each lane has an address of its own.

use clarify_ir::{GangOp, InstData, Op, Type, Value};

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty};
use crate::settings::has_mask_registers;

/// The words in the part of a vector within which shuffles are quickest.
const QUAD: u32 = 4;

#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub inst: &'a InstData,
    pub element: Type,
    pub count: u32,
    pub stores: bool,
    pub tag: Alias,
}

impl Transfer<'_> {
    /// Whether it is best moved four words at a time.
    pub fn is_transposed(self) -> bool {
        self.element.bytes() == 4 && self.count >= QUAD
    }

    fn has_instruction(self) -> bool {
        self.count == 1 && self.element.bytes() >= 4 && (!self.stores || has_mask_registers())
    }
}

impl Emitter<'_> {
    pub fn at_any_addresses(&mut self, transfer: Transfer) -> Vec<Operand> {
        let Transfer { inst, element, tag, .. } = transfer;
        let mask = self.mask_of(inst);
        if !transfer.has_instruction() {
            let each_lane = self.addresses_or_scratch(inst.args[0], mask);
            return self.lane_by_lane(transfer, &each_lane);
        }
        let addresses = self.indexed(inst.args[0]);
        if let Some(&value) = inst.args.get(1) {
            let value = self.vector(value);
            self.store(&value, &addresses, mask.as_ref(), tag);
            return Vec::new();
        }
        vec![self.load(self.wide(element), &addresses, mask.as_ref(), tag)]
    }

    /// For a path that is seldom taken: a loop over the lanes, unless one instruction does it.
    pub fn in_little_code(&mut self, transfer: Transfer) -> Vec<Operand> {
        let Transfer { inst, element, count, stores, tag } = transfer;
        if transfer.has_instruction() {
            return self.at_any_addresses(transfer);
        }
        let (lanes, filled) = (self.lanes_of(inst), self.fill_rows(0, inst.args.to_vec()));
        let rows: Vec<_> = (1..=count as usize).map(|index| self.row(index)).collect();
        self.for_each_lane(&lanes, |emitter, lane| {
            let place = emitter.moved(&filled[0], lane, Type::Ptr.bytes());
            let address = emitter.load(Ty::scalar(Type::Ptr), &place, None, Alias::Frame);
            for (part, row) in (0..).zip(&rows) {
                let in_memory = (emitter.moved_by(&address, (part * element.bytes()).into()), tag);
                let in_row = (emitter.moved(row, lane, element.bytes()), Alias::Frame);
                let (from, to) = if stores { (in_row, in_memory) } else { (in_memory, in_row) };
                let value = emitter.load(Ty::scalar(element), &from.0, None, from.1);
                emitter.store(&value, &to.0, None, to.1);
            }
        });
        rows.iter().filter(|_| !stores).map(|row| self.load(self.wide(element), row, None, Alias::Frame)).collect()
    }

    /// A uniform start, and each lane's 32-bit offset from it in bytes, if the pointer is made of such.
    fn start_and_offsets(&mut self, pointer: Value) -> Option<(Operand, Operand)> {
        let (base, constant) = self.function.constant_offset(pointer);
        let offset = self.function.defining_inst(base)?;
        let (Op::Offset { scale }, &[start, index]) = (offset.op, &offset.args[..]) else { return None };
        let index = self.function.defining_inst(index).filter(|inst| inst.op == Op::Gang(GangOp::Index))?.args[0];
        self.shapes.of(start).is_uniform().then(|| {
            let (start, index) = (self.scalar(start), self.vector(index));
            (self.moved_by(&start, constant), self.binary_const("mul", &index, scale.into()))
        })
    }

    /// The addresses, spelt so that a gather can take 32-bit indices.
    fn indexed(&mut self, pointer: Value) -> Operand {
        match self.start_and_offsets(pointer) {
            Some((start, offsets)) => self.moved(&start, &offsets, 1),
            None => self.vector(pointer),
        }
    }

    /// Lets each lane move all its components without a branch: the idle ones use scratch memory.
    fn addresses_or_scratch(&mut self, pointer: Value, mask: Option<Operand>) -> Vec<Operand> {
        let (start, mut places) = match mask.is_none().then(|| self.start_and_offsets(pointer)).flatten() {
            Some((start, offsets)) => (Some(start), offsets),
            None => (None, self.vector(pointer)),
        };
        if let Some(mask) = mask {
            let scratch = self.row(0);
            let scratch = self.splat(&scratch);
            places = self.select(&mask, &places, &scratch);
        }
        // Through memory, since taking lanes out of a register would hold up the shuffles that follow.
        let (row, element) = (self.row(1), places.ty.element);
        self.store(&places, &row, None, Alias::Frame);
        let lanes = 0..self.width;
        let of_lane = |lane: u32| {
            let place = self.moved_by(&row, (lane * element.bytes()).into());
            let own = self.load(Ty::scalar(element), &place, None, Alias::Frame);
            start.as_ref().map_or(own.clone(), |start| self.moved(start, &own, 1))
        };
        lanes.map(of_lane).collect()
    }

    /// Each lane moves its components to or from its address.
    pub fn lane_by_lane(&mut self, transfer: Transfer, addresses: &[Operand]) -> Vec<Operand> {
        let Transfer { inst, element, count, stores, tag } = transfer;
        let parts: Vec<_> = inst.args[1..].iter().map(|&value| self.vector(value)).collect();
        if transfer.is_transposed() && self.width >= QUAD {
            return self.in_quads(transfer, addresses, &parts);
        } else if !stores {
            let loaded = addresses.iter().map(|at| self.load(Ty::vector(element, count), at, None, tag)).collect();
            let all = self.concatenate(loaded);
            return self.deinterleave(&all, count, count);
        }
        let all = self.interleave(&parts, count);
        for (lane, address) in (0..).zip(addresses) {
            let own = self.shuffle(&all, &all, lane * count..(lane + 1) * count);
            self.store(&own, address, None, tag);
        }
        Vec::new()
    }

    /// The last four components may overlap those before them.
    fn in_quads(&mut self, transfer: Transfer, addresses: &[Operand], parts: &[Operand]) -> Vec<Operand> {
        let Transfer { element, count, stores, tag, .. } = transfer;
        let mut results = Vec::new();
        let starts: Vec<_> = (0..count).step_by(QUAD as usize).map(|start| start.min(count - QUAD) as usize).collect();
        if stores {
            let rows: Vec<_> = starts.iter().map(|&start| self.transposed(&parts[start..][..QUAD as usize])).collect();
            for (lane, address) in (0..).zip(addresses) {
                for (&start, rows) in starts.iter().zip(&rows) {
                    let (row, first) = (&rows[(lane % QUAD) as usize], lane / QUAD * QUAD);
                    let (own, at) =
                        (self.shuffle(row, row, first..first + QUAD), self.moved_by(address, 4 * start as i64));
                    self.store(&own, &at, None, tag);
                }
            }
            return results;
        }
        for start in starts {
            let row = |first: usize| {
                let load = |address| {
                    let at = self.moved_by(address, 4 * start as i64);
                    self.load(Ty::vector(element, QUAD), &at, None, tag)
                };
                let quads = addresses[first..].iter().step_by(QUAD as usize).map(load).collect();
                self.concatenate(quads)
            };
            let rows: Vec<_> = (0..QUAD as usize).map(row).collect();
            results.truncate(start);
            results.extend(self.transposed(&rows));
        }
        results
    }

    /// Of four vectors, in each four lanes by themselves. `freeze` keeps LLVM from merging the steps into worse ones.
    fn transposed(&mut self, rows: &[Operand]) -> Vec<Operand> {
        let width = self.width;
        let mut step = |a: &Operand, b: &Operand, picks: [u32; 4]| {
            let [a, b] = [a, b].map(|row| self.frozen(row));
            let pick = |lane: u32| {
                picks[(lane % QUAD) as usize] / QUAD * width + lane / QUAD * QUAD + picks[(lane % QUAD) as usize] % QUAD
            };
            self.shuffle(&a, &b, (0..width).map(pick))
        };
        let mut columns = Vec::new();
        for zipped in [[0, 4, 1, 5], [2, 6, 3, 7]] {
            let [upper, lower] = [0, 2].map(|row| step(&rows[row], &rows[row + 1], zipped));
            columns.extend([[0, 1, 4, 5], [2, 3, 6, 7]].map(|halves| step(&upper, &lower, halves)));
        }
        columns
    }
}
