//! Calls, to the program's own functions and to built-ins. A program may add forms to a built-in's name or replace
//! them.

use std::collections::BTreeSet;
use std::rc::Rc;

use clarify_report::Rule;
use rustc_hash::FxHashMap;

use super::Sema;
use super::advice::Role;
use super::convert::Conversion;
use super::overload::{Choice, Form};
use super::scope::Entity;
use crate::builtins::{self, Needs, Overload};
use crate::syntax::Name;
use crate::tree::{Builtin, BuiltinId, ExprId, ExprKind, FunctionId};
use crate::types::{Scalar, Signature, Type, TypeKind};
use crate::{Diagnostic, Feature, Need, Span, Symbol};

#[derive(Default)]
pub struct Callees {
    declared: FxHashMap<Symbol, Rc<Vec<Form>>>,
    /// The forms of each name that has been looked for among the built-ins.
    builtin_forms: FxHashMap<Box<str>, Rc<[Form]>>,
    builtins: FxHashMap<Builtin, BuiltinId>,
    /// Calls to a function that is declared just like a built-in, which it stands for unless it gets a body.
    doubtful: Vec<ExprId>,
}

impl Callees {
    pub fn declared(&self, name: Symbol) -> &[Form] {
        self.declared.get(&name).map_or(&[], |forms| forms)
    }

    pub fn declare(&mut self, name: Symbol, function: FunctionId, signature: Signature) {
        let form = Form { signature, function: Some(function), is_available: true, needs: Needs::new() };
        Rc::make_mut(self.declared.entry(name).or_default()).push(form);
    }
}

