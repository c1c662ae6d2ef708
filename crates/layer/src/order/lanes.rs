//! Gives each command its clock, from its queue and its wait list.

use clarify_report::journal;

use super::clock::{Clock, Known, Stamp};
use crate::command::Position;
use crate::objects::ObjectId;

/// How many commands can be told apart while none of them precedes another. It bounds the size of every clock.
const MOST_LANES: usize = 1024;
const FEW_LANES: usize = 32;

/// What a queue adds to the clocks of its commands.
#[derive(Default)]
pub struct QueueClocks {
    /// Its commands so far.
    pub all: Clock,
    /// Its last barrier.
    fence: Clock,
}

#[derive(Default)]
pub struct Lanes {
    /// Each lane's last command, and the queue of that.
    ends: Vec<(Stamp, ObjectId)>,
    commands: u64,
}

impl Lanes {
    /// Makes `clock`, which holds a command's wait list, the whole clock of that command.
    pub fn add(
        &mut self,
        clock: &mut Clock,
        (queue, clocks): (ObjectId, &mut QueueClocks),
        position: Position,
        known: &Known,
    ) -> Stamp {
        clock.join(if position.after_earlier { &clocks.all } else { &clocks.fence }, known);
        self.commands += 1;
        let stamp = Stamp { lane: self.choose(clock, queue, known), number: self.commands };
        match self.ends.get_mut(stamp.lane) {
            Some(end) => *end = (stamp, queue),
            None => self.ends.push((stamp, queue)),
        }
        clock.add(stamp);
        if position.after_earlier {
            clocks.all.clone_from(clock);
        } else {
            clocks.all.join(clock, known);
        }
        if position.before_later {
            clocks.fence.clone_from(clock);
        }
        stamp
    }

    /// A lane whose last command precedes the new one. Other queues keep theirs for their own next commands.
    fn choose(&self, clock: &Clock, queue: ObjectId, known: &Known) -> usize {
        let own = clock.stamps().iter().find(|&&stamp| self.ends[stamp.lane] == (stamp, queue));
        // Taking over a lane adds an edge, which would hide that only a callback orders the two commands.
        let complete = if self.ends.len() < FEW_LANES { &known.proven } else { &known.waited };
        let idle = || self.ends.iter().map(|(end, _)| end).find(|&&end| complete.covers(end));
        match own.or_else(idle) {
            Some(end) => end.lane,
            None if self.ends.len() < MOST_LANES => self.ends.len(),
            // An edge that the program lacks can hide a fault, but not invent one.
            None => {
                journal::not_checked(format!("the order of more than {MOST_LANES} commands that may run at once"));
                self.commands as usize % MOST_LANES
            }
        }
    }
}
