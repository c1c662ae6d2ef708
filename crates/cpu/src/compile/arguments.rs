//! What proofs may know of a launch's arguments.

use std::mem::offset_of;

use clarify_ir::Type;
use clarify_launch::{Argument, Image};
use clarify_solver::Memory;

use crate::compile::Linked;

/// Each buffer or image that overlaps another, directly or not, with the one among them that starts lowest.
pub fn aliases(arguments: &[Argument]) -> Vec<(u32, u32)> {
    let memories = (0..).zip(arguments).filter_map(|(index, argument)| Some((index, argument.addresses()?)));
    let mut memories: smallvec::SmallVec<[_; 16]> = memories.collect();
    memories.sort_by_key(|(_, addresses)| addresses.start);
    let (mut aliases, mut first, mut end) = (Vec::new(), 0, 0);
    for (index, addresses) in memories {
        if addresses.start < end {
            aliases.push((index, first))
        } else {
            first = index
        }
        end = end.max(addresses.end);
    }
    aliases.sort_unstable();
    aliases
}

/// The bits at an offset in the launch block, as [`clarify_solver::Bindings`] wants them.
pub fn argument_at(linked: &Linked, arguments: &[Argument], aliases: &[(u32, u32)], offset: u32, ty: Type) -> u64 {
    let offsets = &linked.arguments.offsets;
    let index = offsets.partition_point(|&start| start <= offset) - 1;
    let field = (offset - offsets[index]) as usize;
    let distance = |address| distance(arguments, aliases, index, address);
    match &arguments[index] {
        Argument::Buffer(buffer) => distance(buffer.address) + buffer.offset,
        Argument::Image(image) if field == offset_of!(Image, address) => distance(image.address),
        Argument::Image(image) => measure(image, field),
        other => other.bits_at(field, ty),
    }
}

pub fn memory_of(arguments: &[Argument], aliases: &[(u32, u32)], index: usize) -> Memory {
    let start = arguments[index].buffer().map_or(0, |buffer| distance(arguments, aliases, index, buffer.address));
    Memory::of(&arguments[index], start)
}

/// From the start of the argument that stands for another's memory.
fn distance(arguments: &[Argument], aliases: &[(u32, u32)], index: usize, address: usize) -> u64 {
    let first = aliases.iter().find(|alias| alias.0 as usize == index);
    first.and_then(|alias| arguments[alias.1 as usize].addresses()).map_or(0, |first| address as u64 - first.start)
}

fn measure(image: &Image, field: usize) -> u64 {
    let fields = [
        (offset_of!(Image, row_pitch), image.row_pitch),
        (offset_of!(Image, slice_pitch), image.slice_pitch),
        (offset_of!(Image, width), image.width.into()),
        (offset_of!(Image, height), image.height.into()),
        (offset_of!(Image, depth), image.depth.into()),
        (offset_of!(Image, layers), image.layers.into()),
    ];
    fields.into_iter().find(|&(at, _)| at == field).expect("no address or branch rests on another field").1
}
