//! What a built-in does, as far as any pass needs to know.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Uses: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
        /// An atomic read-modify-write.
        const ATOMIC = 1 << 2;
    }
}

impl Uses {
    pub const READ_WRITE: Self = Self::READ.union(Self::WRITE);
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// The members of a work-group take part in it together.
        const WORK_GROUP = 1;
        const SUB_GROUP = 1 << 1;
        /// It orders their memory, as its flags say.
        const BARRIER = 1 << 2;
        /// It is given a memory scope, and so can tell which work-items are in one group.
        const SCOPED = 1 << 3;
        /// An unwritten operand is a fault. Without this, it only makes the results unwritten.
        const DEMANDS_WRITTEN = 1 << 4;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// What it does through a pointer or image that is its first parameter, and through any other.
    pub first: Uses,
    pub others: Uses,
    pub effects: Effects,
}

impl Row {
    pub const PURE: Row = Row::uses(Uses::empty(), Uses::empty());

    pub const fn uses(first: Uses, others: Uses) -> Row {
        Row { first, others, effects: Effects::empty() }
    }

    pub const fn with(self, effects: Effects) -> Row {
        Row { effects: self.effects.union(effects), ..self }
    }

    pub fn is_collective(self) -> bool {
        self.effects.intersects(Effects::WORK_GROUP | Effects::SUB_GROUP)
    }
}
