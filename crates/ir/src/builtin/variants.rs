//! What tells the members of a family of built-ins apart.

use strum::EnumString;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
pub enum Rounding {
    #[strum(serialize = "rte")]
    NearestEven,
    #[strum(serialize = "rtz")]
    ToZero,
    #[strum(serialize = "rtp")]
    Up,
    #[strum(serialize = "rtn")]
    Down,
}

/// How the elements of a vector lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    Plain,
    Halves,
    /// Aligned as a whole vector of halves.
    AlignedHalves,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Combiner {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicForm {
    /// That of OpenCL C 1.x, on plain integers.
    Legacy,
    /// That of C11, with the default order and scope.
    Implicit,
    Explicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum AtomicFunction {
    Init,
    Load,
    Store,
    #[strum(serialize = "exchange", serialize = "xchg")]
    Exchange,
    #[strum(serialize = "compare_exchange_strong", serialize = "compare_exchange_weak", serialize = "cmpxchg")]
    CompareExchange,
    FlagTestAndSet,
    FlagClear,
    Inc,
    Dec,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Min,
    Max,
}
