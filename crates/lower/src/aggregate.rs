//! Structs, unions and arrays, which stay in memory.
//!
//! They are copied and cleared by typed accesses, field by field, so that a slot can still be promoted, a pointer
//! keeps its origin and padding is never touched.

use clarify_front::tree::{ExprId, ExprKind};
use clarify_front::types::{Type as Source, TypeKind};
use clarify_front::with_stack;
use clarify_ir::{Access, BinaryOp, CompareOp, Edge, Type, Values};
use smallvec::smallvec;

use crate::body::Body;
use crate::lvalue::{Address, Lvalue};
use crate::types::stored;

/// The most components in one access.
const LONGEST_RUN: u64 = 16;
/// An array with more components than this is moved by a loop.
const LONGEST_UNROLLED: u64 = 64;

/// Where bytes go, and where they come from: zeros if nowhere.
#[derive(Clone, Copy)]
struct Route {
    to: Address,
    from: Option<Address>,
    /// If it may be part of a union that a member leaves unused: how many bytes at its start are not.
    needed: Option<u64>,
}

impl Route {
    fn map(self, mut change: impl FnMut(Address) -> Address) -> Route {
        Route { from: self.from.map(&mut change), to: change(self.to), ..self }
    }
}

impl Body<'_, '_> {
    /// Where the value of an aggregate is. It may be a variable itself, so use it before evaluating anything else.
    pub fn aggregate(&mut self, id: ExprId) -> Address {
        let expr = &self.tree[id];
        with_stack(|| match expr.kind {
            ExprKind::Load(place) => self.place(place).address(),
            ExprKind::Assign { place, value } => {
                let (to, from) = (self.place(place).address(), self.aggregate(value));
                self.transfer(expr.ty, to, Some(from));
                // Reading the target back would be an access that the source does not make.
                if to.space == clarify_ir::Space::Private { to } else { from }
            }
            ExprKind::Comma(first, second) => {
                self.discard(first);
                self.aggregate(second)
            }
            ExprKind::Statements { body, result: Some(result) } => {
                self.statement(body);
                self.aggregate(result)
            }
            ExprKind::Call { .. } | ExprKind::BuiltinCall { .. } | ExprKind::Conditional { .. } => self.copy_of("", id),
            _ => unreachable!("the expression gives an aggregate"),
        })
    }

    /// Evaluates into a new slot.
    pub fn copy_of(&mut self, name: &str, id: ExprId) -> Address {
        let expr = &self.tree[id];
        let copy = self.slot(name, expr.ty, self.tree.types.align(expr.ty), expr.span);
        self.initialize(copy, id);
        copy
    }

    /// Evaluates any value into private memory that the expression does not read.
    pub fn initialize(&mut self, to: Address, id: ExprId) {
        let expr = &self.tree[id];
        if !self.is_aggregate(expr.ty) {
            let values = self.values(id);
            return self.write(&Lvalue::Memory(to), expr.ty, &values);
        }
        match expr.kind {
            ExprKind::Call { .. } | ExprKind::BuiltinCall { .. } if to.align >= self.tree.types.align(expr.ty) => {
                self.call(id, Some(to.pointer));
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.either(condition, [then, otherwise], |body, arm| {
                    with_stack(|| body.initialize(to, arm));
                    Values::new()
                });
            }
            _ => {
                let from = self.aggregate(id);
                self.transfer(expr.ty, to, Some(from));
            }
        }
    }

    /// Copies an object, or clears it if there is no source.
    pub fn transfer(&mut self, ty: Source, to: Address, from: Option<Address>) {
        self.move_object(ty, Route { to, from, needed: None });
    }

    fn move_object(&mut self, ty: Source, route: Route) {
        let types = &self.tree.types;
        let (size, align) = (types.size(ty), types.align(ty));
        with_stack(|| match types.kind(ty) {
            TypeKind::Array(_, None) => {}
            TypeKind::Array(..) => self.move_array(types.innermost_element(ty), size, route),
            TypeKind::Record(record) if !types.record(record).is_union => {
                for field in &types.record(record).fields {
                    let route = route.map(|address| self.member(address, ty, field.offset, field.ty));
                    self.move_object(field.ty, route);
                }
            }
            _ if self.is_aggregate(ty) => self.move_union(ty, route),
            _ => {
                let components = self.flatten(ty);
                self.move_once(stored(components[0]), components.len(), size, align, route);
            }
        })
    }

