//! Tells a debugger where statements begin, and what variables hold.

use clarify_front::Span;
use clarify_front::tree::{FunctionId, Storage, VariableId};
use clarify_front::types::{Type as Source, TypeKind, Types};
use clarify_ir::{DebugInfo, DebugKind, DebugType, Event, Op, Value, Var, Variable};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::body::Body;
use crate::lvalue::Lvalue;
use crate::types::number;

#[derive(Default)]
pub struct Describer {
    pub info: DebugInfo,
    /// The one that is being lowered.
    pub scope: u32,
    scopes: u32,
    types: FxHashMap<Source, Option<usize>>,
    /// In the function that is being lowered: the declaration that each belongs to, and its offset there.
    vars: FxHashMap<Var, (Span, u32)>,
}

impl Describer {
    pub fn begin_function(&mut self) {
        self.vars.clear();
        self.begin_scope();
    }

    /// Gives the one that was being lowered.
    fn begin_scope(&mut self) -> u32 {
        self.scopes += 1;
        std::mem::replace(&mut self.scope, self.scopes)
    }

    /// `None` for what has no value to show, such as an image.
    fn ty(&mut self, types: &Types, ty: Source) -> Option<usize> {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let is_shown =
            !matches!(types.kind(ty), TypeKind::Record(_) | TypeKind::Array(..)) || types.layout(ty).is_some();
        // A record's members may lead back to it.
        let index = self.info.types.len();
        self.info.types.push(DebugType { name: types.spell_briefly(ty), size: 0, kind: DebugKind::Pointer(None) });
        self.types.insert(ty, Some(index));
        let kind = is_shown.then(|| clarify_front::with_stack(|| self.kind(types, ty))).flatten();
        let known =
            kind.map(|kind| (self.info.types[index].size, self.info.types[index].kind) = (types.size(ty), kind));
        *self.types.entry(ty).insert_entry(known.map(|()| index)).get()
    }

    fn kind(&mut self, types: &Types, ty: Source) -> Option<DebugKind> {
        Some(match types.kind(ty) {
            TypeKind::Scalar(scalar) | TypeKind::Atomic(scalar) => DebugKind::Number(number(scalar)),
            TypeKind::Vector(scalar, count) => {
                let component = self.ty(types, Source::scalar(scalar))?;
                let name = |at: u8| if count <= 4 { "xyzw"[at.into()..][..1].to_owned() } else { format!("s{at:x}") };
                DebugKind::Record((0..count).map(|at| (name(at), u64::from(at) * scalar.size(), component)).collect())
            }
            TypeKind::Pointer(pointee) => DebugKind::Pointer(self.ty(types, pointee.ty)),
            TypeKind::Array(element, length) => DebugKind::Array(self.ty(types, element)?, length?),
            TypeKind::Record(id) => {
                let fields = types.record(id).fields.iter();
                let members = fields.filter_map(|it| {
                    Some((it.name.as_deref().unwrap_or("").to_owned(), it.offset, self.ty(types, it.ty)?))
                });
                DebugKind::Record(members.collect())
            }
            _ => return None,
        })
    }
}

impl Body<'_, '_> {
    fn tell_debugger(&mut self, span: Span, event: Event, bytes: u32, operands: &[Value]) {
        self.at(span, |code| code.inst(Op::Observe { event, bytes }, operands, &[]));
    }

    /// Gives the position its scope even if it was first named from another.
    fn place_in_scope(&mut self, span: Span) -> Option<(&mut Describer, usize)> {
        self.symbols.describer.as_ref()?;
        let index = self.symbols.loc(span).position.index();
        let describer = self.symbols.describer.as_mut()?;
        describer.info.scopes[index] = describer.scope;
        Some((describer, index))
    }

    pub fn begin_statement(&mut self, span: Span) {
        if !span.is_nowhere() && self.place_in_scope(span).is_some() {
            self.tell_debugger(span, Event::Statement, 0, &[]);
        }
    }

    pub fn in_new_scope(&mut self, lower: impl FnOnce(&mut Self)) {
        let Some(describer) = &mut self.symbols.describer else { return lower(self) };
        let outer = describer.begin_scope();
        describer.info.parents.insert(describer.scope, outer);
        lower(self);
        self.symbols.describer.iter_mut().for_each(|describer| describer.scope = outer);
    }

    /// Once the parameters have their values.
    pub fn show_parameters(&mut self, id: FunctionId) {
        if self.symbols.describer.is_none() {
            return;
        }
        let function = &self.tree[id];
        for (number, param) in (1..).zip(&function.params) {
            if let Some(Lvalue::Vars(vars)) = self.show_variable(param.variable, number) {
                for var in vars {
                    let value = self.read_var(var);
                    self.show_value(var, value);
                }
            }
        }
        for &local in function
            .locals
            .iter()
            .filter(|&&it| matches!(self.tree[it].storage, Storage::WorkGroup))
            .collect::<Vec<_>>()
        {
            self.show_variable(local, 0);
        }
    }

    /// Gives its home, if it is shown.
    pub fn show_variable(&mut self, id: VariableId, parameter: u32) -> Option<Lvalue> {
        let (variable, types) = (&self.tree[id], &self.tree.types);
        let (describer, index) = self.place_in_scope(variable.span).filter(|_| !variable.name.is_empty())?;
        let ty = describer.ty(types, variable.ty)?;
        describer.info.variables.insert(index, Variable { name: variable.name.to_string(), ty, parameter });
        let home = self.home(id);
        match &home {
            Lvalue::Vars(vars) => {
                let parts =
                    (0..).zip(vars).map(|(at, &var)| (var, (variable.span, at * self.code.function.vars[var].bytes())));
                self.symbols.describer.as_mut()?.vars.extend(parts);
            }
            other => self.tell_debugger(variable.span, Event::ShowPlace, 0, &[other.address().pointer]),
        }
        Some(home)
    }

    pub fn show_value(&mut self, var: Var, value: Value) {
        if let Some(&(span, offset)) = self.symbols.describer.as_ref().and_then(|describer| describer.vars.get(&var)) {
            let value = self.for_memory(value);
            self.tell_debugger(span, Event::ShowValue, offset, &[value]);
        }
    }
}
