//! Turns the addresses that a launch touched into bytes of the objects that own them.

use clarify_api::Object;
use clarify_api::footprint::{Touch, Usage};
use clarify_cpu::Footprint;

use crate::arguments::Arguments;
use crate::memory::Memory;

pub fn touches(footprint: &Footprint, arguments: &Arguments) -> Vec<Touch> {
    let mut roots: Vec<&Memory> = arguments.objects().map(Memory::root).collect();
    roots.sort_by_key(|root| (root.address(), root.raw()));
    roots.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let lists =
        [(Usage::Read, &footprint.read), (Usage::Written, &footprint.written), (Usage::Updated, &footprint.updated)];
    let mut touches = Vec::new();
    for root in roots {
        let (memory, first, last) = (root.raw().addr(), root.address(), root.address() + root.size);
        // An SVM allocation has no handle, and goes by address.
        let origin = if memory == 0 { 0 } else { first };
        for (usage, ranges) in lists {
            let from_first = &ranges[ranges.partition_point(|range| range.end as usize <= first)..];
            touches.extend(from_first.iter().take_while(|range| (range.start as usize) < last).map(|range| Touch {
                memory,
                start: first.max(range.start as usize) - origin,
                end: last.min(range.end as usize) - origin,
                usage,
            }));
        }
    }
    touches
}
