//! The bytes that a transfer touches: slices of rows. A plain range is one row.

use std::ops::Range;

use crate::sys::*;
use crate::{Result, ensure, error, fail};

/// Rows in rising order that do not overlap one another, and whose end is a `usize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    start: usize,
    end: usize,
    extent: [usize; 3],
    pitches: (usize, usize),
}

impl Rect {
    pub fn linear(offset: usize, size: usize) -> Result<Self> {
        Self::new([offset, 0, 0], [size, 1, 1], (0, 0))
    }

    /// `origin` and `extent` count bytes, rows and slices. A pitch of 0 leaves no gap.
    pub fn new(origin: [usize; 3], extent: [usize; 3], (row_pitch, slice_pitch): (usize, usize)) -> Result<Self> {
        let [width, rows, slices] = extent;
        ensure!(rows > 0 && slices > 0, CL_INVALID_VALUE, "the region {extent:?} is empty");
        let too_far = || error!(CL_INVALID_VALUE, "the region {extent:?} at {origin:?} lies beyond all memory");
        let row_pitch = pitch_of("row", row_pitch, width)?;
        let slice_pitch = pitch_of("slice", slice_pitch, row_pitch.checked_mul(rows).ok_or_else(too_far)?)?;
        let offset =
            |[x, y, z]: [usize; 3]| y.checked_mul(row_pitch)?.checked_add(z.checked_mul(slice_pitch)?)?.checked_add(x);
        let start = offset(origin).ok_or_else(too_far)?;
        let end = offset([width, rows - 1, slices - 1]).and_then(|span| span.checked_add(start)).ok_or_else(too_far)?;
        Ok(Self { start, end, extent, pitches: (row_pitch, slice_pitch) })
    }

    /// From the first byte to just after the last.
    pub fn span(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn extent(&self) -> [usize; 3] {
        self.extent
    }

    pub fn pitches(&self) -> (usize, usize) {
        self.pitches
    }

    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let Self { start, extent: [width, rows, slices], pitches: (row_pitch, slice_pitch), .. } = *self;
        (0..slices)
            .flat_map(move |slice| (0..rows).map(move |row| start + slice * slice_pitch + row * row_pitch))
            .map(move |start| start..start + width)
    }

    /// As [`Rect::rows`], but all in one if there are no gaps.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        self.unbroken().map_or(*self, |span| Self { extent: [span.len(), 1, 1], ..*self }).rows()
    }

    /// The same bytes, counted from `offset` bytes earlier.
    pub fn shifted(self, offset: usize) -> Result<Self> {
        let Some(end) = self.end.checked_add(offset) else {
            fail!(CL_INVALID_VALUE, "the offset {offset} lies beyond all memory");
        };
        Ok(Self { start: self.start + offset, end, ..self })
    }

    /// The same bytes, counted from `origin`, which is not after their start.
    pub fn counted_from(self, origin: usize) -> Self {
        Self { start: self.start - origin, end: self.end - origin, ..self }
    }

    /// The span, if it has no gaps.
    pub fn unbroken(&self) -> Option<Range<usize>> {
        Some(self.span()).filter(|span| span.len() == self.extent.iter().product::<usize>())
    }

    pub fn within(self, size: usize) -> Result<Self> {
        let (start, length) = (self.start, self.span().len());
        ensure!(
            self.end <= size,
            CL_INVALID_VALUE,
            "{length} bytes at offset {start} do not fit in an object of {size} bytes"
        );
        Ok(self)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        if self.start.max(other.start) >= self.end.min(other.end) {
            return false;
        }
        let mut others = other.rows().peekable();
        self.rows().any(|row| {
            while others.next_if(|other| other.end <= row.start).is_some() {}
            others.peek().is_some_and(|other| other.start < row.end)
        })
    }
}

fn pitch_of(what: &str, given: usize, least: usize) -> Result<usize> {
    ensure!(given == 0 || given >= least, CL_INVALID_VALUE, "the {what} pitch {given} is less than a {what}, {least}");
    Ok(given.max(least))
}

/// The two sides of a `clEnqueue*BufferRect` call, as given.
#[derive(Clone, Copy)]
pub struct RectPair {
    pub origins: [Option<[usize; 3]>; 2],
    pub region: Option<[usize; 3]>,
    pub pitches: [(usize, usize); 2],
}

impl RectPair {
    pub fn check(self) -> Result<[Rect; 2]> {
        let ([Some(first), Some(second)], Some(region)) = (self.origins, self.region) else {
            fail!(CL_INVALID_VALUE, "an origin or the region is null");
        };
        ensure!(!region.contains(&0), CL_INVALID_VALUE, "the region {region:?} is empty");
        let side = |origin, pitches| {
            let rect = Rect::new(origin, region, pitches)?;
            let (row, slice) = rect.pitches;
            ensure!(
                slice % row == 0,
                CL_INVALID_VALUE,
                "the slice pitch {slice} is not a multiple of the row pitch {row}"
            );
            Ok(rect)
        };
        Ok([side(first, self.pitches[0])?, side(second, self.pitches[1])?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_agrees_with_comparing_every_byte() {
        let rects: Vec<_> = (0..9)
            .flat_map(|start| [[1, 1, 1], [2, 2, 1], [3, 2, 2]].map(|extent| (start, extent)))
            .flat_map(|(start, extent)| [(0, 0), (4, 0), (5, 15)].map(|pitch| Rect::new([start, 0, 0], extent, pitch)))
            .map(Result::unwrap)
            .collect();
        for (a, b) in rects.iter().flat_map(|a| rects.iter().map(move |b| (a, b))) {
            let shared = a.rows().flatten().any(|byte| b.rows().any(|row| row.contains(&byte)));
            assert_eq!(a.overlaps(b), shared, "{a:?} and {b:?}");
        }
    }

    #[test]
    fn an_offset_that_wraps_is_refused() {
        assert_eq!(Rect::linear(usize::MAX, 2).unwrap_err().code, CL_INVALID_VALUE);
        assert_eq!(Rect::new([0, 1 << 62, 0], [8, 1, 1], (0, 0)).unwrap_err().code, CL_INVALID_VALUE);
    }
}
