//! Follows calls from a kernel, and fills in each function that the library owes.

use clarify_ir::{
    Builder, Builtin, Fault, FuncRef, Function, Inlining, Linkage, Module, Number, Op, SourceType, Type, source_name,
};
use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::FxHashMap;

use super::source::{Entry, PREFIX, Piece};
use super::{Callee, declare, define};
use crate::BuildError;

/// Gives a body to every built-in that `root` can reach, except `printf`.
pub fn link(module: &mut Module, root: FuncRef) -> Result<(), BuildError> {
    let declared = module.functions.iter().filter_map(|(at, function)| Some((function.builtin.clone()?, at))).collect();
    let mut linker = Linker { module, declared, absorbed: FxHashMap::default() };
    let (mut pending, mut seen) = (vec![root], EntitySet::new());
    while let Some(function) = pending.pop() {
        if !seen.insert(function) {
            continue;
        }
        if !linker.module.functions[function].has_body() {
            linker.supply(function)?;
        }
        pending.extend(linker.module.functions[function].insts.values().filter_map(|inst| match inst.op {
            Op::Call(callee) => Some(callee),
            _ => None,
        }));
    }
    Ok(())
}

struct Linker<'m> {
    module: &'m mut Module,
    declared: FxHashMap<Builtin, FuncRef>,
    /// The number of the first function that each piece brought.
    absorbed: FxHashMap<Piece, usize>,
}

impl Linker<'_> {
    fn supply(&mut self, reference: FuncRef) -> Result<(), BuildError> {
        let declaration = self.module.functions[reference].clone();
        let name = source_name(&declaration.name).trim_start_matches(PREFIX);
        let mut function = match (&declaration.builtin, name.strip_prefix("__ir_")) {
            (Some(builtin), _) if builtin.name == "printf" => return Ok(()),
            (Some(builtin), _) => self.builtin(builtin)?,
            (None, Some(operation)) => match operation.parse() {
                Ok(fault) => check(&declaration, fault),
                Err(_) => self.builtin(&primitive(&declaration, operation))?,
            },
            (None, None) => {
                let defined = self.source(Entry::imported(name).ok_or_else(|| lacks(name))?)?;
                self.module.functions[defined].clone()
            }
        };
        function.name = declaration.name;
        self.module.functions[reference] = function;
        Ok(())
    }

    fn builtin(&mut self, builtin: &Builtin) -> Result<Function, BuildError> {
        let (mut function, callees) = define(builtin).ok_or_else(|| lacks(&builtin.name))?;
        let callees = callees.into_iter().map(|callee| self.callee(callee)).collect::<Result<Vec<_>, _>>()?;
        for inst in function.insts.values_mut() {
            if let Op::Call(callee) = &mut inst.op {
                *callee = callees[callee.index()];
            }
        }
        Ok(function)
    }

    fn callee(&mut self, callee: Callee) -> Result<FuncRef, BuildError> {
        match callee {
            Callee::Source(entry) => self.source(entry),
            Callee::Builtin(builtin) => {
                let declare = |builtin: &Builtin| self.module.functions.push(declare(builtin));
                Ok(*self.declared.entry(builtin).or_insert_with_key(declare))
            }
        }
    }

    fn source(&mut self, Entry { piece, name }: Entry) -> Result<FuncRef, BuildError> {
        let first = match self.absorbed.get(&piece) {
            Some(&first) => first,
            None => {
                let first = self.module.functions.len();
                self.module.absorb(piece.module()?).map_err(|error| BuildError(error.to_string()))?;
                *self.absorbed.entry(piece).or_insert(first)
            }
        };
        let mut functions = self.module.functions.iter().skip(first);
        let found = functions.find(|(_, function)| function.name.strip_prefix(PREFIX) == Some(&name));
        found.map(|(reference, _)| reference).ok_or_else(|| lacks(&name))
    }
}

fn lacks(name: &str) -> BuildError {
    BuildError(format!("the built-in library has no function `{name}`"))
}

/// The source calls `__ir_FAULT` with the operands of a check.
fn check(declaration: &Function, fault: Fault) -> Function {
    let mut function = declaration.clone();
    (function.linkage, function.inlining) = (Linkage::Internal, Inlining::Always);
    Builder::new(&mut function, declaration.entry).inst(Op::Check(fault), declaration.params(), &[]);
    function
}

/// Any other `__ir_NAME` is the built-in of that name, for one type, which is unsigned if it is an integer.
fn primitive(declaration: &Function, name: &str) -> Builtin {
    let number = match declaration.results[..] {
        [Type::F32] => Number::Float,
        [Type::F64] => Number::Double,
        [Type::I32] => Number::Uint,
        _ => Number::Ulong,
    };
    let ty = SourceType::Numbers(number, 1);
    Builtin { name: name.to_owned(), params: vec![ty.clone(); declaration.params().len()], result: ty }
}
