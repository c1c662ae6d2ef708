//! The objects of a launch, as a report names them.

use std::fmt;

use clarify_ir::{Kernel, Loc, ParamKind, Space};

use crate::Argument;
use crate::text::bytes;

/// An object, as one launch has it.
#[derive(Clone, Debug)]
pub struct Target {
    pub kind: TargetKind,
    /// Empty for a literal or a temporary.
    pub name: String,
    pub size: u64,
    pub declared: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetKind {
    Null,
    /// None of the kernel's objects.
    Wild,
    /// An argument that points so many bytes into its memory.
    Buffer(usize, u64),
    LocalArgument(usize),
    Image(usize),
    NullArgument(usize),
    /// SVM that is no argument.
    Indirect,
    Variable(Space),
}

impl Target {
    /// An index beyond the parameters is that of an allocation that the kernel reaches through pointers.
    pub fn of_argument(kernel: &Kernel, arguments: &[Argument], index: usize) -> Target {
        let Some(param) = kernel.params.get(index) else {
            let size = arguments.get(index).and_then(Argument::buffer).map_or(0, |buffer| buffer.size);
            return Target { kind: TargetKind::Indirect, name: String::new(), size, declared: Loc::NONE };
        };
        let (kind, size) = match (&arguments[index], param.kind) {
            (Argument::Buffer(buffer), _) => (TargetKind::Buffer(index, buffer.offset), buffer.size),
            (&Argument::Local(size), ParamKind::Pointer { space: Space::Local, .. }) => {
                (TargetKind::LocalArgument(index), size)
            }
            (Argument::Image(_), _) => (TargetKind::Image(index), 0),
            _ => (TargetKind::NullArgument(index), 0),
        };
        Target { kind, name: param.name.clone(), size, declared: param.loc }
    }
}

/// A SPIR-V module need not name its parameters.
pub fn name_argument(index: usize, name: &str) -> String {
    if name.is_empty() { format!("argument {index}") } else { format!("argument {index} (`{name}`)") }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, size) = (&self.name, bytes(self.size));
        let argument = |index| name_argument(index, name);
        match self.kind {
            TargetKind::Null | TargetKind::Wild => f.write_str("a null pointer"),
            TargetKind::Indirect => write!(f, "an SVM allocation of {size}"),
            TargetKind::Buffer(index, 0) if self.size == 0 => {
                write!(f, "{}, which points to the host's own memory or to memory that has been freed", argument(index))
            }
            TargetKind::Buffer(index, 0) => write!(f, "{}, a buffer of {size}", argument(index)),
            TargetKind::Buffer(index, offset) => {
                write!(f, "an SVM allocation of {size}, into which {} points at offset {offset}", argument(index))
            }
            TargetKind::LocalArgument(index) => write!(f, "{}, which has {size} of local memory", argument(index)),
            TargetKind::Image(index) => write!(f, "{}, an image", argument(index)),
            TargetKind::NullArgument(index) => write!(f, "{}, which is null", argument(index)),
            TargetKind::Variable(space) if name.is_empty() => write!(f, "an unnamed {space} object of {size}"),
            TargetKind::Variable(space) => write!(f, "the {space} variable `{name}`, which has {size}"),
        }
    }
}
