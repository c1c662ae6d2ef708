//! Reads and writes. Private variables are followed byte by byte, so that their members and components stay apart.

use std::ops::Range;

use clarify_front::tree::{ExprId, ExprKind, Initializer, Storage, VariableId};
use clarify_front::types::{Type, TypeKind};
use clarify_front::with_stack;

use super::flow::Walker;
use super::state::Variation;

pub(super) struct Place {
    /// `None` for anything but a private variable.
    variable: Option<VariableId>,
    bytes: Range<u64>,
    /// Whether it is all of the bytes, rather than some unknown part of them.
    is_exact: bool,
    address: Variation,
}

impl Place {
    fn whole(variable: VariableId) -> Self {
        Self { variable: Some(variable), ..Self::in_memory(Variation::UNIFORM) }
    }

    fn in_memory(address: Variation) -> Self {
        Self { variable: None, bytes: 0..u64::MAX, is_exact: true, address }
    }

    fn part(self, offset: u64, size: u64) -> Self {
        let start = self.bytes.start.saturating_add(offset);
        if self.is_exact { Self { bytes: start..start.saturating_add(size), ..self } } else { self }
    }

    fn somewhere_in(self, index: Variation) -> Self {
        Self { is_exact: false, address: self.address.with(index), ..self }
    }
}

impl Walker<'_, '_> {
    pub(super) fn place(&mut self, expr: ExprId) -> Place {
        let tree = self.tree;
        let size = tree.types.size(tree[expr].ty);
        with_stack(|| match tree[expr].kind {
            _ if tree[expr].place.is_none() => Place::in_memory(self.value(expr)),
            ExprKind::Variable(id) if matches!(tree[id].storage, Storage::Parameter | Storage::Automatic(_)) => {
                Place::whole(id).part(0, size)
            }
            ExprKind::Temporary(variable) => {
                self.initialize(variable);
                Place::whole(variable).part(0, size)
            }
            ExprKind::Member { place, offset, .. } => self.place(place).part(offset, size),
            ExprKind::Swizzle { vector, components } => match components[..] {
                [only] => self.place(vector).part(u64::from(only) * size, size),
                _ => self.place(vector).somewhere_in(Variation::UNIFORM),
            },
            ExprKind::Component { vector, index } => self.place(vector).somewhere_in(self.value(index)),
            ExprKind::Deref(pointer) => self.pointee(pointer, size),
            _ => Place::in_memory(Variation::UNIFORM),
        })
    }

    fn pointee(&mut self, pointer: ExprId, size: u64) -> Place {
        match self.tree[pointer].kind {
            ExprKind::PointerOffset { pointer, index, subtract: false }
                if let ExprKind::AddressOf(array) = self.tree[pointer].kind =>
            {
                match self.tree[index].kind {
                    ExprKind::Int(index) => self.place(array).part(index.saturating_mul(size), size),
                    _ => self.place(array).somewhere_in(self.value(index)),
                }
            }
            _ => Place::in_memory(self.value(pointer)),
        }
    }

    pub(super) fn load(&self, place: &Place) -> Variation {
        let held = place.variable.map_or(Variation::UNIFORM, |variable| self.state.read(variable, &place.bytes));
        if place.address.is_uniform() { held } else { held.with(place.address) }
    }

    pub(super) fn store(&mut self, place: &Place, value: Variation) {
        let value = self.when_chosen(value);
        match place.variable {
            Some(variable) if place.is_exact => self.state.write(variable, &place.bytes, value),
            Some(variable) => self.state.mix_in(variable, &place.bytes, value.with(place.address)),
            None => {}
        }
    }

    /// Whoever gets the pointer may write anything there.
    pub(super) fn address_of(&mut self, expr: ExprId) -> Variation {
        let place = self.place(expr);
        if let Some(variable) = place.variable.filter(|&variable| !self.tree[variable].quals.is_const) {
            self.state.write(variable, &place.bytes, Variation::UNIFORM);
        }
        place.address
    }

    pub(super) fn initialize(&mut self, variable: VariableId) {
        self.state.write(variable, &(0..u64::MAX), Variation::UNIFORM);
        match &self.tree[variable].storage {
            &Storage::Automatic(Some(Initializer::Value(value))) => _ = self.assign(&Place::whole(variable), 0, value),
            Storage::Automatic(Some(Initializer::Parts(parts))) => {
                parts.iter().for_each(|part| _ = self.assign(&Place::whole(variable), part.offset, part.value));
            }
            _ => {}
        }
    }

    /// Evaluates a value and stores it `offset` bytes into a place.
    pub(super) fn assign(&mut self, place: &Place, mut offset: u64, value: ExprId) -> Variation {
        let tree = self.tree;
        let parts = if let ExprKind::Vector(parts) = &tree[value].kind { parts } else { &[value][..] };
        let mut whole = None;
        for &part in parts {
            let (variation, size) = (self.value(part), self.width(tree[part].ty));
            let stored = if self.is_mixed_record(part) { Variation::UNIFORM } else { variation };
            self.store(&Place { bytes: place.bytes.clone(), ..*place }.part(offset, size), stored);
            whole = Some(whole.map_or(variation, |whole: Variation| whole.with(variation)));
            offset += size;
        }
        whole.unwrap_or_default()
    }

    /// Without the padding of a vector of three.
    fn width(&self, ty: Type) -> u64 {
        let types = &self.tree.types;
        types.components(ty).map_or_else(|| types.size(ty), |(scalar, lanes)| scalar.size() * u64::from(lanes))
    }

    /// A struct that was not read from memory may hold ids beside uniform members, and a copy loses which is which.
    fn is_mixed_record(&self, value: ExprId) -> bool {
        let tree = self.tree;
        let is_read =
            matches!(tree[value].kind, ExprKind::Load(place) if matches!(tree[place].kind, ExprKind::Deref(_)));
        matches!(tree.types.kind(tree[value].ty), TypeKind::Record(_)) && !is_read
    }
}
