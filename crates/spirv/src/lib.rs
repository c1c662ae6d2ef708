//! From SPIR-V to the IR.
//!
//! Real modules often fail validation, so only what lowering relies on is checked, and the IR's verifier judges the rest.
//! A module is untrusted: whatever is wrong with it ends in an [`Error`].

#[macro_use]
mod error;

mod body;
mod constants;
mod debug;
mod index;
mod kernel;
pub mod limits;
mod narrow;
mod positions;
mod speculation;
mod stream;
pub mod support;
mod symbols;
mod types;

use std::collections::BTreeMap;
use std::fmt;

use clarify_ir::Module;
pub use error::{Error, Result};
use index::Index;
use rspirv::spirv::{Capability, Op};
use stream::Stream;
pub use stream::is_spirv;
use symbols::Symbols;

/// The bytes that a program has given for specialisation constants, by their ids.
pub type Specialisation = BTreeMap<u32, Vec<u8>>;

pub enum Need {
    /// Of SPIR-V: major and minor.
    Version((u8, u8)),
    /// A feature or extension of OpenCL, with what in the module asks for it.
    Option(&'static str, String),
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Need::Version((major, minor)) => write!(f, "SPIR-V {major}.{minor}"),
            Need::Option(name, _) => f.write_str(name),
        }
    }
}

/// A module whose instructions all have their grammar's form.
pub struct Spirv(Stream);

impl Spirv {
    pub fn parse(bytes: &[u8]) -> Result<Spirv> {
        Stream::parse(bytes).map(Spirv)
    }

    fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.0.all(Op::Capability).filter_map(|inst| Capability::from_u32(*inst.operands.first()?))
    }

    fn extensions(&self) -> impl Iterator<Item = String> {
        self.0.all(Op::Extension).map(|inst| inst.text(0))
    }

    /// What it asks of a device.
    pub fn needs(&self) -> Vec<Need> {
        let of_capability = |it| Some(Need::Option(support::needs(it)?, format!("the capability {it:?}")));
        let of_extension = |it: String| Some(Need::Option(support::extension_needs(&it)?, it));
        let mut needs = vec![Need::Version(self.0.version)];
        for need in self.capabilities().filter_map(of_capability).chain(self.extensions().filter_map(of_extension)) {
            if needs.iter().all(|known| known.to_string() != need.to_string()) {
                needs.push(need);
            }
        }
        needs
    }

    /// Those of its needs that a device does not meet, given its latest SPIR-V and its features and extensions.
    pub fn lacking(&self, latest: Option<(u8, u8)>, offers: impl Fn(&str) -> bool) -> Vec<Need> {
        let mut needs = self.needs();
        needs.retain(|need| match *need {
            Need::Version(version) => latest < Some(version),
            Need::Option(name, _) => latest.is_some() && !offers(name),
        });
        needs
    }

    /// The size in bytes of each specialisation constant, by its id.
    pub fn specialisable(&self) -> Result<BTreeMap<u32, usize>> {
        Ok(constants::specialisable(&Index::new(&self.0)?))
    }

    /// Finds what is wrong with it for any device. What Clarify cannot lower may be right, and is passed.
    pub fn check(&self) -> Result<()> {
        support::check_for_opencl(&self.0)?;
        Index::new(&self.0)?;
        let is_known = support::check(&self.0).is_ok();
        is_known.then(|| self.lower(&Specialisation::new(), false)).transpose().map(drop)
    }

    /// If the module `is_whole`, nothing else will be linked to it, and only what its kernels use is lowered.
    pub fn lower(&self, specialisation: &Specialisation, is_whole: bool) -> Result<Module> {
        support::check(&self.0)?;
        let index = Index::new(&self.0)?;
        let mut symbols = Symbols::new(&index, specialisation);
        for entry in &index.entry_points {
            let kernel = kernel::describe(&mut symbols, entry).map_err(|error| error.at(entry))?;
            symbols.module.kernels.push(kernel);
        }
        if !is_whole {
            symbols.add_exports()?;
        }
        while let Some((id, reference)) = symbols.undefined.pop_front() {
            body::define(&mut symbols, id, reference)?;
        }
        let module = symbols.into_module()?;
        clarify_ir::verify(&module).map_err(Error::from)?;
        Ok(module)
    }
}
