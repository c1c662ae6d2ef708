//! Built-ins that no table of signatures can describe, and the `__builtin_*` functions of other compilers. Each
//! becomes ordinary nodes or a call to a standard built-in.

use clarify_report::Rule;

use super::{Sema, predeclared};
use crate::builtins::type_needs;
use crate::syntax::Name;
use crate::tree::{BinaryOp, CastKind, ExprId, ExprKind, Loop, StmtKind, Unroll};
use crate::types::{AddressSpace, Qualifiers, Scalar, Type, TypeKind};
use crate::{Diagnostic, Feature, Span};

impl Sema<'_> {
    /// `None` if the name is not one of these. The arguments are values.
    pub(super) fn intrinsic(&mut self, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
        let text = self.text(name.symbol);
        if let Some(stem) = text.strip_prefix("__builtin_") {
            return Some(
                self.special_constant(stem, span).unwrap_or_else(|| self.vendor_builtin(text, stem, args, span)),
            );
        }
        let &[arg] = args else { return None };
        match text.split_once('_')? {
            ("as", ty) => {
                let to = predeclared::named(ty, &mut self.tree.types)?.ty;
                self.tree.types.components(to)?;
                let of_argument = type_needs(self.ty(arg), &self.tree.types);
                let mut needs = type_needs(to, &self.tree.types);
                needs.retain(|need| !of_argument.contains(need));
                self.require(&needs, text, name.span);
                Some(self.reinterpret(arg, to, span))
            }
            ("to", space @ ("global" | "local" | "private")) => {
                Some(self.narrow_pointer(text, space.parse().ok()?, arg, span))
            }
            _ => None,
        }
    }

    /// `to_global` and its kin, called on `void` pointers.
    fn narrow_pointer(&mut self, name: &str, space: AddressSpace, pointer: ExprId, span: Span) -> ExprId {
        if !self.require(&[Feature::GenericAddressSpace.into()], name, span) || self.is_poison(pointer) {
            return self.poison(span);
        }
        let Some(pointee) = self.tree.types.pointee(self.ty(pointer)) else {
            return self.fail(span, format!("`{name}` takes a pointer"));
        };
        let [generic, named] = [AddressSpace::Generic, space].map(|space| self.pointer_into(Type::VOID, space));
        let (args, builtin) = ([self.convert(pointer, generic)].into(), self.builtin(name, [generic].into(), named));
        let call = self.new_value(ExprKind::BuiltinCall { builtin, args }, named, span);
        let result = self.tree.types.pointer_to(pointee.ty.qualified(Qualifiers { space, ..pointee.quals }));
        self.coerce(call, result)
    }

    fn pointer_into(&mut self, pointee: Type, space: AddressSpace) -> Type {
        self.tree.types.pointer_to(pointee.qualified(Qualifiers::in_space(space)))
    }

    /// What the standard macros for infinity and NaN are made of.
    fn special_constant(&mut self, stem: &str, span: Span) -> Option<ExprId> {
        let (value, ty) = match stem {
            "inff" | "huge_valf" => (f64::INFINITY, Type::FLOAT),
            "inf" | "huge_val" => (f64::INFINITY, Type::DOUBLE),
            "nanf" => (f64::NAN, Type::FLOAT),
            "nan" => (f64::NAN, Type::DOUBLE),
            _ => return None,
        };
        Some(self.new_value(ExprKind::Float(value), ty, span))
    }

    fn vendor_builtin(&mut self, name: &str, stem: &str, args: &[ExprId], span: Span) -> ExprId {
        let is_faulty = args.iter().any(|&arg| self.is_poison(arg));
        let call = if is_faulty { Some(self.poison(span)) } else { self.translate(stem, args, span) };
        let warning = Diagnostic::warning(Rule::VendorOnly, span, format!("`{name}` is not part of OpenCL C"));
        let Some(call) = call else {
            let unknown = warning.with_note(Span::default(), "Clarify cannot run it with these arguments");
            return self.reject(Diagnostic { stops_build: true, ..unknown });
        };
        self.report(warning);
        call
    }

    fn translate(&mut self, stem: &str, args: &[ExprId], span: Span) -> Option<ExprId> {
        let family = stem.trim_end_matches(|digit: char| digit.is_ascii_digit());
        let sized = [Scalar::UChar, Scalar::UShort, Scalar::UInt, Scalar::ULong]
            .into_iter()
            .find(|ty| stem[family.len()..].parse() == Ok(ty.bits()));
        Some(match (family, args) {
            ("expect" | "expect_with_probability", &[value, _, ..]) => self.convert(value, Type::LONG),
            ("unpredictable", &[value]) | ("assume_aligned", &[value, _, ..]) => value,
            ("unreachable" | "trap", []) | ("assume" | "prefetch", [_, ..]) => {
                let nothing = self.int(0, Type::INT, span);
                self.cast_node(CastKind::ToVoid, nothing, Type::VOID)
            }
            ("constant_p", &[value]) => self.int(self.evaluator().value(value).is_ok().into(), Type::INT, span),
            ("choose_expr", &[condition, then, otherwise]) => {
                if self.try_integer(condition)?.0 != 0 {
                    then
                } else {
                    otherwise
                }
            }
            ("shufflevector", &[first, second, ref picks @ ..]) => self.shuffle(first, second, picks, span)?,
            ("bswap", &[value]) => self.swap_bytes(value, sized.filter(|ty| ty.size() > 1)?, span),
            ("bitreverse", [_]) => self.standard("bit_reverse", args, Type::scalar(sized?), span)?,
            ("rotateleft", [_, _]) => self.standard("rotate", args, Type::scalar(sized?), span)?,
            ("rotateright", &[value, count]) => {
                let leftwards = self.prefix(super::Prefix::Minus, count, span);
                self.standard("rotate", &[value, leftwards], Type::scalar(sized?), span)?
            }
            ("memcpy" | "memset", &[target, source, count]) => {
                self.byte_loop(target, source, count, family == "memcpy", span)?
            }
            _ if let name @ ("clz" | "ctz" | "popcount") = stem.trim_end_matches('l') => {
                let count = self.standard(name, args, if name == stem { Type::UINT } else { Type::ULONG }, span)?;
                self.convert(count, Type::INT)
            }
            ("abs", [_]) | ("labs" | "llabs", [_]) => {
                let ty = if stem == "abs" { Type::INT } else { Type::LONG };
                let magnitude = self.standard("abs", args, ty, span)?;
                self.convert(magnitude, ty)
            }
            ("isnan" | "isinf" | "isfinite" | "isnormal" | "signbit", &[value]) => {
                self.standard(stem, args, self.ty(value), span)?
            }
            _ => self
                .standard(stem, args, Type::DOUBLE, span)
                .or_else(|| self.standard(stem.strip_suffix('f')?, args, Type::FLOAT, span))?,
        })
    }

    /// A call to the form of a standard built-in whose first parameter is `ty`, whatever version it is from.
    fn standard(&mut self, name: &str, args: &[ExprId], ty: Type, span: Span) -> Option<ExprId> {
        let forms = self.builtin_forms(name);
        let fitting = forms.iter().filter(|form| form.signature.params.first() == Some(&ty));
        let signature = &self.choose(fitting, args)?.form.signature;
        let args = args.iter().zip(&signature.params).map(|(&arg, &param)| self.convert(arg, param)).collect();
        let builtin = self.builtin(name, signature.params.clone(), signature.result);
        Some(self.new_value(ExprKind::BuiltinCall { builtin, args }, signature.result, span))
    }

    /// `shuffle2` with a constant mask, where -1 stands for any component.
    fn shuffle(&mut self, first: ExprId, second: ExprId, picks: &[ExprId], span: Span) -> Option<ExprId> {
        let (component, _) = self.tree.types.components(self.ty(first))?;
        let lanes = u8::try_from(picks.len()).ok().filter(|lanes| matches!(lanes, 2 | 4 | 8 | 16))?;
        let mask_type = self.tree.types.with_lanes(component.unsigned(), lanes);
        let mask = self.vector_of(mask_type, picks.to_vec(), span);
        self.standard("shuffle2", &[first, second, mask], self.ty(first), span)
    }

    fn swap_bytes(&mut self, value: ExprId, ty: Scalar, span: Span) -> ExprId {
        let count = ty.size() as u8;
        let (value, as_bytes) =
            (self.convert(value, Type::scalar(ty)), self.tree.types.with_lanes(Scalar::UChar, count));
        let bytes = self.cast_node(CastKind::Reinterpret, value, as_bytes);
        let reversed = self.components(bytes, (0..count).rev().collect(), span);
        self.cast_node(CastKind::Reinterpret, reversed, Type::scalar(ty))
    }

    /// `memcpy` or `memset`, as `({ while (count) { --count; target[count] = copies ? source[count] : source; } target; })`.
    fn byte_loop(&mut self, target: ExprId, source: ExprId, count: ExprId, copies: bool, span: Span) -> Option<ExprId> {
        let byte = Type::scalar(Scalar::UChar);
        let mut as_bytes = |pointer| {
            let TypeKind::Pointer(pointee) = self.kind_of(pointer) else { return None };
            let ty = self.pointer_into(byte, pointee.quals.space);
            Some(self.coerce(pointer, ty))
        };
        let (target, source) = (as_bytes(target)?, if copies { as_bytes(source)? } else { self.convert(source, byte) });
        let count = self.convert(count, Type::scalar(self.tree.types.size_type()));
        let variables = [target, source, count].map(|value| self.temporary(value).0);
        self.tree.variables[variables[2]].quals.is_const = false;
        let [target, source, count] = variables.map(|variable| self.variable(variable, span));

        let decrement = self.step(BinaryOp::Sub, count, false, span);
        let from = if copies { self.subscript(source, count, span, span) } else { source };
        let to = self.subscript(target, count, span, span);
        let store = self.assign(to, from);
        let round = StmtKind::Expr(self.comma(decrement, store));
        let (body, condition) = (self.statement(round, span), Some(self.condition(count)));
        let repeat =
            StmtKind::Loop(Loop { condition, tests_first: true, body, step: None, unroll: Unroll::Unspecified });
        let statements = variables
            .map(StmtKind::Declare)
            .into_iter()
            .chain([repeat])
            .map(|kind| self.statement(kind, span))
            .collect();
        let body = self.sequence(statements, span);
        let space = self.tree.types.pointee(self.ty(target))?.quals.space;
        let result_type = self.pointer_into(Type::VOID, space);
        let result = Some(self.convert(target, result_type));
        Some(self.new_value(ExprKind::Statements { body, result }, result_type, span))
    }
}
