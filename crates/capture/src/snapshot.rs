//! What a launch was given. Its data lie apart: the pieces of each store in turn, end to end.

use clarify_api::conditions::{ImageShape, axes_of, element_size};
use clarify_api::sys::*;
use clarify_launch::{HostCall, Range, Window};
use clarify_report::Location;
use serde::{Deserialize, Serialize};

/// No device has so much memory, or so many work-items in a group or in a window.
const LARGEST_STORE: u64 = 1 << 40;
const LARGEST_GROUP: u64 = 1 << 14;
const LARGEST_WINDOW: u64 = 1 << 24;

pub type Bytes = std::ops::Range<u64>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub kernel: String,
    pub range: Range,
    /// If there are any, the data serve only the work-items in these.
    pub windows: Vec<Window>,
    pub sub_group_size: u32,
    /// The host has asked the driver for the sizes that it would choose, and so may rely on them.
    pub knows_sub_group_size: bool,
    pub knows_local_size: bool,
    pub arguments: Vec<Argument>,
    pub stores: Vec<Store>,
    pub launched: Option<Location>,
    pub program_created: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    Bytes(Vec<u8>),
    Null,
    Local(u64),
    /// The `CLK_*` flags.
    Sampler(u32),
    /// With where in the view the kernel's pointer points.
    Buffer(View, u64),
    Image(View, Shape),
}

/// The part of a store that an argument stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub store: usize,
    pub bytes: Bytes,
    /// What its flags allow a kernel.
    pub readable: bool,
    pub writable: bool,
    /// The kernel may change it.
    pub is_output: bool,
}

/// An [`ImageShape`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub kind: cl_mem_object_type,
    pub channel_order: cl_channel_order,
    pub channel_type: cl_channel_type,
    pub size: [u32; 3],
    pub pitches: [u64; 2],
}

/// The memory of a buffer, an image or an SVM allocation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Store {
    pub size: u64,
    /// The bytes that were copied. The launch touches no others.
    pub pieces: Vec<Bytes>,
    pub unwritten: Vec<Bytes>,
    /// If not, the host can use it unseen.
    pub is_tracked: bool,
    pub is_fine_grained: bool,
    pub created: Option<Location>,
}

impl Argument {
    pub fn view(&self) -> Option<&View> {
        if let Argument::Buffer(view, _) | Argument::Image(view, _) = self { Some(view) } else { None }
    }
}

impl Shape {
    pub fn new(shape: &ImageShape) -> Shape {
        Shape {
            kind: shape.kind,
            channel_order: shape.format.image_channel_order,
            channel_type: shape.format.image_channel_data_type,
            size: shape.size.map(|side| side as u32),
            pitches: [shape.row_pitch as u64, shape.slice_pitch as u64],
        }
    }

    /// `None` if there can be no such image.
    pub fn image_shape(&self) -> Option<ImageShape> {
        let format =
            cl_image_format { image_channel_order: self.channel_order, image_channel_data_type: self.channel_type };
        let ([row_pitch, slice_pitch], size) = (self.pitches.map(|it| it as usize), self.size.map(|it| it as usize));
        let (element_size, (has_height, has_slices)) = (element_size(format).ok()?, axes_of(self.kind).ok()?);
        let is_laid_out = row_pitch >= size[0] * element_size && slice_pitch >= row_pitch.checked_mul(size[1])?;
        (is_laid_out && !size.contains(&0) && (has_height || size[1] == 1) && (has_slices || size[2] == 1))
            .then_some(ImageShape { kind: self.kind, format, element_size, size, row_pitch, slice_pitch })
    }
}

impl Snapshot {
    /// Each with its store, in the order of the data.
    pub fn pieces(&self) -> impl Iterator<Item = (usize, &Bytes)> {
        self.stores.iter().enumerate().flat_map(|(index, store)| store.pieces.iter().map(move |piece| (index, piece)))
    }

    pub fn data_bytes(&self) -> u64 {
        self.pieces().fold(0, |sum, (_, piece)| sum.saturating_add(piece.end - piece.start))
    }

    /// Each with the index of its argument.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, &View)> {
        let views = self.arguments.iter().enumerate().filter_map(|(index, argument)| Some((index, argument.view()?)));
        views.filter(|(_, view)| view.is_output)
    }

    pub fn locate(&self, call: HostCall) -> Option<Location> {
        match call {
            HostCall::Launch => self.launched.clone(),
            HostCall::Creation(index) => self.stores[self.arguments.get(index)?.view()?.store].created.clone(),
            HostCall::ProgramCreation => self.program_created.clone(),
        }
    }

    /// What keeps it from describing a launch with so much data.
    pub(crate) fn fault(&self, data_bytes: u64) -> Option<&'static str> {
        let fits = |bytes: &Bytes, store: &Store| bytes.start <= bytes.end && bytes.end <= store.size;
        let is_whole = |store: &Store| {
            store.size <= LARGEST_STORE && store.pieces.iter().chain(&store.unwritten).all(|it| fits(it, store))
        };
        let has_room = |argument: &Argument| {
            let Some(view) = argument.view() else { return true };
            let needed = match argument {
                Argument::Image(_, shape) => shape.image_shape().map(|shape| shape.bytes() as u64),
                &Argument::Buffer(_, offset) => Some(offset),
                _ => None,
            };
            self.stores.get(view.store).is_some_and(|store| fits(&view.bytes, store))
                && needed.is_some_and(|needed| needed <= view.bytes.end - view.bytes.start)
        };
        match () {
            () if !self.has_valid_range() => Some("its sizes are those of no launch"),
            () if !self.stores.iter().all(is_whole) => Some("some bytes lie outside their buffer"),
            () if !self.arguments.iter().all(has_room) => Some("an argument lies outside its memory"),
            () if self.data_bytes() != data_bytes => Some("it does not have the data that it lists"),
            () => None,
        }
    }

    fn has_valid_range(&self) -> bool {
        let Range { dimensions, offset, global, local } = self.range;
        let is_at_most = |sizes: [u64; 3], most| (1..=most).contains(&sizes.into_iter().fold(1, u64::saturating_mul));
        let is_inside = |window: &Window| {
            (0..3).all(|d| window.end[d] <= global[d])
                && is_at_most(std::array::from_fn(|d| window.end[d].saturating_sub(window.first[d])), LARGEST_WINDOW)
        };
        (1..=3).contains(&dimensions)
            && is_at_most(global, i64::MAX as u64)
            && local.is_none_or(|local| is_at_most(local, LARGEST_GROUP))
            && (0..3).all(|d| offset[d].checked_add(global[d]).is_some())
            && self.windows.len() <= 3
            && self.windows.iter().all(is_inside)
    }
}
