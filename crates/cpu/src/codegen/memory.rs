//! Loads and stores in local and global memory.

use clarify_ir::{Access, InstData, Op, Space, Type};

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty};
use crate::settings::has_mask_registers;

/// With more elements than this from one lane's address to the next, a gather beats a wide load and shuffles.
const WIDEST_STEP: i64 = 8;

/// How the addresses of the lanes are related, when there is a better way than one access for each.
#[derive(Clone, Copy)]
enum Pattern {
    Same,
    /// This many elements apart.
    Ascending(u32),
    /// One element apart, downwards.
    Descending,
}

#[derive(Clone, Copy)]
struct Transfer<'a> {
    inst: &'a InstData,
    element: Type,
    count: u32,
    stores: bool,
    tag: Alias,
}

impl Emitter<'_> {
    pub fn shared_access(&mut self, inst: &InstData, access: Access) -> Vec<Operand> {
        if access.volatile && access.space != Space::Local {
            effect!(self, "fence syncscope(\"singlethread\") seq_cst");
        }
        let stores = matches!(inst.op, Op::Store(_));
        let values = if stores { &inst.args[1..] } else { &inst.results[..] };
        let (element, count) = (self.function.ty(values[0]), values.len() as u32);
        let transfer = Transfer { inst, element, count, stores, tag: Alias::of(access.space) };
        let Some((pattern, stride)) = self.pattern(transfer) else { return self.scattered(transfer, access) };

        let regular = self.regular(inst.args[0]);
        let inside = self.gang_is_inside(inst, access, &regular.first, stride);
        let test = self.both(regular.test, inside);
        // Local arrays are short, so the gangs at their ends, whose idle lanes point outside, are many.
        let fails_often =
            regular.guessed || access.space == Space::Local && stride != 0 && self.mask_of(inst).is_some();
        if !stores && stride > 0 && access.space == Space::Global {
            self.prefetch_later_round(&regular.first, stride as u32 * self.width);
        }
        self.usually(
            test,
            |emitter| emitter.together(transfer, pattern, &regular.first),
            |emitter| match fails_often {
                true => emitter.scattered(transfer, access),
                false => emitter.access_on_host(inst, access),
            },
        )
    }

    fn pattern(&self, transfer: Transfer) -> Option<(Pattern, i64)> {
        let Transfer { inst, element, count, .. } = transfer;
        let is_uniform = |value: &clarify_ir::Value| self.shapes.of(*value).is_uniform();
        let stride = self.shapes.of(inst.args[0]).stride().filter(|_| inst.guard.iter().all(is_uniform))?;
        let (size, count) = (i64::from(element.bytes()), i64::from(count));
        let pattern = match stride / size {
            _ if stride % size != 0 => return None,
            0 if inst.args[1..].iter().all(is_uniform) => Pattern::Same,
            -1 if count == 1 => Pattern::Descending,
            step if (count..=count.max(WIDEST_STEP)).contains(&step) => Pattern::Ascending(step as u32),
            _ => return None,
        };
        Some((pattern, stride))
    }

    fn together(&mut self, transfer: Transfer, pattern: Pattern, first: &Operand) -> Vec<Operand> {
        let Transfer { inst, element, count, stores, tag } = transfer;
        let (step, descending) = match pattern {
            Pattern::Same => return self.at_one_address(transfer, first),
            Pattern::Ascending(step) => (step, false),
            Pattern::Descending => (1, true),
        };
        let in_memory_order =
            |emitter: &mut Self, vector: Operand| if descending { emitter.reversed(&vector) } else { vector };
        let lowest = self.moved_by(first, if descending { -i64::from(element.bytes() * (self.width - 1)) } else { 0 });
        // A guard has shown that the idle lanes' addresses are safe to read too.
        let mask = if stores || inst.guard.is_none() { self.mask_of(inst) } else { None };
        let mask = mask.map(|mask| in_memory_order(self, mask));
        let (lanes, mask) = (mask.clone(), self.interleaved_mask(mask, step, count));
        if stores {
            let parts: Vec<_> = inst.args[1..].iter().map(|&value| self.vector(value)).collect();
            let all = self.interleave(&parts, step);
            let all = in_memory_order(self, all);
            let store = |emitter: &mut Self| {
                emitter.store(&all, &lowest, mask.as_ref(), tag);
                Vec::new()
            };
            return match step == count && self.is_streamed(inst.args[0], all.ty) {
                true => self.stream_or(&all, &lowest, lanes, store),
                false => store(self),
            };
        }
        let all = self.load(Ty::vector(element, self.width * step), &lowest, mask.as_ref(), tag);
        let all = in_memory_order(self, all);
        self.deinterleave(&all, step, count)
    }

    fn at_one_address(&mut self, transfer: Transfer, first: &Operand) -> Vec<Operand> {
        let Transfer { inst, element, count, stores, tag } = transfer;
        let mut results = Vec::new();
        for part in 0..count as usize {
            let address = self.moved_by(first, (part as u32 * element.bytes()).into());
            if stores {
                let value = self.scalar(inst.args[1 + part]);
                self.store(&value, &address, None, tag);
            } else {
                let loaded = self.load(Ty::scalar(element), &address, None, tag);
                results.push(if self.shapes.of(inst.results[part]).is_uniform() {
                    loaded
                } else {
                    self.splat(&loaded)
                });
            }
        }
        results
    }

    fn scattered(&mut self, transfer: Transfer, access: Access) -> Vec<Operand> {
        let inst = transfer.inst;
        let addresses = self.vector(inst.args[0]);
        let test = self.lanes_are_inside(inst, access, &addresses);
        self.usually(
            test,
            |emitter| match transfer.stores {
                true => emitter.scatter(transfer, &addresses),
                false => emitter.gather(transfer, &addresses),
            },
            |emitter| emitter.access_on_host(inst, access),
        )
    }

    fn gather(&mut self, transfer: Transfer, addresses: &Operand) -> Vec<Operand> {
        let Transfer { inst, element, count, tag, .. } = transfer;
        let mask = self.mask_of(inst);
        if count == 1 {
            return vec![self.load(self.wide(element), addresses, mask.as_ref(), tag)];
        }
        let each_lane = self.addresses_or_scratch(addresses, mask);
        let loaded =
            each_lane.iter().map(|address| self.load(Ty::vector(element, count), address, None, tag)).collect();
        let all = self.concatenate(loaded);
        self.deinterleave(&all, count, count)
    }

    fn scatter(&mut self, transfer: Transfer, addresses: &Operand) -> Vec<Operand> {
        let Transfer { inst, count, tag, .. } = transfer;
        let mask = self.mask_of(inst);
        let parts: Vec<_> = inst.args[1..].iter().map(|&value| self.vector(value)).collect();
        if count == 1 && has_mask_registers() {
            self.store(&parts[0], addresses, mask.as_ref(), tag);
            return Vec::new();
        }
        let all = self.interleave(&parts, count);
        for (lane, address) in (0..).zip(self.addresses_or_scratch(addresses, mask)) {
            let own = self.shuffle(&all, &all, lane * count..(lane + 1) * count);
            self.store(&own, &address, None, tag);
        }
        Vec::new()
    }

    /// Lets each lane move all its components at once and without a branch: the idle ones use scratch memory.
    fn addresses_or_scratch(&mut self, addresses: &Operand, mask: Option<Operand>) -> Vec<Operand> {
        let lanes = 0..self.width;
        let addresses = match mask {
            Some(mask) => {
                let scratch = self.row(0);
                let scratch = self.splat(&scratch);
                self.select(&mask, addresses, &scratch)
            }
            None => addresses.clone(),
        };
        // Through memory, since taking lanes out of a register would hold up the shuffles that follow.
        let row = self.row(1);
        self.store(&addresses, &row, None, Alias::Frame);
        let of_lane = |lane: u32| {
            let place = self.moved_by(&row, (lane * Type::Ptr.bytes()).into());
            self.load(Ty::scalar(Type::Ptr), &place, None, Alias::Frame)
        };
        lanes.map(of_lane).collect()
    }
}
