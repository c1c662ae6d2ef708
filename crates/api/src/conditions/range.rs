//! The index space of a launch.

use crate::sys::*;
use crate::{Result, ensure};

/// The sizes of `clEnqueueNDRangeKernel`, as given.
#[derive(Clone, Copy)]
pub struct WorkSizes<'a> {
    pub dimensions: cl_uint,
    pub offset: Option<&'a [usize]>,
    pub global: Option<&'a [usize]>,
    pub local: Option<&'a [usize]>,
}

/// The work-groups that a kernel can have on a device.
pub struct GroupLimits {
    pub items: usize,
    pub sides: [usize; 3],
    pub required: Option<[usize; 3]>,
    pub uniform: bool,
}

/// A valid index space. Unused dimensions have size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: cl_uint,
    pub offset: [usize; 3],
    /// A size of 0 leaves nothing to run.
    pub global: [usize; 3],
    /// Absent if the device is to choose.
    pub local: Option<[usize; 3]>,
}

impl WorkSizes<'_> {
    pub fn check(self, limits: &GroupLimits) -> Result<NdRange> {
        let dimensions = self.dimensions;
        ensure!(
            (1..=3).contains(&dimensions),
            CL_INVALID_WORK_DIMENSION,
            "work_dim is {dimensions}, but must be 1, 2 or 3"
        );
        let pad = |sizes: &[usize], rest| [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(rest));
        let offset = pad(self.offset.unwrap_or_default(), 0);
        let global = pad(self.global.unwrap_or(&[0]), 1);
        let wraps = (0..3).any(|axis| offset[axis].checked_add(global[axis]).is_none());
        ensure!(!wraps, CL_INVALID_GLOBAL_OFFSET, "the offset {offset:?} plus the size {global:?} exceeds size_t");
        let countable = global.into_iter().try_fold(1, usize::checked_mul).is_some();
        ensure!(countable, CL_INVALID_GLOBAL_WORK_SIZE, "the size {global:?} has more work-items than size_t counts");
        let local = self.local.map(|local| pad(local, 1)).or(limits.required);
        if let Some(local) = local.filter(|_| !global.contains(&0)) {
            limits.check(local, global)?;
        }
        Ok(NdRange { dimensions, offset, global, local })
    }
}

impl GroupLimits {
    fn check(&self, local: [usize; 3], global: [usize; 3]) -> Result<()> {
        const INVALID: cl_int = CL_INVALID_WORK_GROUP_SIZE;
        let Self { items: most, sides, required, uniform } = *self;
        let required = required.unwrap_or(local);
        ensure!(local == required, INVALID, "the local size {local:?} is not the kernel's required {required:?}");
        let items = local.into_iter().fold(1, usize::saturating_mul);
        let sides_fit = (0..3).all(|axis| local[axis] <= sides[axis]);
        ensure!(sides_fit, CL_INVALID_WORK_ITEM_SIZE, "the local size {local:?} exceeds the device's {sides:?}");
        ensure!(
            (1..=most).contains(&items),
            INVALID,
            "the local size {local:?} must make 1 to {most} work-items in all"
        );
        let divides = (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
        ensure!(divides || !uniform, INVALID, "the local size {local:?} does not divide the global size {global:?}");
        Ok(())
    }
}
