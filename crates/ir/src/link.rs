//! Joins modules by the names of their functions and variables.
//!
//! What a module already holds keeps its number: a definition that arrives takes the place of the declaration, or of
//! the weak definition, that had its name.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use crate::{FuncRef, Function, Global, GlobalData, Linkage, Loc, Module, Op, Position, Terminator, ValueDef};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("'{}' is defined more than once", source_name(.0))]
    Duplicate(String),
    #[error("'{}' is declared with different types", source_name(.0))]
    Mismatch(String),
}

/// The name in the source of a symbol, which may have a suffix that tells overloads apart.
pub fn source_name(symbol: &str) -> &str {
    symbol.rsplit_once(OVERLOAD_MARK).map_or(symbol, |(name, _)| name)
}

/// Begins the suffix of an overload's name. An identifier may hold a dollar sign, but no parenthesis.
pub const OVERLOAD_MARK: &str = "$(";

/// Whatever no module defines is left imported.
pub fn link(modules: Vec<Module>) -> Result<Module, LinkError> {
    let mut linked = Module::default();
    modules.into_iter().try_for_each(|module| linked.absorb(module))?;
    Ok(linked)
}

impl Module {
    /// Adds another module's contents. After an error this module is as it was.
    pub fn absorb(&mut self, other: Module) -> Result<(), LinkError> {
        let moves = Moves {
            functions: plan(&self.functions, &other.functions)?,
            globals: plan(&self.globals, &other.globals)?,
            first_position: self.positions.len(),
        };
        for (_, position) in other.positions {
            self.positions.push(position);
        }
        for (global, mut data) in other.globals {
            data.loc = moves.loc(data.loc);
            data.relocations.iter_mut().for_each(|pointer| pointer.target = moves.globals[pointer.target].to);
            moves.globals[global].apply(&mut self.globals, data);
        }
        for (reference, mut function) in other.functions {
            let destination = moves.functions[reference];
            if destination.wins {
                moves.renumber(&mut function);
                self.kernels.retain(|kernel| kernel.function != destination.to);
            }
            destination.apply(&mut self.functions, function);
        }
        for mut kernel in other.kernels.into_iter().filter(|kernel| moves.functions[kernel.function].wins) {
            kernel.function = moves.functions[kernel.function].to;
            kernel.loc = moves.loc(kernel.loc);
            kernel.params.iter_mut().for_each(|param| param.loc = moves.loc(param.loc));
            self.kernels.push(kernel);
        }
        Ok(())
    }
}

trait Symbol {
    fn name(&self) -> &str;
    fn linkage(&self) -> Linkage;
    fn agrees_with(&self, other: &Self) -> bool;
}

impl Symbol for Function {
    fn name(&self) -> &str {
        &self.name
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.results == other.results && self.types(self.params()) == other.types(other.params())
    }
}

impl Symbol for GlobalData {
    fn name(&self) -> &str {
        &self.name
    }

    fn linkage(&self) -> Linkage {
        self.linkage
    }

    /// A declaration of an array may leave its size open.
    fn agrees_with(&self, other: &Self) -> bool {
        self.space == other.space && (self.size == other.size || self.size == 0 || other.size == 0)
    }
}

#[derive(Clone, Copy)]
struct Destination<K> {
    to: K,
    /// Otherwise the symbol that is there stays.
    wins: bool,
}

impl<K: EntityRef> Destination<K> {
    fn apply<S>(self, symbols: &mut PrimaryMap<K, S>, symbol: S) {
        if !symbols.is_valid(self.to) {
            symbols.push(symbol);
        } else if self.wins {
            symbols[self.to] = symbol;
        }
    }
}

fn plan<K: EntityRef, S: Symbol>(
    present: &PrimaryMap<K, S>,
    arriving: &PrimaryMap<K, S>,
) -> Result<PrimaryMap<K, Destination<K>>, LinkError> {
    let is_visible = |symbol: &S| symbol.linkage() != Linkage::Internal;
    let visible: FxHashMap<_, _> =
        present.iter().filter(|(_, symbol)| is_visible(symbol)).map(|(key, symbol)| (symbol.name(), key)).collect();
    let mut free = present.len();
    let destination = |symbol: &S| match visible.get(symbol.name()).filter(|_| is_visible(symbol)) {
        Some(&to) => Ok(Destination { to, wins: replaces(symbol, &present[to])? }),
        None => {
            free += 1;
            Ok(Destination { to: K::new(free - 1), wins: true })
        }
    };
    arriving.values().map(destination).collect()
}

fn replaces<S: Symbol>(new: &S, old: &S) -> Result<bool, LinkError> {
    match (new.linkage(), old.linkage()) {
        (Linkage::Exported, Linkage::Exported) => Err(LinkError::Duplicate(new.name().to_owned())),
        _ if !new.agrees_with(old) => Err(LinkError::Mismatch(new.name().to_owned())),
        (Linkage::Exported, _) | (Linkage::Weak, Linkage::Imported) => Ok(true),
        _ => Ok(false),
    }
}

/// Where each of the arriving module's entities goes.
struct Moves {
    functions: PrimaryMap<FuncRef, Destination<FuncRef>>,
    globals: PrimaryMap<Global, Destination<Global>>,
    first_position: usize,
}

impl Moves {
    fn loc(&self, mut loc: Loc) -> Loc {
        if loc != Loc::NONE {
            loc.position = Position::new(self.first_position + loc.position.index());
        }
        loc
    }

    fn renumber(&self, function: &mut Function) {
        function.loc = self.loc(function.loc);
        function.slots.values_mut().for_each(|slot| slot.loc = self.loc(slot.loc));
        function.inlined.values_mut().for_each(|call| call.loc = self.loc(call.loc));
        for inst in function.insts.values_mut() {
            inst.loc = self.loc(inst.loc);
            if let Op::Call(callee) = &mut inst.op {
                *callee = self.functions[*callee].to;
            }
        }
        for block in function.blocks.values_mut() {
            if let Terminator::Branch { loc, .. } = &mut block.terminator {
                *loc = self.loc(*loc);
            }
        }
        function.redefine_fixed(|def| match def {
            ValueDef::GlobalAddress(global) => ValueDef::GlobalAddress(self.globals[global].to),
            ValueDef::Unwritten(loc) => ValueDef::Unwritten(self.loc(loc)),
            other => other,
        });
    }
}
