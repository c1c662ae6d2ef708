//! The shape of an image, and the regions in it.

use super::{Rect, element_size};
use crate::sys::*;
use crate::{Result, ensure, fail};

/// The largest images that a device takes, in elements.
#[derive(Clone, Copy)]
pub struct ImageLimits {
    pub side_2d: usize,
    pub side_3d: usize,
    pub buffer_width: usize,
    pub layers: usize,
}

/// An origin and a region in elements, as given.
#[derive(Clone, Copy)]
pub struct ImageRegion {
    pub origin: Option<[usize; 3]>,
    pub region: Option<[usize; 3]>,
}

/// An image seen as slices of rows. The layers of an array are slices, so those of a 1D array have one row each.
#[derive(Clone, Copy, Debug)]
pub struct ImageShape {
    pub kind: cl_mem_object_type,
    pub format: cl_image_format,
    pub element_size: usize,
    /// Elements in a row, rows in a slice, and slices.
    pub size: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// Whether an image of this type has a height, and whether it has slices.
pub fn axes_of(kind: cl_mem_object_type) -> Result<(bool, bool)> {
    Ok(match kind {
        CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => (false, false),
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (false, true),
        CL_MEM_OBJECT_IMAGE2D => (true, false),
        CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => (true, true),
        _ => fail!(CL_INVALID_VALUE, "{kind:#x} is not an image type"),
    })
}

impl ImageShape {
    /// The layout that `description` asks for.
    pub fn new(format: cl_image_format, description: &cl_image_desc, limits: &ImageLimits) -> Result<Self> {
        const INVALID: cl_int = CL_INVALID_IMAGE_DESCRIPTOR;
        let element_size = element_size(format)?;
        let kind = description.image_type;
        let (has_height, has_slices) = axes_of(kind).map_err(|error| error.with_code(INVALID))?;
        let plain = description.num_mip_levels == 0 && description.num_samples == 0;
        ensure!(plain, INVALID, "num_mip_levels and num_samples must be 0");

        let (slices, most) = match kind {
            CL_MEM_OBJECT_IMAGE3D => (description.image_depth, [limits.side_3d; 3]),
            CL_MEM_OBJECT_IMAGE1D_BUFFER => (1, [limits.buffer_width, 1, 1]),
            _ => (description.image_array_size, [limits.side_2d, limits.side_2d, limits.layers]),
        };
        let height = if has_height { description.image_height } else { 1 };
        let size = [description.image_width, height, if has_slices { slices } else { 1 }];
        let fits = size.iter().zip(most).all(|(size, most)| (1..=most).contains(size));
        ensure!(fits, CL_INVALID_IMAGE_SIZE, "the image's size {size:?} is not between 1 and {most:?}");

        let pitches = (description.image_row_pitch, if has_slices { description.image_slice_pitch } else { 0 });
        let whole = Rect::new([0; 3], [size[0] * element_size, size[1], size[2]], pitches);
        let (row_pitch, slice_pitch) = whole.map_err(|error| error.with_code(INVALID))?.pitches();
        ensure!(
            row_pitch % element_size == 0,
            INVALID,
            "the row pitch {row_pitch} is not a multiple of {element_size}"
        );
        ensure!(
            slice_pitch % row_pitch == 0,
            INVALID,
            "the slice pitch {slice_pitch} is not a multiple of {row_pitch}"
        );
        Ok(Self { kind, format, element_size, size, row_pitch, slice_pitch })
    }

    /// The same image with no gaps between its rows.
    pub fn packed(self) -> Self {
        let row_pitch = self.size[0] * self.element_size;
        Self { row_pitch, slice_pitch: row_pitch * self.size[1], ..self }
    }

    pub fn bytes(&self) -> usize {
        self.slice_pitch.saturating_mul(self.size[2])
    }

    pub fn has_slices(&self) -> bool {
        matches!(axes_of(self.kind), Ok((_, true)))
    }

    /// The slice pitch as queries and maps give it.
    pub fn reported_slice_pitch(&self) -> usize {
        if self.has_slices() { self.slice_pitch } else { 0 }
    }

    /// All of it, as calls give a region: the layers of a 1D array come second.
    pub fn region(&self) -> [usize; 3] {
        let [x, y, z] = self.size;
        if self.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { [x, z, y] } else { [x, y, z] }
    }

    pub fn whole(&self) -> Result<Rect> {
        self.bytes_of([0; 3], self.size)
    }

    pub fn rect(&self, given: ImageRegion) -> Result<Rect> {
        let (Some(origin), Some(region)) = (given.origin, given.region) else {
            fail!(CL_INVALID_VALUE, "the origin or the region is null");
        };
        // Calls give the layer of a 1D array second.
        let arrange =
            |[x, y, z]: [usize; 3]| if self.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { [x, z, y] } else { [x, y, z] };
        let size = arrange(self.size);
        let inside = (0..3).all(|axis| (1..=size[axis].saturating_sub(origin[axis])).contains(&region[axis]));
        ensure!(
            inside,
            CL_INVALID_VALUE,
            "the region {region:?} at {origin:?} is empty or outside an image of {size:?}"
        );
        self.bytes_of(arrange(origin), arrange(region))
    }

    /// The host's side of a transfer of `rect`, a region of this image.
    pub fn host_rect(&self, rect: &Rect, pitches: (usize, usize)) -> Result<Rect> {
        ensure!(self.has_slices() || pitches.1 == 0, CL_INVALID_VALUE, "a 1D or 2D image takes a slice pitch of 0");
        Rect::new([0; 3], rect.extent(), pitches)
    }

    fn bytes_of(&self, origin: [usize; 3], region: [usize; 3]) -> Result<Rect> {
        let scale = |[x, y, z]: [usize; 3]| [x * self.element_size, y, z];
        Rect::new(scale(origin), scale(region), (self.row_pitch, self.slice_pitch))
    }
}
