//! What instrumented code tests, and what it tells the race detector.

use strum::{Display, EnumString};

/// What a [`Op::Check`] reports, with its details. Those of an image fault begin with the image's pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Check {
    /// `[i64 details...]`: a case of a rule that its own pass puts into words, by their numbers.
    #[strum(disabled)]
    Rule(u8, u8),
    /// `[i64 index, i64 length]`: a subscript leaves a member array or an inner dimension.
    Subscript,
    /// `[image, i32 x, i32 y, i32 z]`
    ImageReadOutside,
    ImageWriteOutside,
    /// `[image]`: the function does not suit the channel type.
    ImageChannelType,
    /// `[image]`
    ImageLinearInteger,
    /// `[image]`: a repeating sampler without normalized coordinates.
    ImageRepeatUnnormalized,
    /// `[image]`: integer coordinates with a normalized or linear sampler.
    ImageIntegerCoordinates,
    /// `[image]`: the image's flags do not let kernels read it, or write it.
    ImageNotReadable,
    ImageNotWritable,
    /// `[i32 origin]`: a value that was never written decides a branch.
    UnwrittenBranch,
    UnwrittenAddress,
    UnwrittenPrinted,
    /// `[i32 origin, pointer, i32 object, the unwritten bits of each component...]`, after a store to global memory.
    UnwrittenStored,
    /// `[i32 origin, i64 operands...]`: an operation makes a flawed value, which is no fault until it is used.
    FlawMade,
    /// `[i32 origin]`
    FlawedBranch,
    FlawedAddress,
    FlawedPrinted,
    FlawedStored,
    /// `[i64 the store's position, i64 its type, i64 the load's type]`: private bytes are loaded as another type.
    TypePunned,
    /// `[i32 sub-group local id]`: that work-item has not come to a function of the sub-group.
    SubGroupIncomplete,
    /// `[i32 sub-group local id]`: that work-item gives the sub-group's barrier other flags.
    SubGroupFlags,
    /// `[i64 id, i64 another's id]`: the work-items ask a broadcast for different sources.
    BroadcastDiffers,
    /// `[i64 id, i64 size]`: the source of a broadcast is not in the group.
    BroadcastOutside,
}

impl Check {
    pub fn is_unwritten(self) -> bool {
        matches!(
            self,
            Check::UnwrittenBranch | Check::UnwrittenAddress | Check::UnwrittenPrinted | Check::UnwrittenStored
        )
    }

    pub fn is_of_flaw(self) -> bool {
        use Check::*;
        matches!(self, FlawMade | FlawedBranch | FlawedAddress | FlawedPrinted | FlawedStored)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    /// `[slot address]`: the declaration of a variable is reached, and what it held no longer counts.
    Declare,
    /// `[pointer]`, for the launch's footprint.
    TouchRead,
    TouchWrite,
    TouchAtomic,
    /// `[pointer]`: an access that might race.
    Read,
    VolatileRead,
    /// It only seeds a compare-exchange retry loop.
    Seed,
    /// It is part of an asynchronous copy.
    CopyRead,
    /// `[pointer, values...]`
    Write,
    CopyWrite,
    /// `[pointer, i32 scope, i32 writes]`
    Atomic,
    /// `[pointer]`: comes before an atomic that might order other accesses.
    BeginAtomic,
    /// `[pointer, i32 scope, i32 writes, i32 reads, i32 order]`: comes after it.
    EndAtomic,
    /// `[pointer]`: a work-item might read a pixel that it wrote.
    PixelRead,
    PixelWrite,
    /// `[i32 flags, i32 order, i32 scope]`
    Fence,
    /// `[i32 flags]`: the sub-group passes a barrier.
    SubGroupBarrier,
    /// `[target, i64 its step, source, i64 its step, i64 count, i64 event]`: gives the `i64` event to wait for.
    Copy,
    /// `[i64 count]`: the whole group has come to wait for so many events.
    BeginWait,
    /// `[i64 event, i64 its index]`
    Wait,
    /// `[i32 idle]`: a round of a loop that waits has ended. Gives an `i32` that is not 0 if the launch is to end.
    Spin,
    /// `[pointer, i32 plane, i32 origin]`: these private or local bytes now hold that flaw, or none.
    KeepFlaw,
    /// `[pointer, i32 plane]`: gives that `i32` origin back.
    FindFlaw,
    /// `[pointer]`: an access through one of two arguments that share memory, of which one is `restrict`.
    AliasedRead,
    AliasedWrite,
    /// For a debugger: a statement begins.
    Statement,
    /// `[value]`: the variable that is declared at this place now holds it, so many bytes in.
    ShowValue,
    /// `[pointer]`: that variable lives there.
    ShowPlace,
    /// `[i64]`: one of the work-item's ids, so many bytes into the list of all.
    ShowId,
    /// For `--stats`: the operations of the tally with this number are performed.
    Tally,
    /// `[pointer, i32 space, i32 reads, i32 writes]`
    Traffic,
}

impl Event {
    pub fn is_touch(self) -> bool {
        matches!(self, Event::TouchRead | Event::TouchWrite | Event::TouchAtomic)
    }

    pub fn is_of_flaw(self) -> bool {
        matches!(self, Event::KeepFlaw | Event::FindFlaw)
    }

    pub fn is_for_debugger(self) -> bool {
        matches!(self, Event::Statement | Event::ShowValue | Event::ShowPlace | Event::ShowId)
    }

    /// It is for no check, and must change no finding.
    pub fn is_onlooker(self) -> bool {
        self.is_for_debugger() || matches!(self, Event::Tally | Event::Traffic)
    }

    pub fn is_for_race_detector(self) -> bool {
        !self.is_touch()
            && !self.is_of_flaw()
            && !self.is_onlooker()
            && !matches!(self, Event::Spin | Event::AliasedRead | Event::AliasedWrite)
    }
}
