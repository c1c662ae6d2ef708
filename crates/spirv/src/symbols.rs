//! The module under construction. Each function and variable enters it when it is first asked for.

use std::collections::VecDeque;

use clarify_ir::{
    FuncRef, Function, Global, GlobalData, Inlining, Linkage, Loc, Module, Overload, Relocation, Space, Type as Scalar,
};
use rspirv::spirv::{Decoration, FunctionControl, LinkageType, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::constants::{Constant, Constants};
use crate::debug::{Debug, Line};
use crate::error::Result;
use crate::index::Index;
use crate::positions::Positions;
use crate::stream::{Id, text};
use crate::types::{Kind, Types};
use crate::{Specialisation, limits};

pub struct Symbols<'i, 'm> {
    pub index: &'i Index<'m>,
    pub debug: Debug<'i, 'm>,
    pub types: Types,
    pub constants: Constants,
    pub positions: Positions,
    pub module: Module,
    /// Functions that are declared, and whose bodies are still to be lowered.
    pub undefined: VecDeque<(Id, FuncRef)>,
    /// The functions that the host calls. They take a composite by its address.
    pub kernels: FxHashSet<Id>,
    functions: FxHashMap<Id, FuncRef>,
    builtins: FxHashMap<Overload, FuncRef>,
    globals: FxHashMap<Id, Global>,
    /// Variables whose initial values are still to be written, with those and their types.
    uninitialised: Vec<(Global, Id, Id)>,
    components: u64,
}

impl<'i, 'm> Symbols<'i, 'm> {
    pub fn new(index: &'i Index<'m>, specialisation: &Specialisation) -> Self {
        let (mut types, mut constants) = (Types::default(), Constants::default());
        for inst in &index.preamble {
            if inst.op.is_type() || inst.op == Op::TypeForwardPointer {
                types.declare(index, inst, |length| constants.bits(length));
            } else {
                let given = index.decorated_with(inst.id, Decoration::SpecId).and_then(|id| specialisation.get(&id));
                constants.declare(&types, inst, given.map(Vec::as_slice));
            }
        }
        let (positions, module, undefined, kernels, functions, builtins, globals, uninitialised) = Default::default();
        let debug = Debug::new(index);
        Symbols {
            index,
            debug,
            types,
            constants,
            positions,
            module,
            undefined,
            kernels,
            functions,
            builtins,
            globals,
            uninitialised,
            components: 0,
        }
    }

    /// Counts scalars against the limit for the whole module.
    pub fn spend(&mut self, components: usize) -> Result<()> {
        self.components += components as u64;
        let most = limits::ALL_COMPONENTS;
        require!(
            self.components <= most,
            "the module's values have more scalars than the limit of {} million",
            most >> 20
        );
        Ok(())
    }

    pub fn add_exports(&mut self) -> Result<()> {
        let index = self.index;
        let mut functions: Vec<_> = index.functions.keys().copied().collect();
        functions.sort_unstable();
        for id in functions.into_iter().filter(|&id| is_exported(index, id)) {
            self.function(id)?;
        }
        for inst in index.preamble.iter().filter(|inst| inst.op == Op::Variable && is_exported(index, inst.id)) {
            self.global(inst.id)?;
        }
        Ok(())
    }

    pub fn loc(&mut self, line: Option<Line>) -> Loc {
        line.map_or(Loc::NONE, |line| self.positions.line(&self.debug, line))
    }

    pub fn function(&mut self, id: Id) -> Result<FuncRef> {
        if let Some(&reference) = self.functions.get(&id) {
            return Ok(reference);
        }
        let (code, is_kernel) = (self.index.function(id)?, self.kernels.contains(&id));
        let mut params = Vec::new();
        for param in self.index.parameters(id)? {
            let is_by_address = is_kernel && self.types.get(param.ty)?.is_aggregate();
            params.extend(if is_by_address { vec![Scalar::Ptr] } else { self.types.flatten(param.ty)? });
        }
        self.spend(params.len())?;
        let (has_body, subprogram) = (code.iter().any(|inst| inst.op == Op::Label), self.debug.subprogram(id));
        let (name, linkage) = match (linkage(self.index, id), has_body) {
            (Some((name, _)), false) => (name, Linkage::Imported),
            (Some((name, Linkage::Imported)), true) => (name, Linkage::Weak),
            (Some(linked), true) => linked,
            (None, true) => {
                let name = subprogram.as_ref().map(|it| it.name.clone()).or_else(|| self.index.name(id));
                (name.unwrap_or_else(|| format!("%{id}")), Linkage::Internal)
            }
            (None, false) => refuse!("the function %{id} has no body, and is not imported"),
        };
        let mut function = Function::new(name, linkage, &params, &self.types.flatten(code[0].ty)?);
        let declared = subprogram.and_then(|it| it.declared);
        function.loc = self.loc(declared);
        // A library's code has no place of its own, and inlining gives it that of the call.
        let is_library = declared.is_some_and(|line| self.positions.is_in_library(&self.debug, line));
        if is_library || code[0].at(0)? & FunctionControl::INLINE.bits() != 0 {
            function.inlining = Inlining::Always;
        }
        let reference = self.module.functions.push(function);
        self.functions.insert(id, reference);
        self.undefined.extend(has_body.then_some((id, reference)));
        Ok(reference)
    }

    pub fn builtin(&mut self, overload: Overload) -> FuncRef {
        let declare = |overload: &Overload| self.module.functions.push(Function::import(overload.clone()));
        *self.builtins.entry(overload).or_insert_with_key(declare)
    }

    pub fn global(&mut self, id: Id) -> Result<Global> {
        if let Some(&global) = self.globals.get(&id) {
            return Ok(global);
        }
        let (inst, described) = (self.index.definition(id)?, self.debug.global(id));
        let (space, pointee) = self.types.pointer(inst.ty)?;
        let is_shared = matches!(space, Space::Global | Space::Constant | Space::Local);
        require!(is_shared, "the variable %{id} is outside a function, but in private memory");
        let loc = self.loc(described.as_ref().and_then(|it| it.declared));
        let (ty, linked) = (self.types.get(pointee)?, linkage(self.index, id).filter(|_| space != Space::Local));
        // Clang puts the name of its kernel and a dot before that of a local variable.
        let bare =
            |name: String| name.split_once('.').filter(|_| space == Space::Local).map_or(&*name, |it| it.1).to_owned();
        let own_name = || {
            described.map(|it| it.name).or_else(|| self.index.name(id).map(bare)).unwrap_or_else(|| format!("%{id}"))
        };
        let (name, linkage) = linked.unwrap_or_else(|| (own_name(), Linkage::Internal));
        let (size, align, (bytes, relocations)) = (ty.size, self.alignment(id, pointee)?, Default::default());
        let global =
            self.module.globals.push(GlobalData { name, linkage, space, size, align, bytes, relocations, loc });
        self.globals.insert(id, global);
        self.uninitialised
            .extend(inst.at(1).ok().filter(|_| space != Space::Local).map(|value| (global, pointee, value)));
        Ok(global)
    }

    /// Of a variable, or of what a parameter points to.
    pub fn alignment(&self, id: Id, ty: Id) -> Result<u32> {
        let asked = self.index.decorated_with(id, Decoration::Alignment).unwrap_or(1);
        require!(asked.is_power_of_two() && asked <= 1 << 16, "%{id} cannot have an alignment of {asked}");
        Ok(asked.max(self.types.get(ty)?.align))
    }

    pub fn into_module(mut self) -> Result<Module> {
        let mut total = 0;
        while let Some((global, ty, value)) = self.uninitialised.pop() {
            let constant = self.constants.get(value)?.1.clone();
            if matches!(constant, Constant::Zero | Constant::Undefined) {
                continue;
            }
            let (size, most) = (self.module.globals[global].size, limits::INITIAL_BYTES);
            total += size;
            require!(total <= most, "the initial values are larger than the limit of {} MiB", most >> 20);
            let mut bytes = vec![0; size as usize];
            self.write(global, &mut bytes, 0, ty, &constant)?;
            self.module.globals[global].bytes = bytes.into();
        }
        Ok(Module { positions: self.positions.into_table(), ..self.module })
    }

    fn write(&mut self, global: Global, bytes: &mut [u8], offset: u64, ty: Id, constant: &Constant) -> Result<()> {
        let (kind, size) = self.types.get(ty).map(|ty| (ty.kind.clone(), ty.size as usize))?;
        let mut put = |offset: u64, size: usize, bits: u64| {
            bytes[offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size])
        };
        match (constant, kind) {
            _ if size == 0 => {}
            (Constant::Zero | Constant::Undefined, _) => {}
            (&Constant::Bits(bits), _) if size <= 8 => put(offset, size, bits),
            (&Constant::Address(variable, addend), _) if size == 8 => {
                let target = self.global(variable)?;
                self.module.globals[global].relocations.push(Relocation { offset, target, addend });
            }
            (Constant::Composite(parts), Kind::Numbers(scalar, count)) => {
                for (index, part) in (0..u64::from(count)).zip(parts.iter()) {
                    let bits = if let &Constant::Bits(bits) = part { bits } else { 0 };
                    put(offset + index * u64::from(scalar.bytes()), scalar.bytes() as usize, bits);
                }
            }
            (Constant::Composite(parts), Kind::Array(element, count)) => {
                let step = self.types.get(element)?.size;
                for (index, part) in (0..count).zip(parts.iter()) {
                    self.write(global, bytes, offset + index * step, element, part)?;
                }
            }
            (Constant::Composite(parts), Kind::Struct(members)) => {
                for ((member, at), part) in members.into_iter().zip(parts.iter()) {
                    self.write(global, bytes, offset + at, member, part)?;
                }
            }
            _ => refuse!("the initial value of `{}` does not fit its type", self.module.globals[global].name),
        }
        Ok(())
    }
}

pub fn linkage(index: &Index, id: Id) -> Option<(String, Linkage)> {
    let (&kind, name) = index.decoration(id, Decoration::LinkageAttributes)?.split_last()?;
    let linkage = match LinkageType::from_u32(kind)? {
        LinkageType::Export => Linkage::Exported,
        LinkageType::Import => Linkage::Imported,
        _ => Linkage::Weak,
    };
    Some((text(name), linkage))
}

fn is_exported(index: &Index, id: Id) -> bool {
    linkage(index, id).is_some_and(|(_, linkage)| linkage != Linkage::Imported)
}
