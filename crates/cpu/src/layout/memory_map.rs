//! Where compiled code finds things.
//!
//! Each thread that serves a launch has a *launch block* (the [`Field`]s, the arguments, then a [`Record`] for each
//! object), the work-group's local memory, and a *frame* for each gang (its place in the kernel, its cells, then its
//! private memory).

use clarify_guard::{Object, Objects};
use clarify_ir::{FuncRef, Kernel, Module, ParamKind, Slot, Type, Value, ValueDef};
use clarify_launch::Image;
use clarify_library::SHARED_END;
use rustc_hash::FxHashMap;

/// A private address is this plus an offset into the work-item's private memory.
pub const PRIVATE_START: u64 = 1 << 62;
/// Room that faulty private accesses are sent to.
pub const PRIVATE_SINK: u64 = PRIVATE_START;
const SINK_BYTES: u64 = 256;

/// The alignment of buffers, local objects and frames: that of the widest vector type.
pub const OBJECT_ALIGN: u64 = 128;
/// Left unused after each variable, so that a small overrun is seen even through a pointer of unknown origin.
pub const GAP: u64 = 16;

/// The start of a launch block. Each has a 64-bit word for each of three dimensions; the others begin with the first.
#[derive(Clone, Copy)]
pub enum Field {
    GlobalSize,
    LocalSize,
    NumGroups,
    GlobalOffset,
    WorkDim,
    Frames,
    /// Rows of [`ROW_BYTES`], through which vectors pass to and from the host.
    Scratch,
    /// Words that compiled code keeps up to date for the host: see [`Passed`].
    Counters,
    /// The start and size of the shadows of all local objects.
    LocalShadows,
    /// The start and size of the local objects themselves.
    LocalMemory,
    /// Two words, through which the gangs of a group pass the result of a collective function.
    Totals,
    /// The address of the word that names the loop which the thread is in.
    Whereabouts,
    HostFunction,
    HostState,
}

impl Field {
    const END: u32 = (Field::HostState as u32 + 1) * 24;

    pub fn offset(self, dimension: u8) -> u32 {
        self as u32 * 24 + u32::from(dimension) * 8
    }
}

/// The first counters, as offsets. They tell of the barriers that have passed since the host last cleared them.
#[derive(Clone, Copy)]
pub enum Passed {
    /// The region after the last of them.
    Last = 0,
    /// Likewise for those with any flag.
    LastFencing = 8,
    Flags = 16,
}

/// The counter that is not 0 while the host keeps a flaw.
pub const KEPT_FLAWS: u64 = 24;
/// The counter that holds the lanes, if any, in which the debugger is to stop as the host returns.
pub const TRAP: u64 = 32;

/// Then come two for each site that notes a footprint: the start and end of the bytes last touched.
pub fn open_run_offset(site: usize) -> u64 {
    TRAP + 8 + 16 * site as u64
}

/// The start of a frame, as offsets.
#[derive(Clone, Copy)]
pub enum Header {
    /// The `u32` index of the region that the gang runs next.
    Region = 0,
    /// The `u32` signature of the barrier that it waits at.
    Signature = 4,
    /// A `u64` with a bit for each work-item that has not come with it.
    Absent = 8,
    /// Likewise for those of them that have come, but with other flags.
    Dissenting = 16,
    End = 24,
}

/// Holds the widest gang's 64-bit values.
pub const ROW_BYTES: usize = 512;

/// The 64-bit words that describe an object. A size is 0 where the object's flags forbid that use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record {
    Start,
    ReadableSize,
    WritableSize,
    UpdatableSize,
    ShadowOffset,
}

impl Record {
    pub const BYTES: u32 = 40;

    pub fn offset(self) -> u32 {
        self as u32 * 8
    }
}

/// Where each argument lies in the launch block.
#[derive(Clone)]
pub struct ArgumentLayout {
    pub offsets: Vec<u32>,
    /// Where the records begin.
    pub end: u32,
}

impl ArgumentLayout {
    pub fn new(kernel: &Kernel) -> ArgumentLayout {
        let mut end = Field::END;
        let mut place = |kind: ParamKind| {
            let size = match kind {
                ParamKind::Numbers { size, .. } | ParamKind::Aggregate { size, .. } => size.next_multiple_of(8),
                ParamKind::Pointer { .. } | ParamKind::Sampler => 8,
                // Only its address is kept there, but proofs name each field by an offset.
                ParamKind::Image(..) => size_of::<Image>() as u32,
            };
            end += size;
            end - size
        };
        let offsets = kernel.params.iter().map(|param| place(param.kind)).collect();
        ArgumentLayout { offsets, end }
    }
}

/// No function is recursive, so every slot can have an address of its own.
pub struct PrivateLayout {
    addresses: FxHashMap<(FuncRef, Slot), u64>,
    /// For one work-item.
    pub bytes: u64,
    /// From a slot to its shadow, and from that to its tags.
    pub shadow_offset: u64,
}

impl PrivateLayout {
    pub fn new() -> PrivateLayout {
        PrivateLayout { addresses: FxHashMap::default(), bytes: SINK_BYTES, shadow_offset: 0 }
    }

    /// Turns the addresses of these objects' slots into constants, which inlining can no longer change.
    pub fn bind(&mut self, module: &mut Module, objects: &Objects) {
        let mut functions = Vec::new();
        for &object in objects.all() {
            let Object::Slot(id, slot) = object else { continue };
            let function = &mut module.functions[id];
            let offset = self.bytes.next_multiple_of(function.slots[slot].align.max(4).into());
            self.bytes = offset.saturating_add(function.slots[slot].size).saturating_add(GAP).min(SHARED_END) & !3;
            self.addresses.insert((id, slot), PRIVATE_START + offset);
            let [symbolic, fixed]: [Value; 2] = [ValueDef::SlotAddress(slot), ValueDef::Const(PRIVATE_START + offset)]
                .map(|def| function.fixed(Type::Ptr, def));
            function.replace(symbolic, fixed);
            functions.push(id);
        }
        functions.dedup();
        functions.into_iter().for_each(|id| module.functions[id].resolve_aliases());
    }

    /// So many copies of the slots that are bound so far.
    pub fn reserve_shadows(&mut self, copies: u64) {
        self.shadow_offset = self.bytes - SINK_BYTES;
        self.bytes = (self.bytes + copies * self.shadow_offset).min(SHARED_END);
    }

    /// `None` for a slot that optimisation removed before it had to be bound.
    pub fn address(&self, function: FuncRef, slot: Slot) -> Option<u64> {
        self.addresses.get(&(function, slot)).copied()
    }
}
