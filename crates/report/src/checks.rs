//! The groups of rules that a run can switch on.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Checks: u8 {
        const SOURCE = 1;
        const HOST = 1 << 1;
        const BOUNDS = 1 << 2;
        const RACES = 1 << 3;
        const UNINIT = 1 << 4;
    }
}
