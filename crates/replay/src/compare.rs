//! Finds where two results of a launch differ by more than rounding.

use clarify_api::sys::*;
use clarify_capture::{Argument, Snapshot, View};
use clarify_ir::{Kernel, Number, Type};
use half::f16;

use crate::memory::Memory;
use crate::sensitivity::Sensitivity;

/// What is equal is passed over in blocks of this many bytes.
const BLOCK: usize = 4096;
/// The typical size of a buffer's numbers comes from so many of them.
const SAMPLES: usize = 1024;
/// A result may cancel to nothing, and keep an error of so small a part of the tolerance of typical numbers.
const CANCELLED: f64 = 1.0 / 64.0;

pub struct Difference {
    pub argument: usize,
    /// Such as "element 3".
    pub place: String,
    pub values: [String; 2],
    pub count: u64,
}

pub struct Comparer<'a> {
    snapshot: &'a Snapshot,
    kernel: &'a Kernel,
    sensitivity: &'a Sensitivity,
    expected: &'a Memory<'a>,
    typical: f64,
}

impl<'a> Comparer<'a> {
    pub fn new(snapshot: &'a Snapshot, kernel: &'a Kernel, sensitivity: &'a Sensitivity, expected: &'a Memory) -> Self {
        let mut comparer = Comparer { snapshot, kernel, sensitivity, expected, typical: 0.0 };
        let typical = |(view, number): (&View, Number)| {
            let (data, size) = (expected.data(view), number.ty().bytes() as usize);
            let elements = expected.pieces(view).flat_map(|piece| {
                data[piece.clone()].chunks_exact(size).step_by((piece.len() / size).div_ceil(SAMPLES).max(1))
            });
            let mut sizes: Vec<_> = elements.map(|it| real(it).abs()).filter(|it| it.is_normal()).collect();
            sizes.sort_by(f64::total_cmp);
            sizes.get(sizes.len() * 3 / 4).copied().unwrap_or(0.0)
        };
        comparer.typical = comparer.real_views().map(typical).fold(0.0, f64::max);
        comparer
    }

    /// The memory arguments that hold floating numbers.
    pub fn real_views(&self) -> impl Iterator<Item = (&'a View, Number)> {
        let views = self
            .snapshot
            .arguments
            .iter()
            .enumerate()
            .filter_map(|(index, it)| Some((it.view()?, self.number(index)?)));
        views.filter(|(_, number)| number.ty().is_float())
    }

    fn number(&self, argument: usize) -> Option<Number> {
        let Argument::Image(_, shape) = &self.snapshot.arguments[argument] else {
            return self.kernel.params[argument].numbers.map(|(number, _)| number);
        };
        Some(match shape.channel_type {
            CL_FLOAT => Number::Float,
            CL_HALF_FLOAT => Number::Half,
            CL_SNORM_INT8 | CL_SIGNED_INT8 => Number::Char,
            CL_SNORM_INT16 | CL_SIGNED_INT16 => Number::Short,
            CL_SIGNED_INT32 => Number::Int,
            CL_UNORM_INT16 | CL_UNSIGNED_INT16 => Number::Ushort,
            CL_UNSIGNED_INT32 => Number::Uint,
            _ => Number::Uchar,
        })
    }

    /// The first in this output. Bytes that are unwritten in the expected result count for nothing.
    pub fn difference(&self, argument: usize, view: &View, actual: &[u8]) -> Option<Difference> {
        let (expected, bits, number) = (self.expected.data(view), self.expected.bits(view), self.number(argument));
        let size = number.map_or(4, |number| number.ty().bytes() as usize);
        let blocks = self.expected.pieces(view).flat_map(|piece| {
            let starts = (piece.start - piece.start % size..piece.end).step_by(BLOCK);
            starts.map(move |start| start..piece.end.min(start + BLOCK))
        });
        let unequal = blocks.filter(|block| expected[block.clone()] != actual[block.clone()]);
        let elements = unequal.flat_map(|block| block.step_by(size)).map(|at| at..expected.len().min(at + size));
        let mut differing = elements.filter(|bytes| {
            let (ours, theirs) = (&expected[bytes.clone()], &actual[bytes.clone()]);
            let is_written = |at: usize| bits[bytes.start + at] == 0;
            (0..bytes.len()).any(|at| is_written(at) && ours[at] != theirs[at])
                && !number.filter(|_| bytes.len() == size).is_some_and(|it| self.is_rounding(it, ours, theirs))
                && !(number.is_none_or(|it| !it.ty().is_float())
                    && self.hides_rounding(bytes.start, [expected, actual]))
        });
        let first = differing.next()?;
        Some(Difference {
            argument,
            place: self.place(argument, first.start),
            values: [expected, actual].map(|data| spell(number.filter(|_| first.len() == size), &data[first.clone()])),
            count: 1 + differing.count() as u64,
        })
    }

