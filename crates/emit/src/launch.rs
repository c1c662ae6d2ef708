//! What one launch needs checked, and what it can touch.

use std::collections::BTreeSet;

use clarify_guard::wording::{Target, TargetKind};
use clarify_guard::{Geometry, Object, Reach, Span, Spans};
use clarify_ir::{Inst, Loc, Op, ParamKind, SourceType, Space, Type};

use crate::plan::{BUFFER_ALIGN, split_offset};
use crate::{Plan, Range};

/// The bits of a sampler that say how it treats coordinates outside the image. With none, it does not.
pub(crate) const ADDRESSING: u64 = 0xe;
/// The bits of the last word of [`Argument::room`].
pub(crate) const NOT_READABLE: u64 = 1;
pub(crate) const NOT_WRITABLE: u64 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A scalar, vector, struct or union.
    Bytes(Vec<u8>),
    Memory(Memory),
    /// The size of local memory, or anything for a null buffer.
    Size(u64),
    /// The width, height, depth and layers.
    Image([u32; 4]),
    Sampler {
        normalized: bool,
        addresses: bool,
    },
}

/// A buffer, sub-buffer or SVM allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub size: u64,
    /// Where the kernel's pointer points within it: not 0 only for SVM.
    pub lead: u64,
    /// Where it starts for the host, or 0 if the driver places it.
    pub host_address: u64,
    pub readable: bool,
    pub writable: bool,
}

impl Memory {
    pub(crate) fn forbidden(&self) -> u64 {
        (if self.readable { 0 } else { NOT_READABLE }) | (if self.writable { 0 } else { NOT_WRITABLE })
    }

    /// What a twin is told of it.
    pub fn room(&self) -> [u64; 4] {
        [self.lead, self.size, self.host_address, self.forbidden()]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub range: Range,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The SVM that the kernel reaches through pointers in memory.
    pub indirect: Vec<Memory>,
}

impl Launch {
    /// Whether a fault in either would be put in the same words.
    pub fn reads_like(&self, other: &Launch) -> bool {
        let is_alike = |(a, b)| a == b || matches!((a, b), (&Argument::Bytes(_), &Argument::Bytes(_)));
        self.range == other.range
            && self.indirect == other.indirect
            && self.arguments.iter().zip(&other.arguments).all(is_alike)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Concern {
    Outside,
    Forbidden,
    Misaligned,
}

/// The checks that a twin has, or that a launch needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Concerns {
    pub(crate) checks: BTreeSet<(Inst, Concern)>,
    /// How many allocations that are no argument it has room for.
    pub(crate) indirect: usize,
}

impl Concerns {
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty()
    }

    pub fn covers(&self, other: &Concerns) -> bool {
        self.indirect >= other.indirect && self.checks.is_superset(&other.checks)
    }
}

/// Some bytes of an argument's memory that a launch may touch.
pub struct Touched {
    pub argument: usize,
    pub op: Op,
    pub bytes: std::ops::Range<u64>,
    /// It is sure to touch each of them.
    pub is_exact: bool,
}

pub(crate) fn forbidding(op: Op) -> u64 {
    (if op.reads_memory() { NOT_READABLE } else { 0 }) | (if op.writes_memory() { NOT_WRITABLE } else { 0 })
}

impl Plan {
    /// The checks that might fail in this launch. Without `proofs`, all that do not depend on a buffer's properties.
    pub fn concerns(&self, launch: &Launch, proofs: bool) -> Concerns {
        let spans = self.spans(launch).filter(|_| proofs);
        let mut concerns = Concerns::default();
        for (at, reach) in self.reaches.all.iter().enumerate() {
            let span = spans.as_ref().and_then(|spans| spans[at].as_ref());
            if span.is_some_and(|span| span.bytes.is_empty()) {
                continue;
            }
            let fits = |(span, object): (&Span, _)| span.fits(self.target(launch, object).size);
            let is_skewed = |memory: &Memory| {
                !(memory.host_address | memory.lead).is_multiple_of(BUFFER_ALIGN.min(reach.access.align.into()))
            };
            let memories = || self.memories(launch, reach);
            let needs = [
                (Concern::Outside, !span.zip(reach.only_object).is_some_and(fits)),
                (Concern::Forbidden, memories().any(|memory| memory.forbidden() & forbidding(reach.op) != 0)),
                (Concern::Misaligned, !reach.is_aligned || memories().any(is_skewed)),
            ];
            concerns.checks.extend(needs.into_iter().filter(|need| need.1).map(|need| (reach.inst, need.0)));
            if may_be_indirect(reach) && !launch.indirect.is_empty() {
                concerns.indirect = launch.indirect.len().next_power_of_two();
            }
        }
        let strays = self.pixel_calls.iter().filter(|&&call| self.may_stray(launch, call));
        concerns.checks.extend(strays.map(|&call| (call, Concern::Outside)));
        concerns
    }

