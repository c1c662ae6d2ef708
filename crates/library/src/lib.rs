//! The built-in functions.
//!
//! Each overload is built when a kernel first needs it. A *family* is a function that recognises some built-ins and writes
//! their IR. What takes a few operations is written there, and so needs no source. The rest is OpenCL C in the crate's
//! `opencl` folder, for scalars only: the family calls it for each component, and [`source`] compiles it a file at a
//! time.
//!
//! Accesses through the caller's pointers are always made by a family, where checks see them. Those of the OpenCL C are
//! trusted.

mod address_space;
mod atomic;
mod bits;
mod body;
mod collective;
mod convert;
mod image;
mod integer;
mod linker;
mod memory;
mod real;
mod relational;
mod source;
#[cfg(test)]
mod tests;
mod work_item;

use clarify_ir::{Builtin, Function, Inlining, Linkage, Overload, Values};

use body::{Body, Callee};

pub use linker::link;

/// Every real address is below this, and no private one is, even after a wild index.
pub const SHARED_END: u64 = 1 << 61;

/// A fault of the library, never of the program.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LibraryError(String);

/// Gives the results, or `None` for a built-in that is not of the family.
type Family = fn(&mut Body) -> Option<Values>;

const FAMILIES: &[Family] = &[
    work_item::define,
    collective::define,
    address_space::define,
    atomic::define,
    memory::define,
    convert::define,
    relational::define,
    image::define,
    bits::define,
    integer::define,
    real::define,
];

/// Whether [`link`] can give this overload a body, or it is `printf`.
pub fn supports(overload: &Overload) -> bool {
    overload.builtin == Builtin::Printf || define(overload).is_some()
}

/// The function, whose calls are indices into the list beside it.
fn define(overload: &Overload) -> Option<(Function, Vec<Callee>)> {
    FAMILIES.iter().find_map(|family| {
        let mut function = Function::import(overload.clone());
        function.linkage = Linkage::Internal;
        function.inlining = Inlining::Always;
        let mut body = Body::new(&mut function, overload);
        let results = family(&mut body)?;
        body.ret(&results);
        let callees = body.into_callees();
        Some((function, callees))
    })
}
