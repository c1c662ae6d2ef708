//! The module under construction. Each function, variable and position enters it when it is first asked for.

use std::collections::VecDeque;
use std::sync::Arc;

use clarify_front::Switches;
use clarify_front::tree::{self, BuiltinId, ExprKind, FunctionId, Storage, Tree, VariableId};
use clarify_front::types::Type as Source;
use clarify_front::{SourceMap, Span, Unit};
use clarify_ir::{
    DebugInfo, FuncRef, Function, Global, GlobalData, Inlining, Linkage, Loc, Module, OVERLOAD_MARK, Overload,
    Position, PositionData, Relocation, SourceType,
};
use clarify_report::{Checks, Location};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::debug::Describer;
use crate::types::{signature, space};

/// The types of a call's arguments.
pub type Arguments = SmallVec<[Source; 4]>;

struct Spans {
    sources: Arc<SourceMap>,
    spans: Vec<Span>,
    debug_info: Option<DebugInfo>,
}

impl clarify_ir::Source for Spans {
    fn locate(&self, index: usize) -> Location {
        self.sources.locate(self.spans[index])
    }

    fn spelling(&self, index: usize) -> Vec<&[u8]> {
        let places = self.sources.uses(self.spans[index]).filter_map(|span| self.sources.bytes(span));
        places.map(|(file, range)| &file.bytes[range]).collect()
    }

    fn debug_info(&self) -> Option<&DebugInfo> {
        self.debug_info.as_ref()
    }
}

pub struct Symbols<'t> {
    pub tree: &'t Tree,
    pub checks: Checks,
    pub module: Module,
    /// Functions that are declared, and whose bodies are still to be lowered.
    pub undefined: VecDeque<(FunctionId, FuncRef)>,
    /// Variables whose address is taken.
    pub addressed: EntitySet<VariableId>,
    /// Present if a debugger is to be told.
    pub describer: Option<Describer>,
    assumes_finite: bool,
    sources: &'t Arc<SourceMap>,
    functions: SecondaryMap<FunctionId, Option<FuncRef>>,
    globals: FxHashMap<VariableId, Global>,
    overloads: FxHashMap<(BuiltinId, Arguments), FuncRef>,
    /// Overloads that differ only in what the IR forgets, such as `const`, are one function.
    builtins: FxHashMap<String, FuncRef>,
    /// By position.
    spans: IndexSet<Span, FxBuildHasher>,
}

impl<'t> Symbols<'t> {
    pub fn new(unit: &'t Unit, checks: Checks) -> Self {
        Symbols {
            tree: &unit.tree,
            checks,
            assumes_finite: unit.switches.contains(Switches::FINITE_MATH_ONLY),
            describer: checks.contains(Checks::DEBUG).then(Describer::default),
            module: Module::default(),
            undefined: VecDeque::new(),
            addressed: addressed_variables(&unit.tree),
            sources: &unit.sources,
            functions: SecondaryMap::new(),
            globals: FxHashMap::default(),
            overloads: FxHashMap::default(),
            builtins: FxHashMap::default(),
            spans: IndexSet::default(),
        }
    }

    pub fn loc(&mut self, span: Span) -> Loc {
        let (index, _) = self.spans.insert_full(span);
        if let Some(Describer { info, scope, .. }) = &mut self.describer {
            info.scopes.resize(self.spans.len(), *scope);
        }
        Loc::at(Position::new(index))
    }

    pub fn into_module(self) -> Module {
        let (spans, debug_info) = (self.spans.iter().copied().collect(), self.describer.map(|it| it.info));
        let source: Arc<dyn clarify_ir::Source> = Arc::new(Spans { sources: self.sources.clone(), spans, debug_info });
        let positions = (0..self.spans.len()).map(|index| PositionData { source: source.clone(), index }).collect();
        Module { positions, ..self.module }
    }

    pub fn function(&mut self, id: FunctionId) -> FuncRef {
        if let Some(reference) = self.functions[id] {
            return reference;
        }
        let (tree, source) = (self.tree, &self.tree[id]);
        let types = || source.params.iter().map(|param| tree[param.variable].ty);
        let name = if source.attributes.overloadable {
            format!("{}{OVERLOAD_MARK}{})", source.name, tree.types.spell_list(&types().collect_vec()))
        } else {
            source.name.to_string()
        };
        let (params, result) = signature(&tree.types, types(), source.result);
        let mut function = declare(name, linkage(source.linkage, source.body.is_some()), &params, &result);
        (function.loc, function.assumes_finite) = (self.loc(source.span), self.assumes_finite);
        function.inlining = match source.attributes.inlining {
            tree::Inlining::Unspecified => Inlining::Auto,
            tree::Inlining::Always => Inlining::Always,
            tree::Inlining::Never => Inlining::Never,
        };
        let reference = self.module.functions.push(function);
        self.functions[id] = Some(reference);
        self.undefined.extend(source.body.map(|_| (id, reference)));
        reference
    }

    pub fn builtin(&mut self, id: BuiltinId, arguments: Arguments) -> FuncRef {
        *self.overloads.entry((id, arguments)).or_insert_with_key(|(_, arguments)| {
            let source = &self.tree[id];
            let (params, result) = signature(&self.tree.types, arguments.iter().copied(), source.result);
            let function = Function::import(Overload::new(&source.name, params, result));
            *self.builtins.entry(function.name.clone()).or_insert_with(|| self.module.functions.push(function))
        })
    }

    /// For a static or `local` variable.
    pub fn global(&mut self, id: VariableId) -> Global {
        if let Some(&global) = self.globals.get(&id) {
            return global;
        }
        let variable = &self.tree[id];
        let (linkage, data) = match &variable.storage {
            Storage::Static { linkage: source, data } => (linkage(*source, data.is_some()), data.as_ref()),
            _ => (Linkage::Internal, None),
        };
        let loc = self.loc(variable.span);
        let global = self.module.globals.push(GlobalData {
            name: variable.name.to_string(),
            linkage,
            space: space(variable.quals.space),
            size: self.tree.types.layout(variable.ty).map_or(0, |layout| layout.size),
            align: variable.align as u32,
            bytes: data.map(|data| data.bytes[..].into()).unwrap_or_default(),
            relocations: Vec::new(),
            loc,
        });
        self.globals.insert(id, global);
        for &tree::Relocation { offset, target, addend } in data.iter().flat_map(|data| &data.relocations) {
            let target = clarify_front::with_stack(|| self.global(target));
            self.module.globals[global].relocations.push(Relocation { offset, target, addend });
        }
        global
    }
}

fn declare(name: String, linkage: Linkage, params: &[SourceType], result: &SourceType) -> Function {
    Function::new(name, linkage, &params.iter().flat_map(SourceType::flatten).collect_vec(), &result.flatten())
}

fn linkage(linkage: tree::Linkage, is_defined: bool) -> Linkage {
    match linkage {
        _ if !is_defined => Linkage::Imported,
        tree::Linkage::Internal => Linkage::Internal,
        tree::Linkage::External => Linkage::Exported,
        tree::Linkage::Inline => Linkage::Weak,
    }
}

fn addressed_variables(tree: &Tree) -> EntitySet<VariableId> {
    let mut addressed = EntitySet::new();
    for expr in tree.exprs.values() {
        if let ExprKind::AddressOf(place) = expr.kind
            && let ExprKind::Variable(id) | ExprKind::Temporary(id) = tree[place].kind
        {
            addressed.insert(id);
        }
    }
    addressed
}
