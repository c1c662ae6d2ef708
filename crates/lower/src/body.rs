//! The state of lowering one function, and the homes of its variables.

use clarify_front::Span;
use clarify_front::tree::{FunctionId, Initializer, InitializerPart, LabelId, Storage, Tree, VariableId};
use clarify_front::types::Type as Source;
use clarify_ir::{
    Block, Builder, Event, Function, Loc, Mark, Op, SlotData, Type, Value, ValueDef, Values, Var, pass, variables,
};
use clarify_report::Checks;
use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::lvalue::{Address, Lvalue, Vars};
use crate::symbols::Symbols;
use crate::types::{flatten, is_aggregate, space};

pub struct Body<'a, 't> {
    pub tree: &'t Tree,
    pub symbols: &'a mut Symbols<'t>,
    /// Its place is [`Loc::NONE`] except within [`Body::at`].
    pub code: Builder<'a>,
    /// Where an aggregate result goes.
    pub destination: Option<Address>,
    pub labels: FxHashMap<LabelId, Block>,
    /// The targets of `break` and `continue`, the innermost last.
    pub breaks: Vec<Block>,
    pub continues: Vec<Block>,
    homes: IndexMap<VariableId, Lvalue, FxBuildHasher>,
    /// What each variable was last seen to hold, and in which block. It saves most reads in straight-line code.
    latest: SecondaryMap<Var, Option<(Block, Value)>>,
}

pub fn define(symbols: &mut Symbols, id: FunctionId, function: &mut Function) {
    let (tree, entry) = (symbols.tree, function.entry);
    let mut body = Body {
        tree,
        symbols,
        code: Builder::new(function, entry),
        destination: None,
        labels: FxHashMap::default(),
        breaks: Vec::new(),
        continues: Vec::new(),
        homes: IndexMap::default(),
        latest: SecondaryMap::new(),
    };
    body.symbols.describer.iter_mut().for_each(|describer| describer.begin_function());
    body.receive_arguments(id);
    body.show_parameters(id);
    body.statement(tree[id].body.expect("only functions with a body are defined"));
    body.return_nothing();
    if !body.labels.is_empty() {
        body.begin_unwritten();
    }
    pass::on_function("lower.promote", function, variables::promote);
}