    fn move_union(&mut self, ty: Source, route: Route) {
        let word = Type::int_with_bytes(self.tree.types.align(ty) as u32).unwrap_or(Type::I64);
        let (step, always_used) = (u64::from(word.bytes()), self.always_used(ty));
        let (used, all) = (always_used / step, self.tree.types.size(ty) / step);
        let partly_used = always_used.div_ceil(step);
        let parts = [(0..used, None), (used..partly_used, Some(always_used % step)), (partly_used..all, Some(0))];
        for (words, needed) in parts.into_iter().filter(|(words, _)| !words.is_empty()) {
            let padding = |address: Address| if words.end == all && used < all { address.padding } else { 0 };
            let part = route.map(|at| Address { padding: padding(at), ..self.displace(at, words.start * step) });
            self.move_scalars(word, words.end - words.start, Route { needed, ..part });
        }
    }

    /// How many bytes at the start of an object hold part of its value, whichever member of each union is in use.
    fn always_used(&self, ty: Source) -> u64 {
        let types = &self.tree.types;
        with_stack(|| match types.kind(ty) {
            TypeKind::Array(..) => {
                let element = types.innermost_element(ty);
                let used = self.always_used(element);
                if used == types.size(element) { types.size(ty) } else { used.min(types.size(ty)) }
            }
            TypeKind::Record(record) if types.record(record).is_union => {
                types.record(record).fields.iter().map(|field| self.always_used(field.ty)).min().unwrap_or(0)
            }
            TypeKind::Record(record) => types
                .record(record)
                .fields
                .iter()
                .fold(0, |end, field| if field.offset == end { end + self.always_used(field.ty) } else { end }),
            _ => self.flatten(ty).iter().map(|&component| u64::from(stored(component).bytes())).sum(),
        })
    }

    fn move_array(&mut self, element: Source, size: u64, route: Route) {
        let stride = self.tree.types.size(element);
        let Some(count) = size.checked_div(stride) else { return };
        match self.flatten(element)[..] {
            [ty] if u64::from(ty.bytes()) == stride => self.move_scalars(stored(ty), count, route),
            _ => {
                let components = size / self.tree.types.align(element).min(4);
                self.repeat(count, stride, components, route, &|body, route| body.move_object(element, route));
            }
        }
    }

    fn move_scalars(&mut self, ty: Type, count: u64, route: Route) {
        let size = u64::from(ty.bytes());
        let run = |body: &mut Self, length: u64, route| body.move_once(ty, length as usize, length * size, size, route);
        // Padding follows the last run alone, so that one is made apart.
        let (runs, padding) = (count.saturating_sub(route.to.padding.min(1)) / LONGEST_RUN, route.to.padding);
        self.repeat(runs, LONGEST_RUN * size, count, route, &|body, route| run(body, LONGEST_RUN, route));
        let rest = count - runs * LONGEST_RUN;
        if rest != 0 {
            let route = route.map(|address| Address { padding, ..self.displace(address, (count - rest) * size) });
            run(self, rest, route);
        }
    }

    fn move_once(&mut self, ty: Type, count: usize, size: u64, align: u64, Route { to, from, needed }: Route) {
        let spare = needed.map_or(0, |needed| size - needed) as u8;
        let values = match from {
            Some(from) => self.at(from.span, |code| code.load(from.access(size, align), from.pointer, ty, count)),
            None => smallvec![self.code.constant(ty, 0); count],
        };
        self.at(to.span, |code| {
            code.store(Access { spare, ..to.for_store(to.access(size, align)) }, to.pointer, &values)
        });
    }

    /// Moves `count` items that lie `stride` bytes apart, and hold about this many components in all.
    fn repeat(&mut self, count: u64, stride: u64, components: u64, route: Route, item: &dyn Fn(&mut Self, Route)) {
        if count < 2 || components <= LONGEST_UNROLLED {
            for index in 0..count {
                let route = route.map(|address| self.displace(address, index * stride));
                item(self, route);
            }
            return;
        }
        let [header, done] = self.new_blocks();
        let (index, first) = (self.code.function.add_param(header, Type::I64), self.code.constant(Type::I64, 0));
        self.enter(Edge { target: header, args: smallvec![first] });
        let route = route.map(|address| address.moved(self.step(address.pointer, index, stride), stride));
        item(self, route);
        let next = self.code.binary_const(BinaryOp::Add, index, 1);
        let more = self.code.compare_const(CompareOp::LtU, next, count);
        self.code.branch(more, Edge { target: header, args: smallvec![next] }, done);
        self.code.block = done;
    }
}
