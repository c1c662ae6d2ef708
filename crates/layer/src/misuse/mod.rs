//! The rules about single calls and the lives of objects: `use-after-release`, `api-error`,
//! `argument-type`, `kernel-arg-race`, `leak`.

mod argument_type;
mod codes;
mod conditions;
mod errors;
mod handles;
mod kernels;
mod leaks;
mod numpy;
mod svm;
mod withheld;

use crate::Check;

/// Implements [`Check`] for a type by its method `around`, which is generic over the entry points.
macro_rules! around_every_call {
    (($check:ty) $($mark:tt $version:literal $name:ident $parameters:tt $status:tt -> $returned:ty;)*) => {
        impl $crate::Check for $check {
            $(fn $name(&self, call: Call<'_, $crate::calls::$name>) -> Reply<$crate::calls::$name> {
                Self::around(call)
            })*
        }
    };
}
use around_every_call;

/// They go first, so that no other check sees a bad handle and they see every error. What one refuses, it has reported.
pub fn checks() -> [Box<dyn Check>; 6] {
    [
        Box::new(handles::Handles),
        Box::new(errors::Errors),
        Box::new(numpy::NumPy),
        Box::new(kernels::Kernels),
        Box::new(svm::FreedSvm),
        Box::new(leaks::Leaks::default()),
    ]
}

/// The arguments of a generic call, if it is a call of `Wanted`.
fn as_call<Wanted: 'static>(arguments: &impl std::any::Any) -> Option<&Wanted> {
    (arguments as &dyn std::any::Any).downcast_ref()
}
