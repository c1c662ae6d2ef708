//! Moves vectors between memory and registers: masked or not, together or scattered, and interleaved.

use clarify_ir::Type;

use super::alias::Alias;
use super::emitter::{Emitter, Operand, Ty};
use crate::settings::has_mask_registers;

/// Whether the idle lanes of a whole-vector access touch only memory that is this thread's own.
fn is_in_arena(address: &Operand, tag: Alias) -> bool {
    address.ty.lanes.is_none() && [Alias::Local, Alias::Frame].contains(&tag)
}

impl Emitter<'_> {
    /// `address` is one pointer to the whole of `ty`, or a pointer for each lane. Lanes that are masked off get any value.
    pub fn load(&mut self, ty: Ty, address: &Operand, mask: Option<&Operand>, tag: Alias) -> Operand {
        let mask = mask.filter(|_| !is_in_arena(address, tag));
        let Some((kind, mask)) = self.masked_form(ty, address, mask, ["load", "gather"]) else {
            return Operand::new(ty, value!(self, "load {ty}, {address}, align 1{tag}"));
        };
        let call = self.call_of(&kind, ty, &[address, &Operand::number(Type::I32, 1), &mask, &Operand::zero(ty)]);
        Operand::new(ty, value!(self, "{call}{tag}"))
    }

    /// A masked store is slow without mask registers, and a load cannot take its data before it reaches the cache.
    pub fn store(&mut self, value: &Operand, address: &Operand, mask: Option<&Operand>, tag: Alias) {
        match mask {
            Some(mask) if is_in_arena(address, tag) => {
                let old = self.load(value.ty, address, None, tag);
                let new = self.select(mask, value, &old);
                self.store_directly(&new, address, None, tag);
            }
            Some(mask) if address.ty.lanes.is_none() && !has_mask_registers() => {
                let all = self.all(mask);
                let store = |mask| {
                    move |emitter: &mut Self| {
                        emitter.store_directly(value, address, mask, tag);
                        Vec::new()
                    }
                };
                self.usually(Some(all), store(None), store(Some(mask)));
            }
            _ => self.store_directly(value, address, mask, tag),
        }
    }

    fn store_directly(&mut self, value: &Operand, address: &Operand, mask: Option<&Operand>, tag: Alias) {
        let Some((kind, mask)) = self.masked_form(value.ty, address, mask, ["store", "scatter"]) else {
            return effect!(self, "store {value}, {address}, align 1{tag}");
        };
        let call = self.call_of(&kind, "void", &[value, address, &Operand::number(Type::I32, 1), &mask]);
        effect!(self, "{call}{tag}");
    }

    /// The intrinsic and its mask, unless a plain instruction will do.
    fn masked_form(
        &mut self,
        ty: Ty,
        address: &Operand,
        mask: Option<&Operand>,
        [together, scattered]: [&str; 2],
    ) -> Option<(String, Operand)> {
        let name = if address.ty.lanes.is_some() { scattered } else { mask.and(Some(together))? };
        let mask = mask.cloned().unwrap_or_else(|| self.constant(ty.with(Type::Bool), 1));
        Some((format!("masked.{name}.{}.{}", ty.suffix(), address.ty.suffix()), mask))
    }

    /// Picks each lane's first `count` elements out of a vector that holds `step` for each lane.
    pub fn deinterleave(&mut self, all: &Operand, step: u32, count: u32) -> Vec<Operand> {
        if step == 1 {
            return vec![all.clone()];
        }
        let lanes = 0..self.width;
        if step == count && step.is_power_of_two() && has_mask_registers() && all.ty.element.bytes() >= 4 {
            return self.unzip(all, step);
        }
        (0..count).map(|part| self.shuffle(all, all, lanes.clone().map(|lane| lane * step + part))).collect()
    }

    /// Parts even elements from odd ones until each part is alone. Every step is one instruction, and `freeze` keeps
    /// LLVM from merging them into worse ones.
    fn unzip(&mut self, all: &Operand, count: u32) -> Vec<Operand> {
        let width = self.width;
        let mut vectors: Vec<_> = (0..count).map(|at| self.shuffle(all, all, at * width..(at + 1) * width)).collect();
        for _ in 0..count.ilog2() {
            let frozen: Vec<_> = vectors.iter().map(|vector| self.frozen(vector)).collect();
            let picks = (0..2).flat_map(|parity| frozen.chunks(2).map(move |pair| (parity, pair)));
            vectors = picks
                .map(|(parity, pair)| self.shuffle(&pair[0], &pair[1], (0..width).map(|lane| 2 * lane + parity)))
                .collect();
        }
        vectors
    }

    /// The reverse of `deinterleave`. The elements after each lane's parts hold anything.
    pub fn interleave(&mut self, parts: &[Operand], step: u32) -> Operand {
        let (width, last) = (self.width, parts.len() as u32 - 1);
        let all = self.concatenate(parts.to_vec());
        if step == 1 {
            return all;
        }
        self.shuffle(&all, &all, (0..width * step).map(|at| (at % step).min(last) * width + at / step))
    }

    /// The mask for `count` elements out of every `step`.
    pub fn interleaved_mask(&mut self, mask: Option<Operand>, step: u32, count: u32) -> Option<Operand> {
        if step == 1 || (mask.is_none() && step == count) {
            return mask;
        }
        let width = self.width;
        let mask = mask.unwrap_or_else(|| self.constant(self.wide(Type::Bool), 1));
        let picks = (0..width * step).map(|at| if at % step < count { at / step } else { width });
        Some(self.shuffle(&mask, &Operand::zero(mask.ty), picks))
    }

    /// Vectors of one type, end to end, and then copies of the last up to a power of two.
    pub fn concatenate(&mut self, mut vectors: Vec<Operand>) -> Operand {
        while vectors.len() > 1 {
            let lanes = 2 * vectors[0].ty.lanes.expect("they are vectors");
            vectors = vectors.chunks(2).map(|pair| self.shuffle(&pair[0], &pair[pair.len() - 1], 0..lanes)).collect();
        }
        vectors.remove(0)
    }

    pub fn reversed(&mut self, vector: &Operand) -> Operand {
        self.shuffle(vector, vector, (0..self.width).rev())
    }
}
