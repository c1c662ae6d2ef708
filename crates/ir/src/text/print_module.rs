//! Prints a module's variables, functions and kernels.

use std::fmt::{self, Display, Formatter};

use super::Printer;
use super::words::{At, Quoted, flags};
use crate::{GlobalData, Kernel, Module, Param, ParamKind, Relocation};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (global, data) in &self.globals {
            writeln!(f, "{global} = {data}")?;
        }
        for (reference, function) in &self.functions {
            write!(f, "{reference} = {}", Printer::new(function, Some(self)))?;
        }
        self.kernels.iter().try_for_each(|kernel| kernel.fmt(f))
    }
}

impl Display for GlobalData {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let GlobalData { name, linkage, space, size, align, .. } = self;
        write!(f, "global {} {linkage} {space} size {size} align {align}", Quoted(name))?;
        if !self.bytes.is_empty() {
            write!(f, " bytes {}", Quoted(&hex::encode(&self.bytes)))?;
        }
        for Relocation { offset, target, addend } in &self.relocations {
            write!(f, " pointer {offset} {target} {addend}")?;
        }
        At(self.loc).fmt(f)
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "kernel {} {}", Quoted(&self.name), self.function)?;
        if let Some([x, y, z]) = self.required_size {
            write!(f, " required_size {x} {y} {z}")?;
        }
        if let Some(size) = self.required_sub_group_size {
            write!(f, " sub_group_size {size}")?;
        }
        if !self.attributes.is_empty() {
            write!(f, " attributes {}", Quoted(&self.attributes))?;
        }
        writeln!(f, "{} {{", At(self.loc))?;
        self.params.iter().try_for_each(|param| writeln!(f, "  {param}"))?;
        writeln!(f, "}}")
    }
}

impl Display for Param {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "param {} {} ", Quoted(&self.name), Quoted(&self.type_name))?;
        match self.kind {
            ParamKind::Numbers { ty, count, size } => write!(f, "numbers {ty} {count} size {size}"),
            ParamKind::Aggregate { size, align } => write!(f, "aggregate size {size} align {align}"),
            ParamKind::Pointer { space, element_size } => write!(f, "pointer {space} {element_size}"),
            ParamKind::Image(kind, access) => write!(f, "image {kind} {access}"),
            ParamKind::Sampler => f.write_str("sampler"),
        }?;
        flags(f, [("const", self.is_const), ("restrict", self.is_restrict), ("volatile", self.is_volatile)])?;
        At(self.loc).fmt(f)
    }
}
