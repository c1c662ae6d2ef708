//! What proofs may know of a launch's arguments.

use clarify_ir::Type;

use crate::compile::Linked;
use crate::{Argument, Buffer};

fn buffer(argument: &Argument) -> Option<&Buffer> {
    if let Argument::Buffer(buffer) = argument { Some(buffer) } else { None }
}

/// Each buffer that overlaps another, directly or not, with the one among them that starts lowest.
pub fn aliases(arguments: &[Argument]) -> Vec<(u32, u32)> {
    let buffers = (0..).zip(arguments).filter_map(|(index, argument)| Some((index, buffer(argument)?)));
    let mut buffers: smallvec::SmallVec<[_; 16]> = buffers.collect();
    buffers.sort_by_key(|(_, buffer)| buffer.address);
    let (mut aliases, mut first, mut end) = (Vec::new(), 0, 0);
    for (index, buffer) in buffers {
        if (buffer.address as u64) < end {
            aliases.push((index, first))
        } else {
            first = index
        }
        end = end.max(buffer.address as u64 + buffer.size);
    }
    aliases.sort_unstable();
    aliases
}

/// The bits at an offset in the launch block, as [`clarify_guard::Launch`] wants them.
pub fn argument_at(linked: &Linked, arguments: &[Argument], aliases: &[(u32, u32)], offset: u32, ty: Type) -> u64 {
    let offsets = &linked.arguments.offsets;
    let index = offsets.partition_point(|&start| start <= offset) - 1;
    match &arguments[index] {
        Argument::Bytes(bytes) => {
            let own = &bytes[(offset - offsets[index]) as usize..][..ty.bytes() as usize];
            own.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
        }
        Argument::Buffer(own) => {
            let first = aliases.iter().find(|alias| alias.0 as usize == index);
            let first = first.and_then(|alias| buffer(&arguments[alias.1 as usize])).unwrap_or(own);
            (own.address - first.address) as u64 + own.offset
        }
        Argument::Null | Argument::Local(_) | Argument::Image(_) | Argument::Sampler(_) => 0,
    }
}
