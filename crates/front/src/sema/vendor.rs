//! What belongs to one vendor's compiler: `__builtin_*` functions, CUDA's names and inline assembly.
//!
//! Each is a warning, since some compiler takes it. Where the built-in device cannot run it, it also stops the build.

mod overflow;
mod translate;

use clarify_report::Rule;

use super::Sema;
use crate::syntax::Name;
use crate::tree::ExprId;
use crate::{Diagnostic, Span};

const CUDA_NAMES: &str = "threadIdx blockIdx blockDim gridDim warpSize __activemask __all __any __ballot __ldg \
    __brev __brevll __byte_perm __clz __clzll __ffs __ffsll __popc __popcll __mul24 __umul24 __mulhi __umulhi \
    __mul64hi __umul64hi __sad __usad __dp4a __dp2a __expf __exp10f __logf __log2f __log10f __sinf __cosf __tanf \
    __sincosf __powf __fdividef __saturatef __int_as_float __uint_as_float __longlong_as_double __hiloint2double \
    atomicAdd atomicSub atomicExch atomicMin atomicMax atomicInc atomicDec atomicCAS atomicAnd atomicOr atomicXor";

const CUDA_FAMILIES: &str = "__nv_ __nvvm_ __syncthreads __syncwarp __threadfence __shfl __all_ __any_ __ballot_ \
    __match_ __funnelshift_ __float_as_ __double_as_ __float2 __double2 __int2 __uint2 __half2 __fadd_ __fsub_ \
    __fmul_ __fdiv_ __fmaf_ __fma_ __frcp_ __fsqrt_ __frsqrt_ __dadd_ __dsub_ __dmul_ __ddiv_ __drcp_ __dsqrt_";

pub(super) fn is_cuda(name: &str) -> bool {
    CUDA_NAMES.split(' ').any(|known| known == name) || CUDA_FAMILIES.split(' ').any(|stem| name.starts_with(stem))
}

/// The answer of `__has_builtin`.
pub fn has_builtin(name: &str) -> bool {
    let is_known = |stem| crate::parse::is_keyword(name) || translate::Meaning::of(stem).is_some();
    name.strip_prefix("__builtin_").is_some_and(is_known)
}

fn unrunnable(warning: Diagnostic, why: &str) -> Diagnostic {
    Diagnostic { stops_build: true, ..warning.with_note(Span::default(), why) }
}

impl Sema<'_> {
    fn not_standard(&self, name: Name) -> Diagnostic {
        Diagnostic::warning(
            Rule::VendorOnly,
            name.span,
            format!("`{}` is not part of OpenCL C", self.text(name.symbol)),
        )
    }

    pub fn vendor_only(&mut self, name: Name) {
        self.report(self.not_standard(name));
    }

    pub fn cuda_name(&mut self, name: Name) {
        let warning = unrunnable(self.not_standard(name), "it is CUDA's, and Clarify's device cannot run it");
        self.report(Diagnostic { help: super::advice::counterpart(self.text(name.symbol)), ..warning });
    }

    /// A call to `__builtin_STEM`. The arguments are values.
    pub(super) fn vendor_builtin(&mut self, name: Name, stem: &str, args: &[ExprId], span: Span) -> ExprId {
        let is_faulty = args.iter().any(|&arg| self.is_poison(arg));
        let call = if is_faulty { Some(self.poison(span)) } else { self.translate(stem, args, span) };
        let Some(call) = call else {
            let why = "Clarify's device cannot run it with these arguments";
            return self.reject(unrunnable(self.not_standard(name), why));
        };
        self.vendor_only(name);
        call
    }

    /// Assembly without instructions only holds an optimiser back, so it can be left out.
    pub fn assembly(&mut self, is_empty: bool, span: Span) {
        let warning = Diagnostic::warning(Rule::VendorOnly, span, "inline assembly works on one vendor's devices only");
        self.report(if is_empty { warning } else { unrunnable(warning, "Clarify's device cannot run it") });
    }
}
