//! What one launch needs checked, and what it can touch.

use std::collections::BTreeSet;

use clarify_guard::{AllBounds, GuardedAccess, Object};
use clarify_ir::{Inst, Op, ParamKind, SourceType, Space, Type, Uses};
use clarify_launch::{Argument, Buffer, Launch, Target, Window};
use clarify_solver::{Bindings, Bounds, Geometry, Memory};

use crate::Plan;
use crate::plan::{BUFFER_ALIGN, split_offset};

/// The bits of a sampler that say how it treats coordinates outside the image. With none, it does not.
pub(crate) const ADDRESSING: u64 = 0xe;
/// The bits of the last word of [`Plan::room`].
pub(crate) const NOT_READABLE: u64 = 1;
pub(crate) const NOT_WRITABLE: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Hazard {
    Outside,
    Forbidden,
    Misaligned,
}

/// The checks that a twin has, or that a launch needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hazards {
    pub(crate) checks: BTreeSet<(Inst, Hazard)>,
    /// How many allocations that are no argument it has room for.
    pub(crate) indirect: usize,
}

impl Hazards {
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty()
    }

    pub fn covers(&self, other: &Hazards) -> bool {
        self.indirect >= other.indirect && self.checks.is_superset(&other.checks)
    }
}

/// Some bytes of an argument's memory that a launch may touch.
pub struct Touched {
    pub argument: usize,
    pub uses: Uses,
    pub bytes: std::ops::Range<u64>,
    /// It is sure to touch each of them.
    pub is_exact: bool,
}

pub(crate) fn forbidding(op: Op) -> u64 {
    (if op.reads_memory() { NOT_READABLE } else { 0 }) | (if op.writes_memory() { NOT_WRITABLE } else { 0 })
}

pub(crate) fn forbidden(buffer: &Buffer) -> u64 {
    (if buffer.readable { 0 } else { NOT_READABLE }) | (if buffer.writable { 0 } else { NOT_WRITABLE })
}

impl Plan {
    /// The checks that might fail in this launch. Without `proofs`, all that do not depend on a buffer's properties.
    pub fn hazards(&self, launch: &Launch, proofs: bool) -> Hazards {
        let spans = self.spans(launch, launch.range.whole()).filter(|_| proofs);
        let mut hazards = Hazards::default();
        for (at, reach) in self.reaches.all.iter().enumerate() {
            let span = spans.as_ref().and_then(|spans| spans[at].as_ref());
            if span.is_some_and(|span| span.bytes.is_empty()) {
                continue;
            }
            let fits = |(span, object): (&Bounds, _)| span.fits(self.target(launch, object).size);
            let is_skewed = |memory: &Buffer| {
                !(memory.address as u64 | memory.offset).is_multiple_of(BUFFER_ALIGN.min(reach.access.align.into()))
            };
            let memories = || self.memories(launch, reach);
            let needs = [
                (Hazard::Outside, !span.zip(reach.only_object).is_some_and(fits)),
                (Hazard::Forbidden, memories().any(|memory| forbidden(memory) & forbidding(reach.op) != 0)),
                (Hazard::Misaligned, !reach.is_aligned || memories().any(is_skewed)),
            ];
            hazards.checks.extend(needs.into_iter().filter(|need| need.1).map(|need| (reach.inst, need.0)));
            if may_be_indirect(reach) && !self.indirect(launch).is_empty() {
                hazards.indirect = self.indirect(launch).len().next_power_of_two();
            }
        }
        for (&(_, check), at) in self.reaches.subscripts.iter().zip(self.reaches.all.len()..) {
            let length = self.function().as_const(self.function().insts[check].args[2]).unwrap_or(0);
            let span = spans.as_ref().and_then(|spans| spans[at].as_ref());
            hazards.checks.extend((!span.is_some_and(|span| span.fits(length))).then_some((check, Hazard::Outside)));
        }
        let strays = self.pixel_calls.iter().filter(|&&call| self.may_stray(launch, call));
        hazards.checks.extend(strays.map(|&call| (call, Hazard::Outside)));
        hazards
    }

    /// One entry for each access to a buffer or SVM argument. `None` if the kernel finds pointers in memory.
    pub fn touched(&self, launch: &Launch, window: Window) -> Option<Vec<Touched>> {
        let (spans, mut touched) = (self.spans(launch, window)?, Vec::new());
        for (reach, span) in self.reaches.all.iter().zip(&*spans) {
            (!may_be_indirect(reach)).then_some(())?;
            for (argument, memory) in self.memory_arguments(launch, reach) {
                let inside = |offset: i64| (offset.max(0) as u64).min(memory.size);
                let bytes =
                    span.as_ref().map_or(0..memory.size, |span| inside(span.bytes.start)..inside(span.bytes.end));
                let is_exact = span.as_ref().is_some_and(|span| span.is_exact && span.fits(memory.size));
                let uses = match reach.op {
                    op if !op.writes_memory() => Uses::READ,
                    Op::AtomicCall(..) => Uses::ATOMIC,
                    _ => Uses::WRITE,
                };
                touched.push(Touched { argument, uses, bytes, is_exact });
            }
        }
        Some(touched)
    }

