//! Checks what every pass may assume and must restore. Only reachable blocks are judged.
//!
//! In a function:
//! - The operands and results of each instruction have the types that its operation demands, and an access is large
//!   enough for its values. A guard is an `i32` on an access, and a mask is a `bool`.
//! - A condition is a `bool`, an edge's arguments match the parameters of its target, no edge leads to the entry, and
//!   what is returned matches the results.
//! - Each instruction is in one place, each definition dominates its uses, and no operand is an alias.
//! - The slots, variables and inlined calls that are named exist. An imported function has no code.
//!
//! In a module, besides:
//! - Calls match their callees, and built-ins their source signatures.
//! - The globals that are named exist, and initial values lie inside their variables.
//! - A kernel has a body, no result, and the parameters that the host is told of.

mod typing;

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Dominators};
use crate::text::Printer;
use crate::{
    Block, Function, GangOp, GlobalData, Inst, Kernel, Module, Op, ParamKind, SourceType, Space, Terminator, Type,
    Value, ValueDef,
};

/// A fault of the compiler, never of the program.
#[derive(Debug, thiserror::Error)]
#[error("invalid IR in {symbol:?}: {message}")]
pub struct VerifyError {
    pub symbol: String,
    /// Names blocks and values as the text form does.
    pub message: String,
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn blame(symbol: &str, message: impl Into<String>) -> VerifyError {
    VerifyError { symbol: symbol.to_owned(), message: message.into() }
}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    for global in module.globals.values() {
        check_global(module, global).map_err(|message| blame(&global.name, message))?;
    }
    for kernel in &module.kernels {
        check_kernel(module, kernel).map_err(|message| blame(&kernel.name, message))?;
    }
    module.functions.values().try_for_each(|function| verify_function(function, Some(module)))
}