impl Sema<'_> {
    pub fn call(&mut self, name: Name, mut args: Vec<ExprId>, span: Span) -> ExprId {
        let text = self.text(name.symbol);
        let own = match self.scopes.get(name.symbol) {
            Some(Entity::Function) => self.callees.declared.get(&name.symbol).cloned(),
            Some(_) => {
                let callee = self.name(name);
                return self.call_value(callee, args, span);
            }
            None => None,
        };
        args.iter_mut().for_each(|arg| *arg = self.value(*arg));
        if own.is_none()
            && let Some(call) = self.intrinsic(name, &args, span)
        {
            return call;
        }
        if own.is_some() && text.starts_with("__nv_") {
            self.vendor_only(name);
        }
        if own.is_none()
            && let Some(wide) = self.wide_atomic(text, &args)
        {
            let error = Diagnostic::invalid(name.span, format!("`{text}` takes no 64-bit integers"));
            self.report(error.with_help(format!("call `{wide}`, which does")).tolerated());
            let forms = self.builtin_forms(&wide);
            return self.call_forms(&wide, &[], &forms, args, span);
        }
        let builtins = self.builtin_forms(text);
        if own.is_none() && builtins.is_empty() {
            if !self.explain_absence(name) {
                let message = format!("the function `{text}` is not declared");
                let help = self.advice_on_name(text, Role::Function);
                self.report(Diagnostic { help, ..Diagnostic::error(Rule::UnsupportedC99, name.span, message) });
            }
            return self.poison(span);
        }
        self.call_forms(text, own.as_deref().map_or(&[], Vec::as_slice), &builtins, args, span)
    }

    /// The function that is meant by a 32-bit atomic of OpenCL C 1.x on a 64-bit integer.
    fn wide_atomic(&mut self, name: &str, args: &[ExprId]) -> Option<String> {
        let wide = format!("atom_{}", name.strip_prefix("atomic_")?);
        let target = self.tree.types.pointee(self.ty(*args.first()?))?.ty;
        let is_wide = matches!(self.kind(target), TypeKind::Scalar(Scalar::Long | Scalar::ULong));
        (is_wide && !self.builtin_forms(&wide).is_empty()).then_some(wide)
    }

    /// A call to something that is not a function's name.
    pub fn call_value(&mut self, callee: ExprId, args: Vec<ExprId>, span: Span) -> ExprId {
        match self.kind_of(callee) {
            TypeKind::Error => callee,
            TypeKind::Block(signature) => self.call_block(callee, signature, args, span),
            _ => self.fail(self.span(callee), format!("{} is not a function", self.spell_type_of(callee))),
        }
    }

    pub(super) fn builtin_forms(&mut self, name: &str) -> Rc<[Form]> {
        if let Some(forms) = self.callees.builtin_forms.get(name) {
            return forms.clone();
        }
        let extension = self.language.extension_for(name).map(Need::from);
        let form = |overload: Overload| Form {
            function: None,
            is_available: extension.is_some() || overload.needs.iter().all(|&need| self.language.has(need)),
            needs: extension.as_ref().map_or(overload.own_needs(), std::slice::from_ref).into(),
            signature: Signature {
                result: overload.result,
                params: overload.params.into(),
                variadic: overload.variadic,
            },
        };
        let forms: Rc<[Form]> = builtins::overloads(name, &mut self.tree.types).into_iter().map(form).collect();
        self.callees.builtin_forms.insert(name.into(), forms.clone());
        forms
    }

    /// The arguments are values.
    fn call_forms(&mut self, name: &str, own: &[Form], builtins: &[Form], args: Vec<ExprId>, span: Span) -> ExprId {
        let is_faulty = |form: &Form| form.signature.params.contains(&Type::ERROR);
        if own.is_empty() && self.lacks_every_form(name, builtins, &args, span) {
            return self.poison(span);
        }
        if args.iter().any(|&arg| self.is_poison(arg)) || own.iter().any(is_faulty) {
            return self.poison(span);
        }
        let form = match self.choose_callee(own, builtins, &args) {
            Some(choice) => {
                self.check_choice(name, &choice, &args, span);
                choice.form
            }
            // Converting the arguments will say which of them is wrong.
            None if let Some(form) = self.intended_form(own, builtins, &args) => form,
            None => return self.reject(self.no_form(name, if own.is_empty() { builtins } else { own }, &args, span)),
        };
        let call = self.call_form(name, form, args, span);
        if form.function.is_some() && builtins.iter().any(|it| it.is_available && it.signature == form.signature) {
            self.callees.doubtful.push(call);
        }
        call
    }

    /// Reports a built-in that is absent whatever its arguments, which then get no blame.
    fn lacks_every_form(&mut self, name: &str, builtins: &[Form], args: &[ExprId], span: Span) -> bool {
        let is_absent = |form: &Form| !form.is_available && form.needs.iter().any(|&need| !self.language.has(need));
        if !builtins.iter().all(is_absent) {
            return false;
        }
        let meant = self.choose(builtins.iter(), args).map(|choice| choice.form).or(builtins.first());
        meant.is_some_and(|form| !self.require(&form.needs, name, span))
    }

    /// Among the forms that the device has, unless the arguments plainly mean one that it lacks.
    fn choose_callee<'f>(&self, own: &'f [Form], builtins: &'f [Form], args: &[ExprId]) -> Option<Choice<'f>> {
        let choice = self.choose(own.iter().chain(builtins.iter().filter(|form| form.is_available)), args);
        let lacks_type = |&arg: &ExprId| {
            builtins::type_needs(self.ty(arg), &self.tree.types).into_iter().any(|need| !self.language.has(need))
        };
        match choice.as_ref().map(|choice| choice.worst) {
            _ if !own.is_empty() => choice,
            Some(Conversion::Identity) => choice,
            Some(worst) if worst < Conversion::LoosePointer && !args.iter().any(lacks_type) => choice,
            _ => self
                .choose(builtins.iter(), args)
                .filter(|it| !it.form.is_available)
                .map(|it| Choice { rival: None, ..it })
                .or(choice),
        }
    }

    fn intended_form<'f>(&self, own: &'f [Form], builtins: &'f [Form], args: &[ExprId]) -> Option<&'f Form> {
        let mut forms = if own.is_empty() { builtins } else { own }.iter().filter(|form| form.takes(args.len()));
        forms.next().filter(|_| forms.next().is_none())
    }

    fn check_choice(&mut self, name: &str, choice: &Choice, args: &[ExprId], span: Span) {
        let form = choice.form;
        let list = |form: &Form| format!("`{}`", self.tree.types.overload_name(name, &form.signature.params));
        if choice.worst == Conversion::Widening && form.function.is_none() {
            let message = format!("{} takes no scalar for a vector, though many compilers widen it", list(form));
            let warning = Diagnostic::warning(Rule::VectorConversion, span, message)
                .with_help("cast the scalar to the vector type")
                .pedantic();
            self.report(self.widening(warning, args, &form.signature.params));
        } else if let Some(rival) = choice.rival {
            let message = format!("{} fits {} no better than {}", self.spell_call(name, args), list(form), list(rival));
            let warning = Diagnostic::warning(Rule::AmbiguousCall, span, message);
            let warning = warning.with_help("give the arguments the types of one form, by a suffix or a cast");
            self.report(self.matching_literals(warning, args));
        }
    }

    fn spell_call(&self, name: &str, args: &[ExprId]) -> String {
        let types: Vec<_> = args.iter().map(|&arg| self.ty(arg)).collect();
        format!("`{}`", self.tree.types.overload_name(name, &types))
    }

    /// Explains a call that fits no form, by the most specific rule that the nearest form breaks.
    fn no_form(&self, name: &str, forms: &[Form], args: &[ExprId], span: Span) -> Diagnostic {
        if !forms.iter().any(|form| form.takes(args.len())) {
            let counts: BTreeSet<_> = forms.iter().map(|form| form.signature.params.len()).collect();
            let least = if forms.iter().any(|form| form.signature.variadic) { "at least " } else { "" };
            let noun = if counts == [1].into() { "argument" } else { "arguments" };
            let counts = counts.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
            return Diagnostic::invalid(span, format!("`{name}` takes {least}{counts} {noun}, not {}", args.len()));
        }
        let faults = forms.iter().filter(|form| form.takes(args.len())).map(|form| {
            let pairs = args.iter().zip(&form.signature.params);
            let wrong = pairs.filter(|&(&arg, &param)| self.conversion(arg, param).is_none());
            wrong.map(|(&arg, &param)| self.mismatch(arg, param, span).rule).collect::<Vec<_>>()
        });
        let nearest = faults
            .filter(|rules| !rules.contains(&Rule::InvalidSource))
            .min_by_key(|rules| (rules.len(), rules.first().copied()));
        let rule = nearest.and_then(|rules| rules.first().copied()).unwrap_or(Rule::InvalidSource);
        let error = Diagnostic::error(rule, span, format!("there is no {}", self.spell_call(name, args)));
        match rule {
            Rule::AccessMismatch => error.with_help("the access qualifier does not allow this"),
            Rule::AddressSpaceMismatch => {
                error.with_help("this function does not take a pointer into that address space")
            }
            Rule::VectorConversion => {
                error.with_help("vectors do not convert by themselves: use a `convert_` function")
            }
            _ => error,
        }
    }

    fn call_form(&mut self, name: &str, form: &Form, args: Vec<ExprId>, span: Span) -> ExprId {
        if self.require(&form.needs, name, span) && form.function.is_none() {
            self.check_builtin_arguments(name, &form.signature.params, &args, span);
        }
        let Signature { result, ref params, .. } = form.signature;
        let convert = |(index, arg)| match params.get(index) {
            Some(&param) => self.convert(arg, param),
            None => self.variadic_argument(arg),
        };
        let args = args.into_iter().enumerate().map(convert).collect();
        let kind = match form.function {
            Some(function) => ExprKind::Call { function, args },
            None => ExprKind::BuiltinCall { builtin: self.builtin(name, params.clone(), result), args },
        };
        if result != Type::VOID && self.tree.types.layout(result).is_none() {
            return self.fail(span, format!("`{name}` returns {}, which has no size", self.spell(result)));
        }
        self.new_value(kind, result, span)
    }

    fn variadic_argument(&mut self, arg: ExprId) -> ExprId {
        let widest = if self.language.has(Feature::Fp64) { Type::DOUBLE } else { Type::FLOAT };
        match self.kind_of(arg) {
            TypeKind::Scalar(Scalar::Half | Scalar::Float) => self.numeric(arg, widest),
            TypeKind::Scalar(_) | TypeKind::Vector(..) | TypeKind::Pointer(_) => self.promoted(arg),
            _ => self.fail(self.span(arg), format!("{} cannot be printed", self.spell_type_of(arg))),
        }
    }

    pub(super) fn builtin(&mut self, name: &str, params: Box<[Type]>, result: Type) -> BuiltinId {
        let entry = self.callees.builtins.entry(Builtin { name: name.into(), params, result });
        *entry.or_insert_with_key(|builtin| self.tree.builtins.push(builtin.clone()))
    }

    pub(super) fn resolve_undefined_callees(&mut self) {
        for call in std::mem::take(&mut self.callees.doubtful) {
            if let ExprKind::Call { function, args } = self.tree[call].kind.clone()
                && let callee = self.tree[function].clone()
                && callee.body.is_none()
            {
                let params = callee.params.iter().map(|param| self.tree[param.variable].ty).collect();
                let builtin = self.builtin(&callee.name, params, callee.result);
                self.tree.exprs[call].kind = ExprKind::BuiltinCall { builtin, args };
            }
        }
    }
}