    /// `None` if the kernel asks about work-groups that the driver is still to choose.
    fn spans(&self, launch: &Launch, window: Window) -> Option<AllBounds> {
        let local = launch.range.local.or(self.kernel.required_size).or((!self.sees_groups).then_some([1; 3]))?;
        let argument = |offset: u32, ty: Type| {
            let (index, at) = split_offset(offset);
            match &launch.arguments[index] {
                Argument::Buffer(buffer) => buffer.offset,
                _ if ty == Type::Ptr => 0,
                other => other.bits_at(at, ty),
            }
        };
        let memory = |index: u32| Memory::of(&launch.arguments[index as usize], 0);
        let geometry = Geometry { window, ..Geometry::new(launch.range, local) };
        Some(self.reaches.spans(Bindings { geometry, argument: &argument, memory: &memory }))
    }

    /// The allocations that are no argument.
    pub fn indirect<'a>(&self, launch: &'a Launch) -> &'a [Argument] {
        &launch.arguments[self.kernel.params.len()..]
    }

    fn memory_arguments<'a>(
        &'a self,
        launch: &'a Launch,
        reach: &'a GuardedAccess,
    ) -> impl Iterator<Item = (usize, &'a Buffer)> {
        reach.objects.iter().filter_map(|&number| match self.objects.all()[number as usize] {
            Object::Argument(index) => Some((index as usize, launch.arguments[index as usize].buffer()?)),
            _ => None,
        })
    }

    fn memories<'a>(&'a self, launch: &'a Launch, reach: &'a GuardedAccess) -> impl Iterator<Item = &'a Buffer> {
        let indirect = self.indirect(launch).iter().filter_map(Argument::buffer).filter(|_| may_be_indirect(reach));
        self.memory_arguments(launch, reach).map(|(_, memory)| memory).chain(indirect)
    }

    /// Whether no sampler sees to coordinates outside the image.
    fn may_stray(&self, launch: &Launch, call: Inst) -> bool {
        if self.callee(call).params[1] != SourceType::Sampler {
            return true;
        }
        let sampler = self.function().insts[call].args[2];
        match (self.function().as_const(sampler), self.argument_of(sampler)) {
            (Some(flags), _) => flags & ADDRESSING == 0,
            (_, index) => !index.is_some_and(
                |at| matches!(launch.arguments[at], Argument::Sampler(flags) if u64::from(flags) & ADDRESSING != 0),
            ),
        }
    }

    pub(crate) fn target(&self, launch: &Launch, object: Object) -> Target {
        let Object::Argument(index) = object else { return object.describe(&self.module) };
        Target::of_argument(&self.kernel, &launch.arguments, index as usize)
    }

    /// What a twin is told of an argument, or of an allocation after them: see [`crate::Twin::rooms`].
    pub fn room(&self, launch: &Launch, index: usize) -> [u64; 4] {
        match launch.arguments.get(index) {
            Some(Argument::Buffer(buffer)) => [buffer.offset, buffer.size, buffer.address as u64, forbidden(buffer)],
            Some(&Argument::Sampler(flags)) => [(flags & 1).into(), u64::from(flags) & ADDRESSING, 0, 0],
            _ => [0, Target::of_argument(&self.kernel, &launch.arguments, index).size, 0, 0],
        }
    }

    /// Whether it may find pointers to global memory in memory, or make them from integers.
    pub fn follows_pointers(&self) -> bool {
        self.reaches.all.iter().any(may_be_indirect)
    }

    /// Whether a pointer parameter was given something other than memory that we know.
    pub fn has_foreign_memory(&self, launch: &Launch) -> bool {
        self.kernel.params.iter().zip(&*launch.arguments).any(|pair| match (pair.0.kind, pair.1) {
            (ParamKind::Pointer { .. }, Argument::Bytes(bytes)) => bytes.iter().any(|&byte| byte != 0),
            (ParamKind::Image(..) | ParamKind::Sampler, Argument::Bytes(_)) => true,
            _ => false,
        })
    }
}

pub(crate) fn may_be_indirect(reach: &GuardedAccess) -> bool {
    reach.is_unknown && matches!(reach.access.space, Space::Global | Space::Generic)
}