/// Without its module, a function's calls and globals are taken on trust.
pub fn verify_function(function: &Function, module: Option<&Module>) -> Result<(), VerifyError> {
    check_heading(function).map_err(|message| blame(&function.name, message))?;
    if !function.has_body() {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let mut verifier = Verifier { function, module, dominators: Dominators::new(&cfg), homes: SecondaryMap::new() };
    cfg.order.iter().try_for_each(|&block| verifier.block(block))
}

fn check_global(module: &Module, global: &GlobalData) -> Verdict {
    require(global.align.is_power_of_two(), "the alignment is no power of two")?;
    require(global.bytes.len() as u64 <= global.size, "the initial value is larger than the variable")?;
    require(global.space != Space::Local || global.bytes.is_empty(), "a local variable has an initial value")?;
    global.relocations.iter().try_for_each(|pointer| {
        require(module.globals.is_valid(pointer.target), "a pointer's target does not exist")?;
        require(pointer.offset.saturating_add(8) <= global.size, "a pointer lies outside the variable")
    })
}

fn check_kernel(module: &Module, kernel: &Kernel) -> Verdict {
    let function = module.functions.get(kernel.function).ok_or("the kernel's function does not exist")?;
    require(function.has_body() && function.results.is_empty(), "a kernel needs a body and has no result")?;
    let flattened = kernel.params.iter().flat_map(|param| match param.kind {
        ParamKind::Numbers { ty, count, .. } => smallvec::smallvec![ty; count.into()],
        ParamKind::Aggregate { .. } | ParamKind::Pointer { .. } => smallvec::smallvec![Type::Ptr],
        ParamKind::Image(kind, access) => SourceType::Image(kind, access).flatten(),
        ParamKind::Sampler => SourceType::Sampler.flatten(),
    });
    require(flattened.eq(function.types(function.params())), "the kernel's parameters differ from its function's")
}

fn check_heading(function: &Function) -> Verdict {
    let entry = &function.blocks[function.entry];
    let is_empty = entry.insts.is_empty() && entry.terminator.edges().is_empty();
    require(function.has_body() || is_empty, "an imported function has code")?;
    require(function.slots.values().all(|slot| slot.align.is_power_of_two()), "a slot's alignment is no power of two")?;
    let Some(overload) = function.overload.as_ref().filter(|_| !function.has_body()) else { return Ok(()) };
    let params_match = overload.params.iter().flat_map(SourceType::flatten).eq(function.types(function.params()));
    require(params_match && *overload.result.flatten() == function.results, "the built-in differs from its signature")
}

/// Visits blocks in reverse postorder, and so meets a definition before whatever it dominates.
struct Verifier<'a> {
    function: &'a Function,
    module: Option<&'a Module>,
    dominators: Dominators,
    /// The block of each definition met so far.
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), VerifyError> {
        let function = self.function;
        let fail = |message: &str, line: &dyn Fn(&Printer) -> String| {
            let printer = Printer::new(function, None);
            blame(&function.name, format!("{message}, in {} at `{}`", printer.label(block), line(&printer)))
        };
        let data = &function.blocks[block];
        self.define(&data.params, ValueDef::Param(block), block)
            .map_err(|message| fail(message, &|printer| printer.label(block).to_string()))?;
        for &inst in &data.insts {
            self.inst(inst, block).map_err(|message| fail(message, &|printer| printer.inst(inst).to_string()))?;
        }
        self.terminator(block).map_err(|message| fail(message, &|printer| printer.terminator(block).to_string()))
    }

    fn define(&mut self, values: &[Value], def: ValueDef, block: Block) -> Verdict {
        values.iter().try_for_each(|&value| {
            require(self.function.resolve(value) == value, "a replaced value is still defined")?;
            require(self.function.def(value) == def, "a value belongs to another definition")?;
            require(self.homes[value].replace(block).is_none(), "a value is defined twice")
        })
    }

    fn operand(&self, value: Value, block: Block) -> Verdict {
        require(self.function.resolve(value) == value, "an operand is an alias")?;
        match self.function.def(value) {
            ValueDef::Result(_) | ValueDef::Param(_) => require(
                self.homes[value].is_some_and(|home| self.dominators.dominates(home, block)),
                "a definition does not dominate its use",
            ),
            ValueDef::SlotAddress(slot) => require(self.function.slots.is_valid(slot), "the slot does not exist"),
            ValueDef::GlobalAddress(global) => {
                require(self.module.is_none_or(|module| module.globals.is_valid(global)), "the global does not exist")
            }
            _ => Ok(()),
        }
    }

    fn inst(&mut self, inst: Inst, block: Block) -> Verdict {
        let (function, data) = (self.function, &self.function.insts[inst]);
        data.operands().try_for_each(|value| self.operand(value, block))?;
        let probes = matches!(data.op, Op::Observe { .. } | Op::Gang(GangOp::ProbeRead(_) | GangOp::ProbeWrite(_)));
        let is_guard = |guard| function.ty(guard) == Type::I32 && (probes || data.op.access().is_some());
        require(data.guard.is_none_or(is_guard), "a guard must be an i32 on an access")?;
        require(data.loc.inlined_at().is_none_or(|call| function.inlined.is_valid(call)), "no such call was inlined")?;
        require(data.mask.is_none_or(|mask| function.ty(mask) == Type::Bool), "a mask must be a bool")?;
        let (args, results) = (function.types(&data.args), function.types(&data.results));
        require(typing::fits(function, data.op, &args, &results), "the types do not suit the operation")?;
        if let (Op::Call(callee) | Op::AtomicCall(callee, ..), Some(module)) = (data.op, self.module) {
            let callee = module.functions.get(callee).ok_or("the callee does not exist")?;
            let matches = args == callee.types(callee.params()) && *results == callee.results;
            require(matches, "the call does not match its callee")?;
        }
        self.define(&data.results, ValueDef::Result(inst), block)
    }

    fn terminator(&self, block: Block) -> Verdict {
        let (function, terminator) = (self.function, &self.function.blocks[block].terminator);
        terminator.operands().try_for_each(|value| self.operand(value, block))?;
        for edge in terminator.edges() {
            require(edge.target != function.entry, "an edge leads to the entry")?;
            let matches = function.types(&edge.args) == function.types(&function.blocks[edge.target].params);
            require(matches, "the arguments do not match the block's parameters")?;
        }
        match terminator {
            Terminator::Jump(_) => Ok(()),
            Terminator::Branch { condition, .. } => {
                require(function.ty(*condition) == Type::Bool, "a condition must be a bool")
            }
            Terminator::Return(values) => {
                require(*function.types(values) == function.results, "the values do not match the function's results")
            }
        }
    }
}
