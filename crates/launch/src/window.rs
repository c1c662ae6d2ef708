//! Neighbouring work-groups that stand for a huge launch.

use serde::{Deserialize, Serialize};

use crate::Range;

/// The work-items in each window of a sample.
const ITEMS: u64 = 1 << 16;
/// Rows are at least this long if they can be: the built-in device may run so many work-items as one group.
const ROW: u64 = 1024;

/// The work-items whose global ids, less the launch's offset, lie between these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub first: [u64; 3],
    pub end: [u64; 3],
}

impl Range {
    pub fn whole(&self) -> Window {
        Window { first: [0; 3], end: self.global }
    }

    /// At the start, at a place that the seed picks, and at the end. Each has whole groups, which have neighbours in every
    /// dimension.
    pub fn sample(&self, seed: u64) -> [Window; 3] {
        let mut unit = self.local.unwrap_or([1; 3]);
        unit[0] = if self.local.is_some() && !ROW.is_multiple_of(unit[0]) { unit[0] } else { ROW };
        let counts: [u64; 3] = std::array::from_fn(|d| self.global[d].div_ceil(unit[d]));
        let mut sides = counts.map(|count| count.min(2));
        let items = |sides: [u64; 3]| (0..3).map(|d| self.global[d].min(sides[d] * unit[d])).product::<u64>();
        while items(sides) < ITEMS
            && let Some(d) = (0..3).filter(|&d| sides[d] < counts[d]).min_by_key(|&d| sides[d] * unit[d])
        {
            sides[d] = counts[d].min(2 * sides[d]);
        }
        let (last, mut random) = (std::array::from_fn(|d| counts[d] - sides[d]), fastrand::Rng::with_seed(seed));
        [[0; 3], last.map(|last| random.u64(..=last)), last].map(|at: [u64; 3]| Window {
            first: std::array::from_fn(|d| at[d] * unit[d]),
            end: std::array::from_fn(|d| self.global[d].min((at[d] + sides[d]) * unit[d])),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_has_both_corners_and_whole_groups() {
        let range = Range { dimensions: 2, offset: [0; 3], global: [6000, 4000, 1], local: Some([24, 10, 1]) };
        let [start, middle, end] = range.sample(1);
        assert_eq!((start, end.end), (Window { first: [0; 3], end: [384, 320, 1] }, range.global));
        assert_eq!([middle.first[0] % 24, middle.first[1] % 10, middle.end[0] - middle.first[0]], [0, 0, 384]);
        assert_ne!(range.sample(2)[1], middle);
    }
}
