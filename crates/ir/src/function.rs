//! Functions, blocks, instructions and values.
//!
//! Nothing is ever freed: an instruction is deleted by taking it out of its block, and a block by leaving it
//! unreachable. A value is replaced by making it an alias, which [`Function::resolve_aliases`] then writes through.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use strum::{Display, EnumString};

use crate::{
    Block, Builtin, Global, InlinedCall, InlinedCallData, Inst, Loc, Op, Overload, Slot, SourceType, Type, Value,
    Values, Var,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueDef {
    /// The bits of the value, zero-extended.
    Const(u64),
    /// A value that never matters, so that any may stand for it.
    Undef,
    /// The content of the variable declared here, before the program has written it. Nothing may stand for it until
    /// checks are added.
    Unwritten(Loc),
    SlotAddress(Slot),
    GlobalAddress(Global),
    Result(Inst),
    Param(Block),
    Alias(Value),
}

#[derive(Clone, Debug)]
pub struct InstData {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    /// On a checked access: the `i32` number of the object that it must stay inside.
    pub guard: Option<Value>,
    /// In code for a gang, on an impure instruction: whether this work-item performs it. At least one does.
    pub mask: Option<Value>,
    pub loc: Loc,
}

impl InstData {
    pub fn operands(&self) -> impl Iterator<Item = Value> + '_ {
        self.args.iter().chain(&self.guard).chain(&self.mask).copied()
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(&mut self.guard).chain(&mut self.mask)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub args: Values,
}

impl From<Block> for Edge {
    fn from(target: Block) -> Edge {
        Edge { target, args: Values::new() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the condition holds.
    Branch {
        condition: Value,
        edges: [Edge; 2],
        loc: Loc,
    },
    Return(Values),
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch { edges, .. } => edges,
            Terminator::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch { edges, .. } => edges,
            Terminator::Return(_) => &mut [],
        }
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.edges().iter().map(|edge| edge.target)
    }

    /// The condition or the returned values: every operand but the arguments of edges.
    pub fn own_operands(&self) -> &[Value] {
        match self {
            Terminator::Jump(_) => &[],
            Terminator::Branch { condition, .. } => std::slice::from_ref(condition),
            Terminator::Return(values) => values,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = Value> + '_ {
        self.own_operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (own, edges): (&mut [Value], &mut [Edge]) = match self {
            Terminator::Jump(edge) => (&mut [], std::slice::from_mut(edge)),
            Terminator::Branch { condition, edges, .. } => (std::slice::from_mut(condition), edges),
            Terminator::Return(values) => (values, &mut []),
        };
        own.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

/// What a pragma or attribute asks for a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Fully,
    By(u32),
    Never,
}

#[derive(Clone, Debug)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// On the header of a loop.
    pub unroll: Option<Unroll>,
}

#[derive(Clone, Debug)]
pub struct SlotData {
    pub name: String,
    pub size: u64,
    pub align: u32,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Linkage {
    /// Defined here and invisible to other units.
    Internal,
    Exported,
    /// Defined here, but gives way to another unit's definition, as a plain `inline` function does.
    Weak,
    /// Only declared here.
    Imported,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Auto,
    Always,
    Never,
}

/// A struct or union is passed as a pointer to a private copy, and returned through a first parameter of that kind.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name that linking matches, which tells overloads apart.
    pub name: String,
    pub linkage: Linkage,
    /// Set if it is a built-in, which is imported until a back end supplies its body.
    pub overload: Option<Overload>,
    pub inlining: Inlining,
    /// It was compiled with the promise that no floating value is a NaN or an infinity.
    pub assumes_finite: bool,
    pub results: Vec<Type>,
    /// Its parameters are those of the function, even an imported one. No edge leads to it.
    pub entry: Block,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub insts: PrimaryMap<Inst, InstData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub vars: PrimaryMap<Var, Type>,
    /// The source's names for variables, and for the results and parameters that were assigned to them.
    pub var_names: SecondaryMap<Var, Option<Arc<str>>>,
    pub value_names: SecondaryMap<Value, Option<Arc<str>>>,
    pub inlined: PrimaryMap<InlinedCall, InlinedCallData>,
    pub loc: Loc,
    values: PrimaryMap<Value, (Type, ValueDef)>,
    fixed_values: FxHashMap<(Type, ValueDef), Value>,
}

impl Function {
    pub fn new(name: impl Into<String>, linkage: Linkage, params: &[Type], results: &[Type]) -> Function {
        let mut function = Function {
            name: name.into(),
            linkage,
            overload: None,
            inlining: Inlining::Auto,
            assumes_finite: false,
            results: results.to_vec(),
            entry: Block::from_u32(0),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            vars: PrimaryMap::new(),
            var_names: SecondaryMap::new(),
            value_names: SecondaryMap::new(),
            inlined: PrimaryMap::new(),
            loc: Loc::NONE,
            values: PrimaryMap::new(),
            fixed_values: FxHashMap::default(),
        };
        let entry = function.add_block();
        for &ty in params {
            function.add_param(entry, ty);
        }
        function
    }

    /// Imports a built-in, under a name that tells it from the other overloads.
    pub fn import(overload: Overload) -> Function {
        let name = format!("{}({})", overload.name, overload.params.iter().format(", "));
        let params: Vec<_> = overload.params.iter().flat_map(SourceType::flatten).collect();
        let function = Function::new(name, Linkage::Imported, &params, &overload.result.flatten());
        Function { overload: Some(overload), ..function }
    }

    pub fn builtin(&self) -> Option<Builtin> {
        self.overload.as_ref().map(|overload| overload.builtin)
    }

    pub fn has_body(&self) -> bool {
        self.linkage != Linkage::Imported
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[self.entry].params
    }

    /// A block that returns nothing until it is given another terminator.
    pub fn add_block(&mut self) -> Block {
        let terminator = Terminator::Return(Values::new());
        self.blocks.push(BlockData { params: Vec::new(), insts: Vec::new(), terminator, unroll: None })
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push((ty, ValueDef::Param(block)));
        self.blocks[block].params.push(value);
        value
    }

    /// An instruction that is in no block yet.
    pub fn create_inst(&mut self, op: Op, args: &[Value], results: &[Type], loc: Loc) -> Inst {
        let inst = self.insts.next_key();
        let results = results.iter().map(|&ty| self.values.push((ty, ValueDef::Result(inst)))).collect();
        self.insts.push(InstData { op, args: args.into(), results, guard: None, mask: None, loc })
    }

    /// The one value of this function with a definition that belongs to no block.
    pub fn fixed(&mut self, ty: Type, def: ValueDef) -> Value {
        debug_assert!(!matches!(def, ValueDef::Result(_) | ValueDef::Param(_) | ValueDef::Alias(_)));
        *self.fixed_values.entry((ty, def)).or_insert_with(|| self.values.push((ty, def)))
    }

    /// Changes every definition that belongs to no block. Those that differ must go on differing.
    pub(crate) fn redefine_fixed(&mut self, change: impl Fn(ValueDef) -> ValueDef) {
        for ((ty, def), value) in std::mem::take(&mut self.fixed_values) {
            self.values[value].1 = change(def);
            self.fixed_values.insert((ty, change(def)), value);
        }
    }

    /// Drops the bits that the type has no room for.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.fixed(ty, ValueDef::Const(bits & ty.ones()))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.fixed(ty, ValueDef::Undef)
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].0
    }

    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 8]> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// Follows aliases, and so is never one.
    pub fn def(&self, value: Value) -> ValueDef {
        self.values[self.resolve(value)].1
    }

    pub fn as_const(&self, value: Value) -> Option<u64> {
        match self.def(value) {
            ValueDef::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_const(value).map(|bits| self.ty(value).signed(bits))
    }

    pub fn defining_inst(&self, value: Value) -> Option<&InstData> {
        match self.def(value) {
            ValueDef::Result(inst) => Some(&self.insts[inst]),
            _ => None,
        }
    }

    /// The value that this one is a mark of, through any number of marks.
    pub fn unmarked(&self, mut value: Value) -> Value {
        while let Some(mark) = self.defining_inst(value).filter(|inst| inst.op.is_mark()) {
            value = mark.args[0];
        }
        self.resolve(value)
    }

    /// The offsets that a pointer is made by, the last first: each with the pointer that it moves, its index and scale.
    fn offsets(&self, pointer: Value) -> impl Iterator<Item = (Value, Value, u32)> {
        let step = |pointer| match self.defining_inst(pointer)? {
            InstData { op: Op::Offset { scale }, args, .. } => Some((args[0], args[1], *scale)),
            _ => None,
        };
        std::iter::successors(step(pointer), move |&(moved, ..)| step(moved))
    }

    /// The pointer that this one is made from by offsets alone, and each offset's index and scale, the last first.
    pub fn offset_chain(&self, pointer: Value) -> (Value, SmallVec<[(Value, u32); 4]>) {
        let mut base = pointer;
        let steps =
            self.offsets(pointer).inspect(|step| base = step.0).map(|(_, index, scale)| (index, scale)).collect();
        (base, steps)
    }

    /// The pointer that this one is a constant number of bytes from, and that number.
    pub fn constant_offset(&self, pointer: Value) -> (Value, i64) {
        let bytes = |(base, index, scale): (_, _, u32)| Some((base, self.as_signed(index)?.wrapping_mul(scale.into())));
        self.offsets(pointer)
            .map_while(bytes)
            .fold((pointer, 0), |(_, sum), (base, more)| (base, sum.wrapping_add(more)))
    }

    /// Makes every use of `old`, a result or parameter, mean `new`. The caller removes its definition.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert!(old != new && self.ty(old) == self.ty(new));
        self.values[old].1 = ValueDef::Alias(new);
        self.name(new, self.value_names[old].clone());
    }

    /// A value keeps its first name. One that belongs to no block is shared, and so has none.
    pub fn name(&mut self, value: Value, name: Option<Arc<str>>) {
        let has_block = matches!(self.values[value].1, ValueDef::Result(_) | ValueDef::Param(_));
        if name.is_some() && has_block && self.value_names[value].is_none() {
            self.value_names[value] = name;
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        resolve_in(&self.values, &mut value);
        value
    }

    /// Rewrites every operand that is an alias. Each pass ends with this, so that the next meets none.
    pub fn resolve_aliases(&mut self) {
        for block in self.blocks.values_mut() {
            for &inst in &block.insts {
                self.insts[inst].operands_mut().for_each(|operand| resolve_in(&self.values, operand));
            }
            block.terminator.operands_mut().for_each(|operand| resolve_in(&self.values, operand));
        }
    }
}

fn resolve_in(values: &PrimaryMap<Value, (Type, ValueDef)>, value: &mut Value) {
    while let ValueDef::Alias(next) = values[*value].1 {
        *value = next;
    }
}
