//! Choosing among the forms of a function.
//!
//! As in C++, a form wins if no argument converts worse to it than to any other form. Where none does, the call is
//! ambiguous, and the form that loses the least stands in so that the program can still run.

use smallvec::SmallVec;

use super::Sema;
use super::convert::Conversion;
use crate::builtins::Needs;
use crate::tree::{ExprId, FunctionId};
use crate::types::{Scalar, Signature, Type, TypeKind};

/// One way to call a name.
#[derive(Clone, Debug)]
pub struct Form {
    pub signature: Signature,
    /// `None` for a built-in.
    pub function: Option<FunctionId>,
    /// Whether the device has it and all its types.
    pub is_available: bool,
    /// What a call needs beyond what its arguments did.
    pub needs: Needs,
}

pub struct Choice<'f> {
    pub form: &'f Form,
    /// A form that is as good.
    pub rival: Option<&'f Form>,
    /// The conversion of the argument that fits least.
    pub worst: Conversion,
}

type Conversions = SmallVec<[Conversion; 8]>;

impl Form {
    pub fn takes(&self, count: usize) -> bool {
        let fixed = self.signature.params.len();
        count == fixed || self.signature.variadic && count > fixed
    }
}

impl Sema<'_> {
    /// Of two forms that fit equally, the earlier wins without a rival if it is the program's own.
    pub(super) fn choose<'f>(
        &self,
        forms: impl Iterator<Item = &'f Form> + Clone,
        args: &[ExprId],
    ) -> Option<Choice<'f>> {
        let types: SmallVec<[Type; 8]> = args.iter().map(|&arg| self.ty(arg)).collect();
        if let Some(form) = forms.clone().find(|form| *form.signature.params == *types) {
            return Some(Choice { form, rival: None, worst: Conversion::Identity });
        }
        let conversions = |form: &Form| -> Option<Conversions> {
            args.iter().zip(&form.signature.params).map(|(&arg, &param)| self.conversion(arg, param)).collect()
        };
        let mut viable: Vec<_> =
            forms.filter(|form| form.takes(args.len())).filter_map(|form| Some((form, conversions(form)?))).collect();
        // A pointer to the wrong type is a last resort, however well the other arguments fit.
        let is_sound =
            |(_, conversions): &(_, Conversions)| conversions.iter().all(|&it| it < Conversion::LoosePointer);
        if viable.iter().any(is_sound) {
            viable.retain(is_sound);
        }
        let beats =
            |ours: &Conversions, theirs: &Conversions| ours != theirs && ours.iter().zip(theirs).all(|(a, b)| a <= b);
        let mut unbeaten: Vec<_> =
            viable.iter().filter(|it| !viable.iter().any(|other| beats(&other.1, &it.1))).collect();
        unbeaten.sort_by_key(|(form, conversions)| {
            (
                conversions.iter().max().copied().max(Some(Conversion::Standard)),
                form.function.is_none(),
                self.loss(form, &types),
            )
        });
        let (form, conversions) = unbeaten.first()?;
        let rival = unbeaten.get(1).map(|it| it.0).filter(|rival| rival.function.is_some() == form.function.is_some());
        Some(Choice { form, rival, worst: conversions.iter().copied().max().unwrap_or(Conversion::Identity) })
    }

    /// How many arguments a form narrows, and then how much it widens the others.
    fn loss(&self, form: &Form, args: &[Type]) -> (usize, usize) {
        let scalars = args.iter().zip(&form.signature.params).filter_map(|(&arg, &param)| {
            let (TypeKind::Scalar(from), Some((to, _))) = (self.kind(arg), self.tree.types.components(param)) else {
                return None;
            };
            Some((from, to))
        });
        scalars.fold((0, 0), |(narrowed, widened), (from, to)| {
            let narrows = to < from || to == Scalar::Half && from != Scalar::Half;
            (narrowed + usize::from(narrows), widened + (to as usize).abs_diff(from as usize))
        })
    }
}
