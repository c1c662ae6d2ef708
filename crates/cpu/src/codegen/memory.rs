//! Loads and stores in local and global memory.

use clarify_ir::{Access, InstData, Op, Space, Type};

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty};
use super::lanes::Transfer;
use crate::settings::has_mask_registers;

/// With more elements than this from one lane's address to the next, a gather beats a wide load and shuffles.
const WIDEST_STEP: i64 = 8;
/// No page of memory is smaller.
const PAGE: u64 = 4096;

/// How the addresses of the lanes are related, when there is a better way than one access for each.
#[derive(Clone, Copy)]
enum Pattern {
    Same,
    /// This many elements apart.
    Ascending(u32),
    /// One element apart, downwards.
    Descending,
    /// This many bytes apart, and best moved lane by lane.
    Apart(i64),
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
        let Some((pattern, stride)) = self.pattern(transfer) else {
            return self.scattered(transfer, access, Self::at_any_addresses);
        };

        let regular = self.regular(inst.args[0]);
        let inside = self.gang_is_inside(inst, access, &regular.first, stride);
        let mut test = self.both(regular.test, inside);
        // A guard shows that the idle lanes' addresses are safe to read too.
        let mut mask = if stride != 0 && (stores || inst.guard.is_none()) { self.mask_of(inst) } else { None };
        let is_unmasked = mask.is_some() && !self.can_mask(transfer, pattern);
        if let Some(mask) = mask.take_if(|_| is_unmasked) {
            let needs_none = self.needs_no_mask(transfer, &mask, &regular.first, stride);
            test = self.both(test, Some(needs_none));
        }
        // Local arrays are short, so the gangs at their ends, whose idle lanes point outside, are many.
        let is_at_end = access.space == Space::Local && stride != 0 && self.mask_of(inst).is_some();
        if !stores && stride > 0 && access.space == Space::Global {
            self.prefetch_later_round(&regular.first, stride as u32 * self.width);
        }
        self.usually(
            test,
            |emitter| emitter.together(transfer, pattern, &regular.first, mask),
            |emitter| match regular.guessed || is_at_end || is_unmasked {
                true => emitter.scattered(transfer, access, Self::in_little_code),
                false => emitter.access_on_host(inst, access),
            },
        )
    }

    /// Without mask registers, only plain vectors of words can be moved in part, or blended into the arena.
    fn can_mask(&self, transfer: Transfer, pattern: Pattern) -> bool {
        let is_plain = !matches!(pattern, Pattern::Ascending(2..)) && transfer.element.bytes() >= 4;
        !matches!(pattern, Pattern::Apart(_)) && (has_mask_registers() || is_plain || transfer.tag == Alias::Local)
    }

    /// Whether all lanes are busy or, for a load, all of them read from one page.
    fn needs_no_mask(&mut self, transfer: Transfer, mask: &Operand, first: &Operand, stride: i64) -> Operand {
        let (all, bytes) = (self.all(mask), stride.saturating_mul(self.width.into()) as u64);
        if transfer.stores || bytes > PAGE / 2 {
            return all;
        }
        let number = self.convert("ptrtoint", first, Type::I64);
        let within = self.binary_const("and", &number, PAGE - 1);
        let fits = self.compare_const("icmp ule", &within, PAGE - bytes);
        self.binary("or", &all, &fits)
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
            step if step >= count && transfer.is_transposed() && !has_mask_registers() => Pattern::Apart(stride),
            // Storing around the gaps takes a mask.
            step if step > count && transfer.stores && !has_mask_registers() => Pattern::Apart(stride),
            step if (count..=count.max(WIDEST_STEP)).contains(&step) => Pattern::Ascending(step as u32),
            _ => return None,
        };
        Some((pattern, stride))
    }

    fn together(
        &mut self,
        transfer: Transfer,
        pattern: Pattern,
        first: &Operand,
        mask: Option<Operand>,
    ) -> Vec<Operand> {
        let Transfer { inst, element, count, stores, tag } = transfer;
        let (step, descending) = match pattern {
            Pattern::Same => return self.at_one_address(transfer, first),
            Pattern::Apart(stride) => {
                let each_lane: Vec<_> =
                    (0..self.width).map(|lane| self.moved_by(first, stride.wrapping_mul(lane.into()))).collect();
                return self.lane_by_lane(transfer, &each_lane);
            }
            Pattern::Ascending(step) => (step, false),
            Pattern::Descending => (1, true),
        };
        let in_memory_order =
            |emitter: &mut Self, vector: Operand| if descending { emitter.reversed(&vector) } else { vector };
        let lowest = self.moved_by(first, if descending { -i64::from(element.bytes() * (self.width - 1)) } else { 0 });
        let lanes = mask.map(|mask| in_memory_order(self, mask));
        if !stores && step > count && lanes.is_none() && !has_mask_registers() {
            return self.load_with_gaps(transfer, &lowest, step);
        }
        let mask = self.interleaved_mask(lanes.clone(), step, count);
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

    /// The gap after the last lane may lie outside the object, so the second half is loaded from a little earlier.
    fn load_with_gaps(&mut self, transfer: Transfer, first: &Operand, step: u32) -> Vec<Operand> {
        let Transfer { element, count, tag, .. } = transfer;
        let (width, half, gap) = (self.width, self.width / 2 * step, step - count);
        let [low, high] = [0, half - gap].map(|start| {
            let address = self.moved_by(first, (start * element.bytes()).into());
            self.load(Ty::vector(element, half), &address, None, tag)
        });
        let place = |at: u32| if at < half { at } else { at + gap };
        (0..count).map(|part| self.shuffle(&low, &high, (0..width).map(|lane| place(lane * step + part)))).collect()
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

    fn scattered(
        &mut self,
        transfer: Transfer,
        access: Access,
        perform: fn(&mut Self, Transfer) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let inst = transfer.inst;
        let addresses = inst.guard.map(|_| self.vector(inst.args[0]));
        let test = addresses.and_then(|addresses| self.lanes_are_inside(inst, access, &addresses));
        self.usually(test, |emitter| perform(emitter, transfer), |emitter| emitter.access_on_host(inst, access))
    }
}
