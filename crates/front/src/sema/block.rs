//! Blocks, which are checked but never run.
//!
//! A literal's body becomes an internal function that nothing calls, with one more parameter for each variable that it
//! captures. The value of a block is null, and a call through one is a call to a built-in that no library has.

use clarify_report::Rule;
use rustc_hash::FxHashMap;

use super::Sema;
use super::function::OpenBlock;
use super::function::{Body, written_params};
use crate::syntax::{Declarator, Param, Specifiers};
use crate::tree::{ExprId, ExprKind, Function, Linkage, Parameter, StmtId, Storage, Variable, VariableId};
use crate::types::{Qualifiers, Signature, SignatureId, Type, TypeKind};
use crate::{Feature, Span};

impl Sema<'_> {
    pub(super) fn block_type(&mut self, function: Type, caret: Span) -> Type {
        if !self.require(&[Feature::DeviceEnqueue.into()], "^", caret) {
            return Type::ERROR;
        }
        let TypeKind::Function(id) = self.kind(function) else {
            return self.bad_type(Rule::InvalidSource, caret, "a block's type needs a list of parameters");
        };
        let Signature { result, ref params, variadic } = *self.tree.types.signature(id);
        if result == Type::ERROR || params.contains(&Type::ERROR) {
            return Type::ERROR;
        }
        if variadic {
            self.unsupported("variadic blocks", caret);
            return Type::ERROR;
        }
        self.tree.types.intern(TypeKind::Block(id))
    }

    /// As [`Sema::begin_block`], for a literal that names its result.
    pub fn begin_typed_block(&mut self, specifiers: &Specifiers, declarator: &Declarator, caret: Span) -> Body {
        let ty = self.type_name(specifiers, declarator).ty;
        let TypeKind::Function(id) = self.kind(ty) else { return self.begin_block(Some(ty), &[], false, caret) };
        let Signature { result, variadic, .. } = *self.tree.types.signature(id);
        self.begin_block(Some(result), written_params(declarator), variadic, caret)
    }

    /// Gives the body around the literal, which [`Sema::end_block`] goes back to.
    pub fn begin_block(&mut self, result: Option<Type>, params: &[Param], variadic: bool, caret: Span) -> Body {
        let variables: Vec<_> = params.iter().map(|param| param.variable).collect();
        let name: Box<str> = format!("block.{}", self.tree.functions.len()).into();
        let function = self.tree.functions.push(Function {
            name: name.clone(),
            link_name: name,
            linkage: Linkage::Internal,
            is_kernel: false,
            result: result.unwrap_or(Type::VOID),
            params: variables.iter().copied().map(parameter).collect(),
            body: None,
            locals: Vec::new(),
            attributes: Default::default(),
            inline_keywords: Default::default(),
            span: caret,
        });
        let block = OpenBlock {
            first_variable: variables.first().copied().unwrap_or(self.tree.variables.next_key()),
            params: variables,
            variadic,
            captures: FxHashMap::default(),
            infers_result: result.is_none(),
        };
        self.open_body(params);
        std::mem::replace(&mut self.body, Body { function: Some(function), block: Some(block), ..Body::default() })
    }

    pub fn end_block(&mut self, outer: Body, statements: Option<StmtId>, caret: Span) -> ExprId {
        let open = self.body.function.zip(self.body.block.take());
        self.end_function(statements);
        self.body = outer;
        let Some((function, OpenBlock { params, variadic, .. })) = open else { return self.poison(caret) };
        let params = params.iter().map(|&param| self.tree[param].ty).collect();
        let signature =
            self.tree.types.intern_signature(Signature { result: self.tree[function].result, params, variadic });
        let function_type = self.tree.types.intern(TypeKind::Function(signature));
        let ty = self.block_type(function_type, caret);
        self.new_value(ExprKind::Null, ty, caret)
    }

    /// At a `return`.
    pub(super) fn infer_block_result(&mut self, value: Option<ExprId>) {
        if let (Some(function), Some(block)) = (self.body.function, &mut self.body.block)
            && std::mem::take(&mut block.infers_result)
            && let Some(mut value) = value
        {
            self.tree.functions[function].result = self.deduced_type(&mut value);
        }
    }

    pub(super) fn is_captured(&self, variable: VariableId) -> bool {
        self.body.block.as_ref().is_some_and(|block| variable < block.first_variable)
            && !matches!(self.tree[variable].storage, Storage::Static { .. })
    }

    /// A block sees a `const` copy of a private variable, and a `local` one itself.
    pub(super) fn capture(&mut self, outer: VariableId, span: Span) -> ExprId {
        let Variable { ty, quals, ref storage, .. } = self.tree[outer];
        if matches!(storage, Storage::WorkGroup) {
            let pointer = self.tree.types.pointer_to(ty.qualified(quals));
            let pointer = self.captured_as(outer, pointer, span);
            return self.deref(pointer, span);
        }
        match self.kind(ty) {
            TypeKind::Array(..) | TypeKind::Block(_) => {
                self.fail(span, format!("a block cannot capture {}", self.spell(ty)))
            }
            _ => self.captured_as(outer, ty, span),
        }
    }

    fn captured_as(&mut self, outer: VariableId, ty: Type, span: Span) -> ExprId {
        let (Some(function), Some(block)) = (self.body.function, &mut self.body.block) else {
            return self.poison(span);
        };
        let inner = *block.captures.entry(outer).or_insert_with(|| {
            let (quals, align) = (Qualifiers { is_const: true, ..Default::default() }, self.tree.types.align(ty));
            let name = self.tree[outer].name.clone();
            let inner =
                self.tree.variables.push(Variable { name, ty, quals, align, storage: Storage::Parameter, span });
            self.tree.functions[function].params.push(parameter(inner));
            inner
        });
        self.variable(inner, span)
    }

    pub(super) fn call_block(
        &mut self,
        block: ExprId,
        signature: SignatureId,
        args: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let Signature { result, params, .. } = self.tree.types.signature(signature).clone();
        if params.len() != args.len() {
            return self.fail(span, format!("this block takes {} arguments, not {}", params.len(), args.len()));
        }
        let params: Box<[Type]> = [self.ty(block)].into_iter().chain(params).collect();
        let args = [block].into_iter().chain(args).zip(&params).map(|(arg, &param)| self.convert(arg, param)).collect();
        let builtin = self.builtin("call_block", params, result);
        self.new_value(ExprKind::BuiltinCall { builtin, args }, result, span)
    }
}

fn parameter(variable: VariableId) -> Parameter {
    Parameter { variable, type_name: Box::default() }
}
