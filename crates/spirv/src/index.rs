//! Finds things in a module by their ids.

use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op, SourceLanguage};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::Result;
use crate::stream::{Id, Instruction, Stream};

pub struct Index<'m> {
    /// The instructions outside functions.
    pub preamble: Vec<&'m Instruction>,
    pub entry_points: Vec<&'m Instruction>,
    /// From each `OpFunction` up to its `OpFunctionEnd`.
    pub functions: FxHashMap<Id, &'m [Instruction]>,
    /// The version of OpenCL C that it was compiled from, as 100000 times the major and 1000 times the minor.
    pub opencl_c: Option<u32>,
    definitions: FxHashMap<Id, &'m Instruction>,
    names: FxHashMap<Id, &'m Instruction>,
    /// Each as its number and its operands.
    decorations: FxHashMap<Id, SmallVec<[&'m [u32]; 2]>>,
    groups: FxHashMap<Id, Vec<Id>>,
}

impl<'m> Index<'m> {
    pub fn new(stream: &'m Stream) -> Result<Index<'m>> {
        let (preamble, entry_points, functions, definitions, names, decorations, groups) = Default::default();
        let mut index =
            Index { preamble, entry_points, functions, opencl_c: None, definitions, names, decorations, groups };
        let mut open = None;
        for (position, inst) in stream.instructions.iter().enumerate() {
            if inst.id != 0 && index.definitions.insert(inst.id, inst).is_some() {
                return Err(problem!("%{} is defined twice", inst.id).at(inst));
            }
            match (inst.op, open) {
                (Op::Function, None) => open = Some(position),
                (Op::Function, Some(_)) | (Op::FunctionEnd, None) => return Err(problem!("functions overlap").at(inst)),
                (Op::FunctionEnd, Some(start)) => {
                    index.functions.insert(stream.instructions[start].id, &stream.instructions[start..position]);
                    open = None;
                }
                (_, Some(_)) => {}
                (_, None) => index.note(inst),
            }
        }
        require!(open.is_none(), "the module is truncated: its last function has no end");
        Ok(index)
    }

    fn note(&mut self, inst: &'m Instruction) {
        match (inst.op, &*inst.operands) {
            (Op::EntryPoint, _) => self.entry_points.push(inst),
            (Op::Name, &[target, ..]) => _ = self.names.insert(target, inst),
            (Op::Decorate, [target, decoration @ ..]) => self.decorations.entry(*target).or_default().push(decoration),
            (Op::GroupDecorate, [group, targets @ ..]) => {
                targets.iter().for_each(|&target| self.groups.entry(target).or_default().push(*group));
            }
            (Op::Source, &[language, version, ..]) if language == SourceLanguage::OpenCL_C as u32 => {
                self.opencl_c = Some(version);
            }
            _ => {}
        }
        self.preamble.push(inst);
    }

    pub fn definition(&self, id: Id) -> Result<&'m Instruction> {
        self.definitions.get(&id).copied().ok_or_else(|| problem!("%{id} is not defined"))
    }

    pub fn function(&self, id: Id) -> Result<&'m [Instruction]> {
        self.functions.get(&id).copied().ok_or_else(|| problem!("%{id} is not a function"))
    }

    pub fn parameters(&self, function: Id) -> Result<impl Iterator<Item = &'m Instruction> + use<'m>> {
        let heading = self.function(function)?.iter().take_while(|inst| inst.op != Op::Label);
        Ok(heading.filter(|inst| inst.op == Op::FunctionParameter))
    }

    pub fn name(&self, id: Id) -> Option<String> {
        self.names.get(&id).map(|inst| inst.text(1))
    }

    /// The operands of each such decoration.
    fn decorations(&self, id: Id, wanted: Decoration) -> impl Iterator<Item = &'m [u32]> {
        let holders = std::iter::once(id).chain(self.groups.get(&id).into_iter().flatten().copied());
        let all = holders.filter_map(|holder| self.decorations.get(&holder)).flatten();
        all.filter_map(move |decoration| decoration.strip_prefix(&[wanted as u32]))
    }

    pub fn decoration(&self, id: Id, wanted: Decoration) -> Option<&'m [u32]> {
        self.decorations(id, wanted).next()
    }

    /// The one operand of a decoration.
    pub fn decorated_with(&self, id: Id, wanted: Decoration) -> Option<u32> {
        self.decoration(id, wanted)?.first().copied()
    }

    pub fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorations(parameter, Decoration::FuncParamAttr).any(|operands| operands == [attribute as u32])
    }

    /// The name of the instruction set that an `OpExtInst` is from.
    pub fn set_of(&self, inst: &Instruction) -> Result<String> {
        Ok(self.definition(inst.at(0)?)?.text(0))
    }
}
