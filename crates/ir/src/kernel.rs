//! What the host sees of a kernel.

use crate::{FuncRef, ImageAccess, ImageKind, Loc, Number, Space, Type};

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub function: FuncRef,
    pub params: Vec<Param>,
    /// From `reqd_work_group_size`.
    pub required_size: Option<[u64; 3]>,
    pub required_sub_group_size: Option<u64>,
    /// The attributes, as `CL_KERNEL_ATTRIBUTES` gives them.
    pub attributes: String,
    pub loc: Loc,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
    /// As `CL_KERNEL_ARG_TYPE_NAME` gives it.
    pub type_name: String,
    /// The scalar or vector that it is or points to, whatever its name. A module's integers count as signed.
    pub numbers: Option<(Number, u8)>,
    /// The qualifiers are those of `CL_KERNEL_ARG_TYPE_QUALIFIER`.
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// A scalar or vector: `count` parameters of the function. `size` is what `clSetKernelArg` must pass.
    Numbers {
        ty: Type,
        count: u8,
        size: u32,
    },
    /// A struct or union: the function takes a pointer to a private copy.
    Aggregate {
        size: u32,
        align: u32,
    },
    /// `element_size` is 0 for `void` and incomplete types.
    Pointer {
        space: Space,
        element_size: u32,
    },
    /// Two parameters of the function, as for [`crate::SourceType::Image`].
    Image(ImageKind, ImageAccess),
    Sampler,
}
