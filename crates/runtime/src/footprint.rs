//! Turns the addresses that a launch touched into bytes of the objects that own them.

use std::ops::Range;

use clarify_api::Object;
use clarify_api::footprint::{Touch, Usage};
use clarify_cpu::Footprint;

use crate::arguments::Arguments;
use crate::kernel::Kernel;
use crate::memory::Memory;

/// Addresses, and what a [`Touch`] calls the first of them.
pub struct Owned {
    addresses: Range<usize>,
    memory: usize,
    start: usize,
}

/// What a launch may touch.
pub fn owners(kernel: &Kernel, arguments: &Arguments) -> Vec<Owned> {
    let mut stores: Vec<&Memory> = arguments.objects().map(Memory::store).collect();
    stores.sort_by_key(|store| (store.address(), store.raw()));
    stores.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let stores = stores.into_iter().map(|store| {
        let (memory, first) = (store.raw().addr(), store.address());
        // An SVM allocation has no handle, and goes by address.
        Owned { addresses: first..first + store.size, memory, start: if memory == 0 { first } else { 0 } }
    });
    let variables = kernel.attachment.code.variables().map(|(address, bytes)| Owned {
        addresses: address as usize..(address + bytes.end - bytes.start) as usize,
        memory: kernel.attachment.program.raw().addr(),
        start: bytes.start as usize,
    });
    stores.chain(variables).collect()
}

pub fn touches(footprint: &Footprint, owners: &[Owned]) -> Vec<Touch> {
    let lists =
        [(Usage::Read, &footprint.read), (Usage::Written, &footprint.written), (Usage::Updated, &footprint.updated)];
    let mut touches = Vec::new();
    for &Owned { addresses: Range { start: first, end: last }, memory, start } in owners {
        for (usage, ranges) in lists {
            let from_first = &ranges[ranges.partition_point(|range| range.end as usize <= first)..];
            touches.extend(from_first.iter().take_while(|range| (range.start as usize) < last).map(|range| Touch {
                memory,
                start: first.max(range.start as usize) - first + start,
                end: last.min(range.end as usize) - first + start,
                usage,
            }));
        }
    }
    touches
}
