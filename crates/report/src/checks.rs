//! The groups of rules that a run can switch on.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Checks: u16 {
        const SOURCE = 1;
        const HOST = 1 << 1;
        const BOUNDS = 1 << 2;
        const RACES = 1 << 3;
        const UNINIT = 1 << 4;
        const VALUES = 1 << 5;
    }
}

impl Checks {
    /// The groups that need no replay over a vendor's driver.
    pub const WITHOUT_REPLAY: Self = Self::SOURCE.union(Self::HOST).union(Self::BOUNDS);

    /// `nan-origin`, which has an option of its own and is no part of `all`: a NaN is defined behaviour.
    pub const NAN: Self = Self::from_bits_retain(1 << 6);

    /// `driver-dependent-result`, which has an option of its own too.
    pub const VARY: Self = Self::from_bits_retain(1 << 7);

    /// Those that watch kernels as they run.
    pub const IN_KERNELS: Self =
        Self::all().difference(Self::SOURCE.union(Self::HOST)).union(Self::NAN).union(Self::VARY);

    /// These two find nothing, but like checks they change how kernels are compiled: to count for `--stats`, and for a debugger.
    pub const STATS: Self = Self::from_bits_retain(1 << 8);
    pub const DEBUG: Self = Self::from_bits_retain(1 << 9);

    /// The name of each group, as `--checks` or its own option spells it.
    fn names(self) -> impl Iterator<Item = String> {
        let optional = [(Self::NAN, "nan"), (Self::VARY, "vary")].into_iter().filter(move |it| self.contains(it.0));
        self.iter_names().map(|(name, _)| name).chain(optional.map(|it| it.1)).map(str::to_lowercase)
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.names().collect();
        if names.is_empty() { f.write_str("none") } else { f.write_str(&names.join(", ")) }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a group of checks: give `all`, `none`, or a comma list of {all}", all = Checks::all())]
pub struct UnknownCheck(String);

impl FromStr for Checks {
    type Err = UnknownCheck;

    fn from_str(list: &str) -> Result<Self, UnknownCheck> {
        let group = |name: &str| Self::from_name(&name.to_uppercase()).ok_or_else(|| UnknownCheck(name.to_owned()));
        match list {
            "all" => Ok(Self::all()),
            "none" => Ok(Self::empty()),
            _ => list.split(',').map(str::trim).map(group).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_parse_and_print() {
        assert_eq!("all".parse(), Ok(Checks::all()));
        assert_eq!("none".parse(), Ok(Checks::empty()));
        assert_eq!("races,bounds".parse::<Checks>().unwrap().to_string(), "bounds, races");
        assert_eq!("bounds,rases".parse::<Checks>(), Err(UnknownCheck("rases".into())));
        assert!("".parse::<Checks>().is_err());
    }
}
