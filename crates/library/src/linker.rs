//! Follows calls from a kernel, and fills in each function that the library owes.

use clarify_ir::{
    Builder, Builtin, Check, FuncRef, Function, Inlining, Linkage, Module, Number, Op, Overload, SourceType, Type,
    pass, source_name,
};
use cranelift_entity::{EntityRef, EntitySet};
use rustc_hash::FxHashMap;

use crate::source::{Entry, PREFIX, Piece};
use crate::{Callee, LibraryError, define};

/// Gives a body to every built-in that `root` can reach, except `printf`.
pub fn link(module: &mut Module, root: FuncRef) -> Result<(), LibraryError> {
    pass::on_module("library.link", module, root, |module| supply_all(module, root))
}

fn supply_all(module: &mut Module, root: FuncRef) -> Result<(), LibraryError> {
    let declared =
        module.functions.iter().filter_map(|(at, function)| Some((function.overload.clone()?, at))).collect();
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
    declared: FxHashMap<Overload, FuncRef>,
    /// The number of the first function that each piece brought.
    absorbed: FxHashMap<Piece, usize>,
}

impl Linker<'_> {
    fn supply(&mut self, reference: FuncRef) -> Result<(), LibraryError> {
        let declaration = self.module.functions[reference].clone();
        let name = source_name(&declaration.name).trim_start_matches(PREFIX);
        let mut function = match (&declaration.overload, name.strip_prefix("__ir_")) {
            (Some(overload), _) if overload.builtin == Builtin::Printf => return Ok(()),
            (Some(overload), _) => self.builtin(overload)?,
            (None, Some(operation)) => match operation.parse() {
                Ok(check) => checker(&declaration, check),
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

    fn builtin(&mut self, overload: &Overload) -> Result<Function, LibraryError> {
        let (mut function, callees) = define(overload).ok_or_else(|| lacks(&overload.name))?;
        let callees = callees.into_iter().map(|callee| self.callee(callee)).collect::<Result<Vec<_>, _>>()?;
        for inst in function.insts.values_mut() {
            if let Op::Call(callee) = &mut inst.op {
                *callee = callees[callee.index()];
            }
        }
        Ok(function)
    }

    fn callee(&mut self, callee: Callee) -> Result<FuncRef, LibraryError> {
        match callee {
            Callee::Source(entry) => self.source(entry),
            Callee::Builtin(overload) => {
                let declare = |overload: &Overload| self.module.functions.push(Function::import(overload.clone()));
                Ok(*self.declared.entry(overload).or_insert_with_key(declare))
            }
        }
    }

    fn source(&mut self, Entry { piece, name }: Entry) -> Result<FuncRef, LibraryError> {
        let first = match self.absorbed.get(&piece) {
            Some(&first) => first,
            None => {
                let first = self.module.functions.len();
                self.module.absorb(piece.module()?).map_err(|error| LibraryError(error.to_string()))?;
                *self.absorbed.entry(piece).or_insert(first)
            }
        };
        let mut functions = self.module.functions.iter().skip(first);
        let found = functions.find(|(_, function)| function.name.strip_prefix(PREFIX) == Some(&name));
        found.map(|(reference, _)| reference).ok_or_else(|| lacks(&name))
    }
}

fn lacks(name: &str) -> LibraryError {
    LibraryError(format!("the built-in library has no function `{name}`"))
}

/// The source calls `__ir_CHECK` with the operands of a check.
fn checker(declaration: &Function, check: Check) -> Function {
    let mut function = declaration.clone();
    (function.linkage, function.inlining) = (Linkage::Internal, Inlining::Always);
    Builder::new(&mut function, declaration.entry).inst(Op::Check(check), declaration.params(), &[]);
    function
}

/// Any other `__ir_NAME` is the built-in of that name, for one type, which is unsigned if it is an integer.
fn primitive(declaration: &Function, name: &str) -> Overload {
    let number = match declaration.results[..] {
        [Type::F32] => Number::Float,
        [Type::F64] => Number::Double,
        [Type::I32] => Number::Uint,
        _ => Number::Ulong,
    };
    let ty = SourceType::Numbers(number, 1);
    Overload::new(name, vec![ty.clone(); declaration.params().len()], ty)
}