    /// One entry for each access to a buffer or SVM argument. `None` if the kernel finds pointers in memory.
    pub fn touched(&self, launch: &Launch) -> Option<Vec<Touched>> {
        let (spans, mut touched) = (self.spans(launch)?, Vec::new());
        for (reach, span) in self.reaches.all.iter().zip(&*spans) {
            (!may_be_indirect(reach)).then_some(())?;
            for (argument, memory) in self.memory_arguments(launch, reach) {
                let inside = |offset: i64| (offset.max(0) as u64).min(memory.size);
                let bytes =
                    span.as_ref().map_or(0..memory.size, |span| inside(span.bytes.start)..inside(span.bytes.end));
                let is_exact = span.as_ref().is_some_and(|span| span.is_exact && span.fits(memory.size));
                touched.push(Touched { argument, op: reach.op, bytes, is_exact });
            }
        }
        Some(touched)
    }

    /// `None` if the kernel asks about work-groups that the driver is still to choose.
    fn spans(&self, launch: &Launch) -> Option<Spans> {
        let Range { dimensions, offset, global, local } = launch.range;
        let local = local.or(self.kernel.required_size).or((!self.sees_groups).then_some([1; 3]))?;
        let argument = |offset: u32, ty: Type| {
            let (index, at) = split_offset(offset);
            match &launch.arguments[index] {
                Argument::Bytes(bytes) if ty != Type::Ptr => {
                    bytes.iter().skip(at).take(ty.bytes() as usize).rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
                }
                Argument::Memory(memory) => memory.lead,
                _ => 0,
            }
        };
        let geometry = Geometry { dimensions, offset, global, local };
        Some(self.reaches.spans(clarify_guard::Launch { geometry, argument: &argument }))
    }

    fn memory_arguments<'a>(
        &'a self,
        launch: &'a Launch,
        reach: &'a Reach,
    ) -> impl Iterator<Item = (usize, &'a Memory)> {
        reach.objects.iter().filter_map(|&number| match self.objects.all()[number as usize] {
            Object::Argument(index) => match &launch.arguments[index as usize] {
                Argument::Memory(memory) => Some((index as usize, memory)),
                _ => None,
            },
            _ => None,
        })
    }

    fn memories<'a>(&'a self, launch: &'a Launch, reach: &'a Reach) -> impl Iterator<Item = &'a Memory> {
        let indirect = launch.indirect.iter().filter(|_| may_be_indirect(reach));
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
            (_, index) => {
                !index.is_some_and(|at| matches!(launch.arguments[at], Argument::Sampler { addresses: true, .. }))
            }
        }
    }

    pub(crate) fn target(&self, launch: &Launch, object: Object) -> Target {
        let Object::Argument(index) = object else { return self.variable(object) };
        let (index, param) = (index as usize, &self.kernel.params[index as usize]);
        let (kind, size) = match (&launch.arguments[index], param.kind) {
            (Argument::Memory(memory), _) => (TargetKind::Buffer(index, memory.lead), memory.size),
            (&Argument::Size(size), ParamKind::Pointer { space: Space::Local, .. }) => {
                (TargetKind::LocalArgument(index), size)
            }
            _ => (TargetKind::NullArgument(index), 0),
        };
        Target { kind, name: param.name.clone(), size, declared: param.loc }
    }

    /// What a twin is told of an argument: see [`crate::Twin::rooms`].
    pub fn room(&self, launch: &Launch, index: usize) -> [u64; 4] {
        match launch.arguments[index] {
            Argument::Memory(memory) => memory.room(),
            Argument::Sampler { normalized, addresses } => [normalized.into(), addresses.into(), 0, 0],
            _ => [0, self.target(launch, Object::Argument(index as u32)).size, 0, 0],
        }
    }

    /// Whether it may find pointers to global memory in memory, or make them from integers.
    pub fn follows_pointers(&self) -> bool {
        self.reaches.all.iter().any(may_be_indirect)
    }

    /// Whether a pointer parameter was given something other than memory that we know.
    pub fn has_foreign_memory(&self, launch: &Launch) -> bool {
        self.kernel.params.iter().zip(&launch.arguments).any(|pair| match (pair.0.kind, pair.1) {
            (ParamKind::Pointer { .. }, Argument::Bytes(bytes)) => bytes.iter().any(|&byte| byte != 0),
            (ParamKind::Image(..) | ParamKind::Sampler, Argument::Bytes(_)) => true,
            _ => false,
        })
    }
}

pub(crate) fn may_be_indirect(reach: &Reach) -> bool {
    reach.is_unknown && matches!(reach.access.space, Space::Global | Space::Generic)
}

pub(crate) fn indirect_target(memory: Option<&Memory>) -> Target {
    let size = memory.map_or(0, |memory| memory.size);
    Target { kind: TargetKind::Indirect, name: String::new(), size, declared: Loc::NONE }
}
