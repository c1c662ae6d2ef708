//! Explains why the work-items of a group have not met at one barrier.

use clarify_ir::Type;
use clarify_ir::ordering::ALL_FENCES;

use super::{Call, Host, read_bits};
use crate::gang::FINISHED;
use crate::layout::memory_map::Header;
use crate::layout::partition::Order;
use crate::run::faults::{Absence, Fault};

impl Host<'_> {
    /// Finds a work-item that waits at a barrier, and one that does not do the same. Once for each group.
    pub fn diverged(&mut self, call: Call) -> u64 {
        if self.watch.last_diverged.replace(call.group) == Some(call.group) {
            return 0;
        }
        let partition = self.launch.partition;
        let (size, width) = (partition.size_of(call.group, self.launch.range), u64::from(partition.arrangement.width));
        let row = if partition.arrangement.order == Order::Rows { size[0] } else { size.iter().product() };
        let arrival = |item: u64| {
            let (gang, lane) = (item / row * row.div_ceil(width) + item % row / width, item % row % width);
            let frame = self.places.frames + gang * self.launch.variant.frame_bytes;
            // SAFETY: each gang of the group has a frame, which begins with these.
            let field = |field: Header, ty| unsafe { read_bits(frame + field as u64, ty) };
            let region = field(Header::Region, Type::I32) as u32;
            let [is_absent, dissents] =
                [Header::Absent, Header::Dissenting].map(|it| field(it, Type::I64) >> lane & 1 != 0);
            // The frame has only the first lane's flags, so any others stand for those of a lane that dissents.
            let signature = field(Header::Signature, Type::I32) as u32 ^ if dissents { ALL_FENCES } else { 0 };
            (region != FINISHED && (dissents || !is_absent)).then_some((region, signature))
        };
        let items = 0..size.iter().product();
        let Some((waiting, (region, signature))) = items.clone().find_map(|item| Some((item, arrival(item)?))) else {
            return 0;
        };
        let Some(other) = items.into_iter().find(|&item| arrival(item) != Some((region, signature))) else { return 0 };
        let how = match arrival(other) {
            None => Absence::Elsewhere,
            Some((theirs, _)) if theirs != region => Absence::AtBarrierBefore(theirs),
            Some((_, theirs)) if (theirs ^ signature) & ALL_FENCES != 0 => Absence::OtherFlags,
            Some(_) => Absence::OtherRound,
        };
        let [waiting, other] = [waiting, other].map(|item| self.launch.global_id(call.group, item as u32));
        self.observed.faults.record(call.number, waiting, Fault::Diverged { region, other, how });
        0
    }
}