    fn is_rounding(&self, number: Number, ours: &[u8], theirs: &[u8]) -> bool {
        if number.ty().is_float() {
            return self.are_close(number.ty(), real(ours), real(theirs));
        }
        self.sensitivity.rounds_to_integers && integer(number, ours).abs_diff(integer(number, theirs)) <= 1
    }

    /// Whether the byte is part of a floating number in a struct, or behind a cast, that differs only by rounding.
    fn hides_rounding(&self, at: usize, both: [&[u8]; 2]) -> bool {
        self.sensitivity.real.is_some()
            && [Type::F32, Type::F64].into_iter().any(|ty| {
                let start = at - at % ty.bytes() as usize;
                let [ours, theirs] = both.map(|data| data.get(start..start + ty.bytes() as usize).map_or(0.0, real));
                // Small integers read as tiny numbers, or as none.
                (1e-30..1e30).contains(&ours.abs()) && self.are_close(ty, ours, theirs)
            })
    }

    fn are_close(&self, stored: Type, ours: f64, theirs: f64) -> bool {
        let narrowest = self.sensitivity.real.map(|computed| computed.bits().min(stored.bits()));
        let tolerance = match narrowest {
            None => 0.0,
            Some(16) => 1.0 / 32.0,
            Some(_) if self.sensitivity.is_approximate => 1.0 / 128.0,
            Some(32) => 1.0 / 4096.0,
            Some(_) => 1e-9,
        };
        let room = tolerance * (ours.abs().min(theirs.abs()) + CANCELLED * self.typical);
        // Devices may flush the smallest numbers to zero.
        let flushed = if narrowest.is_some() && stored != Type::F64 { f32::MIN_POSITIVE.into() } else { 0.0 };
        ours == theirs
            || ours.is_nan() && theirs.is_nan()
            || (ours - theirs).abs() <= room + flushed && room.is_finite()
    }

    fn place(&self, argument: usize, offset: usize) -> String {
        if let Argument::Image(_, shape) = &self.snapshot.arguments[argument]
            && let Some(shape) = shape.image_shape()
        {
            let (slice, rest) = (offset / shape.slice_pitch, offset % shape.slice_pitch);
            let all = [rest % shape.row_pitch / shape.element_size, rest / shape.row_pitch, slice];
            let axes = shape.size.iter().rposition(|&side| side > 1).unwrap_or(0);
            return format!("pixel {}", clarify_launch::tuple(&all[..=axes]));
        }
        match (self.kernel.params[argument].numbers, self.kernel.params[argument].kind) {
            (Some((number, 1)), _) => format!("element {}", offset / number.ty().bytes() as usize),
            (Some((number, count)), _) => {
                let (at, lanes) = (offset / number.ty().bytes() as usize, usize::from(count).next_power_of_two());
                format!("component {} of element {}", at % lanes, at / lanes)
            }
            (_, clarify_ir::ParamKind::Pointer { element_size: size @ 1.., .. }) => {
                format!("the word at byte {} of element {}", offset % size as usize, offset / size as usize)
            }
            _ => format!("the word at byte {offset}"),
        }
    }
}

fn bits_of(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// A `half`, a `float` or a `double`.
pub fn real(bytes: &[u8]) -> f64 {
    match bytes.len() {
        2 => f16::from_bits(bits_of(bytes) as u16).into(),
        4 => f32::from_bits(bits_of(bytes) as u32).into(),
        _ => f64::from_bits(bits_of(bytes)),
    }
}

fn integer(number: Number, bytes: &[u8]) -> i128 {
    if number.is_signed() { number.ty().signed(bits_of(bytes)).into() } else { bits_of(bytes).into() }
}

fn spell(number: Option<Number>, bytes: &[u8]) -> String {
    match number {
        Some(Number::Double) => format!("{:?}", real(bytes)),
        Some(Number::Float | Number::Half) => format!("{:?}", real(bytes) as f32),
        Some(number) => integer(number, bytes).to_string(),
        None => format!("{:#x}", bits_of(bytes)),
    }
}