impl<'a> Body<'a, '_> {
    /// Emits instructions that a finding may point at.
    pub fn at<T>(&mut self, span: Span, emit: impl FnOnce(&mut Builder<'a>) -> T) -> T {
        self.code.loc = self.symbols.loc(span);
        let result = emit(&mut self.code);
        self.code.loc = Loc::NONE;
        result
    }

    /// Emits arithmetic, which has a place only if a check may point at it, or it is counted.
    pub fn arithmetic_at<T>(&mut self, span: Span, emit: impl FnOnce(&mut Self) -> T) -> T {
        if self.symbols.checks.intersects(Checks::VALUES | Checks::NAN | Checks::STATS) {
            self.code.loc = self.symbols.loc(span);
        }
        let result = emit(self);
        self.code.loc = Loc::NONE;
        result
    }

    /// Emits arithmetic that no check points at.
    pub fn counted_at<T>(&mut self, span: Span, emit: impl FnOnce(&mut Self) -> T) -> T {
        if self.symbols.checks.contains(Checks::STATS) { self.arithmetic_at(span, emit) } else { emit(self) }
    }

    pub fn mark(&mut self, mark: Mark, value: Value, operands: &[Value]) -> Value {
        if self.symbols.checks.contains(Checks::VALUES) { self.code.mark(mark, value, operands) } else { value }
    }

    pub fn flatten(&self, ty: Source) -> SmallVec<[Type; 4]> {
        flatten(&self.tree.types, ty)
    }

    pub fn is_aggregate(&self, ty: Source) -> bool {
        is_aggregate(&self.tree.types, ty)
    }

    pub fn read_var(&mut self, var: Var) -> Value {
        let known = self.latest[var].filter(|&(block, _)| block == self.code.block);
        let value = known.map_or_else(|| self.code.read_var(var), |(_, value)| value);
        self.latest[var] = Some((self.code.block, value));
        value
    }

    pub fn write_var(&mut self, var: Var, value: Value) {
        self.latest[var] = Some((self.code.block, value));
        self.code.write_var(var, value);
        if !matches!(self.code.function.def(value), ValueDef::Unwritten(_)) {
            self.show_value(var, value);
        }
    }

    fn receive_arguments(&mut self, id: FunctionId) {
        let (tree, function) = (self.tree, &self.tree[id]);
        let mut arguments = Values::from(self.code.function.params()).into_iter();
        if self.is_aggregate(function.result) {
            let align = tree.types.align(function.result);
            self.destination = arguments.next().map(|pointer| Address::private(pointer, align, function.span));
        }
        for param in &function.params {
            let variable = &tree[param.variable];
            if self.is_aggregate(variable.ty) {
                let pointer = arguments.next().expect("an aggregate is passed by address");
                let address = Address::private(pointer, tree.types.align(variable.ty), variable.span);
                self.homes.insert(param.variable, Lvalue::Memory(address));
            } else {
                let values: Values = arguments.by_ref().take(self.flatten(variable.ty).len()).collect();
                let home = self.home(param.variable);
                self.write(&home, variable.ty, &values);
            }
        }
    }

    /// The place that a variable's name stands for.
    pub fn home(&mut self, id: VariableId) -> Lvalue {
        if let Some(home) = self.homes.get(&id) {
            return home.clone();
        }
        let home = self.make_home(id);
        self.homes.insert(id, home.clone());
        home
    }

    fn make_home(&mut self, id: VariableId) -> Lvalue {
        let variable = &self.tree[id];
        let volatile = variable.quals.is_volatile;
        let is_filled = matches!(variable.storage, Storage::Automatic(Some(Initializer::Parts(_))));
        let pointer = match variable.storage {
            Storage::Static { .. } | Storage::WorkGroup => {
                self.code.function.fixed(Type::Ptr, ValueDef::GlobalAddress(self.symbols.global(id)))
            }
            _ if volatile || is_filled || self.is_aggregate(variable.ty) || self.symbols.addressed.contains(id) => {
                self.slot(&variable.name, variable.ty, variable.align, variable.span).pointer
            }
            _ => {
                let vars: Vars = self.flatten(variable.ty).iter().map(|&ty| self.code.function.vars.push(ty)).collect();
                for (index, &var) in vars.iter().enumerate() {
                    let name = if vars.len() == 1 {
                        variable.name.to_string()
                    } else {
                        format!("{}.s{index:x}", variable.name)
                    };
                    self.code.function.var_names[var] = Some(name.into());
                }
                return Lvalue::Vars(vars);
            }
        };
        let space = space(variable.quals.space);
        Lvalue::Memory(Address { space, volatile, ..Address::private(pointer, variable.align, variable.span) })
    }

    pub fn slot(&mut self, name: &str, ty: Source, align: u64, span: Span) -> Address {
        let (size, loc) = (self.tree.types.size(ty), self.symbols.loc(span));
        let slot = self.code.function.slots.push(SlotData { name: name.to_owned(), size, align: align as u32, loc });
        Address::private(self.code.function.fixed(Type::Ptr, ValueDef::SlotAddress(slot)), align, span)
    }

    /// Begins the life of an automatic variable.
    pub fn declare(&mut self, id: VariableId) {
        let variable = &self.tree[id];
        let Storage::Automatic(initializer) = &variable.storage else { return };
        self.show_variable(id, 0);
        match (initializer, self.home(id)) {
            (None, Lvalue::Memory(address)) => {
                self.code.inst(Op::Observe { event: Event::Declare, bytes: 0 }, &[address.pointer], &[]);
            }
            (None, home) => self.mark_unwritten(&home, variable.span),
            (Some(Initializer::Value(value)), Lvalue::Memory(address)) => self.initialize(address, *value),
            (Some(Initializer::Value(value)), home) => {
                let values = self.values(*value);
                self.write(&home, variable.ty, &values);
            }
            (Some(Initializer::Parts(parts)), home) => self.initialize_parts(home.address(), variable.ty, parts),
        }
    }

    fn initialize_parts(&mut self, address: Address, ty: Source, parts: &[InitializerPart]) {
        let (tree, types) = (self.tree, &self.tree.types);
        let extend = |end, part: &InitializerPart| (part.offset == end).then(|| end + types.size(tree[part.value].ty));
        if parts.iter().try_fold(0, extend) != Some(types.size(ty)) {
            self.transfer(ty, address, None);
        }
        for part in parts {
            let target = self.displace(address, part.offset);
            self.initialize(target, part.value);
        }
    }

    fn mark_unwritten(&mut self, home: &Lvalue, span: Span) {
        let Lvalue::Vars(vars) = home else { return };
        let unwritten = ValueDef::Unwritten(self.symbols.loc(span));
        for &var in vars {
            let value = self.code.function.fixed(self.code.function.vars[var], unwritten);
            self.write_var(var, value);
        }
    }

    /// A jump may pass over a declaration, so marks each variable on entry too.
    fn begin_unwritten(&mut self) {
        let entry = self.code.function.entry;
        let rest = std::mem::take(&mut self.code.function.blocks[entry].insts);
        self.code.block = entry;
        for (id, home) in std::mem::take(&mut self.homes) {
            self.mark_unwritten(&home, self.tree[id].span);
        }
        self.code.function.blocks[entry].insts.extend(rest);
    }

    /// Returns without a value, which the caller must then not use.
    pub fn return_nothing(&mut self) {
        let function = &mut *self.code.function;
        let unwritten = ValueDef::Unwritten(function.loc);
        let values: Values = function.results.clone().into_iter().map(|ty| function.fixed(ty, unwritten)).collect();
        self.code.ret(&values);
    }
}
