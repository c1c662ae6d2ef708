//! The memory of one replay. Each store has its whole size, but only the pages of its pieces are ever touched.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use clarify_api::sys::*;
use clarify_capture::{Argument, Bytes, Snapshot, View};
use clarify_cpu::Outcome;
use clarify_launch::{self as launch, Buffer, Image, Shadow};
use memmap2::{MmapMut, MmapOptions};

use crate::ledger::{Cause, Unwritten};

const UNWRITTEN: u8 = 0xff;

struct Planes {
    data: MmapMut,
    bits: MmapMut,
    tags: MmapMut,
    /// The launch was given its bits.
    is_shadowed: AtomicBool,
}

pub struct Memory<'a> {
    snapshot: &'a Snapshot,
    stores: Vec<Planes>,
}

fn narrow(bytes: &Bytes) -> std::ops::Range<usize> {
    bytes.start as usize..bytes.end as usize
}

impl<'a> Memory<'a> {
    /// `unwritten` has an entry for each store.
    pub fn new(snapshot: &'a Snapshot, mut data: &[u8], unwritten: &[Unwritten]) -> io::Result<Self> {
        let planes = |size: u64| {
            let plane = || MmapOptions::new().len(size.max(1) as usize).no_reserve_swap().map_anon();
            Ok(Planes { data: plane()?, bits: plane()?, tags: plane()?, is_shadowed: false.into() })
        };
        let mut stores: Vec<_> = snapshot.stores.iter().map(|store| planes(store.size)).collect::<io::Result<_>>()?;
        for (index, piece) in snapshot.pieces() {
            let planes = &mut stores[index];
            let given = data.split_off(..narrow(piece).len()).ok_or(io::ErrorKind::UnexpectedEof)?;
            planes.data[narrow(piece)].copy_from_slice(given);
            for (run, cause) in unwritten[index].within(piece) {
                planes.bits[narrow(&run)].fill(UNWRITTEN);
                cause.0.as_ref().inspect(|_| planes.tags[narrow(&run)].fill(cause.tag()));
            }
        }
        Ok(Self { snapshot, stores })
    }

    pub fn data(&self, view: &View) -> &[u8] {
        &self.stores[view.store].data[narrow(&view.bytes)]
    }

    /// Not 0 for each byte that is unwritten.
    pub fn bits(&self, view: &View) -> &[u8] {
        &self.stores[view.store].bits[narrow(&view.bytes)]
    }

    /// The parts of a view that were copied, counted from its start.
    pub fn pieces(&self, view: &View) -> impl Iterator<Item = std::ops::Range<usize>> + use<'a> {
        let Bytes { start, end } = view.bytes;
        let within = move |piece: &Bytes| piece.start.clamp(start, end) - start..piece.end.clamp(start, end) - start;
        self.snapshot.stores[view.store].pieces.iter().map(within).map(|it| narrow(&it)).filter(|it| !it.is_empty())
    }

    pub fn data_mut(&mut self, view: &View) -> &mut [u8] {
        &mut self.stores[view.store].data[narrow(&view.bytes)]
    }

    fn shadow(&self, view: &View, has_tags: bool) -> Shadow {
        let planes = &self.stores[view.store];
        planes.is_shadowed.store(true, Ordering::Relaxed);
        Shadow { bits: address(&planes.bits, view), tags: has_tags.then(|| address(&planes.tags, view)) }
    }

    /// For an argument to which the launch may store unwritten values.
    pub fn provide_shadow(&self, argument: usize) -> Option<Shadow> {
        let view = self.snapshot.arguments.get(argument)?.view()?;
        self.snapshot.stores[view.store].is_tracked.then(|| self.shadow(view, true))
    }

    pub fn argument(&self, argument: &Argument, unwritten: &[Unwritten]) -> Result<launch::Argument, String> {
        let shadow = |view: &View| {
            let mut runs = unwritten[view.store].within(&view.bytes).peekable();
            runs.peek().is_some().then(|| self.shadow(view, runs.any(|(_, cause)| cause.0.is_some())))
        };
        Ok(match *argument {
            Argument::Bytes(ref bytes) => launch::Argument::Bytes(bytes.clone()),
            Argument::Null => launch::Argument::Null,
            Argument::Local(size) => launch::Argument::Local(size),
            Argument::Sampler(flags) => launch::Argument::Sampler(flags),
            Argument::Buffer(ref view, offset) => launch::Argument::Buffer(Buffer {
                address: address(&self.stores[view.store].data, view),
                size: view.bytes.end - view.bytes.start,
                offset,
                readable: view.readable,
                writable: view.writable,
                is_fine_grained: self.snapshot.stores[view.store].is_fine_grained,
                shadow: shadow(view),
            }),
            Argument::Image(ref view, stored) => {
                let is_offered = ![CL_Rx, CL_RGx, CL_RGBx, CL_sRGB, CL_sRGBx].contains(&stored.channel_order);
                let shape = stored.image_shape().filter(|_| is_offered);
                let shape = shape.ok_or("has an image in a format that the built-in device lacks")?;
                let ([width, height, slices], [row_pitch, slice_pitch]) = (stored.size, stored.pitches);
                let (depth, layers) = if shape.kind == CL_MEM_OBJECT_IMAGE3D { (slices, 1) } else { (1, slices) };
                launch::Argument::Image(Image {
                    address: address(&self.stores[view.store].data, view),
                    row_pitch,
                    slice_pitch,
                    width,
                    height,
                    depth,
                    layers,
                    channel_order: stored.channel_order,
                    channel_type: stored.channel_type,
                    pixel_bytes: shape.element_size as u32,
                    readable: view.readable,
                    writable: view.writable,
                    shadow: shadow(view),
                })
            }
        })
    }

    /// Takes note of what a whole launch has written, and of what it has left unwritten.
    pub fn settle(&self, outcome: &Outcome, unwritten: &mut [Unwritten]) {
        let mut causes = vec![Cause::default(); 1 << u8::BITS];
        let earlier = unwritten.iter().flat_map(|it| it.within(&(0..u64::MAX))).map(|(_, cause)| cause.clone());
        for cause in earlier.chain(outcome.tagged.iter().map(|(_, store)| Cause(Some(store.clone())))) {
            let tag = usize::from(cause.tag());
            causes[tag] = cause;
        }
        for (_, view) in self.snapshot.outputs() {
            let (planes, unwritten) = (&self.stores[view.store], &mut unwritten[view.store]);
            for piece in self.pieces(view).filter(|_| planes.is_shadowed.load(Ordering::Relaxed)) {
                let mut at = view.bytes.start + piece.start as u64;
                unwritten.write(&(at..at + piece.len() as u64));
                for bits in self.bits(view)[piece].chunk_by(|a, b| a == b) {
                    let run = at..at + bits.len() as u64;
                    for tags in planes.tags[narrow(&run)].chunk_by(|a, b| a == b).take_while(|_| bits[0] == UNWRITTEN) {
                        unwritten.add(at..at + tags.len() as u64, causes[usize::from(tags[0])].clone());
                        at += tags.len() as u64;
                    }
                    at = run.end;
                }
            }
        }
    }
}

fn address(plane: &MmapMut, view: &View) -> usize {
    plane.as_ptr().expose_provenance() + view.bytes.start as usize
}
