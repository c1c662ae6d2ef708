//! What the author of a faulty construct is likely to have meant, often from a habit of C or CUDA.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::scope::Entity;
use super::{Sema, predeclared};
use crate::builtins;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Type, TypeKind, Types};

/// Each search reads every name, so only the first errors get one.
const MOST_SEARCHES: usize = 20;

static BUILTINS: LazyLock<BTreeSet<String>> = LazyLock::new(builtins::names);

/// Names of C and CUDA, and how OpenCL C says the same. `*` ends the stem of a family.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("__global__", "kernel"),
    ("__shared__", "local"),
    ("__constant__", "constant"),
    ("__forceinline__", "inline"),
    ("threadIdx", "get_local_id(dimension)"),
    ("blockIdx", "get_group_id(dimension)"),
    ("blockDim", "get_local_size(dimension)"),
    ("gridDim", "get_num_groups(dimension)"),
    ("warpSize", "get_sub_group_size()"),
    ("__syncthreads", "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"),
    ("__syncwarp", "sub_group_barrier"),
    ("__threadfence*", "mem_fence"),
    ("__shfl_xor*", "sub_group_shuffle_xor"),
    ("__shfl_up*", "sub_group_shuffle_up"),
    ("__shfl_down*", "sub_group_shuffle_down"),
    ("__shfl*", "sub_group_shuffle"),
    ("__all __all_sync", "sub_group_all"),
    ("__any __any_sync", "sub_group_any"),
    ("__ballot*", "sub_group_ballot"),
    ("atomicCAS", "atomic_cmpxchg"),
    ("atomicExch", "atomic_xchg"),
    ("__popc __popcll", "popcount"),
    ("__clzll", "clz"),
    ("__brev __brevll", "bit_reverse"),
    ("__umul24", "mul24"),
    ("__mulhi __umulhi __mul64hi __umul64hi", "mul_hi"),
    ("__fdividef fdividef", "native_divide"),
    ("__powf", "native_powr"),
    ("__saturatef saturate", "clamp(x, 0.0f, 1.0f)"),
    ("__int_as_float __uint_as_float", "as_float"),
    ("__float_as_int", "as_int"),
    ("__float_as_uint", "as_uint"),
    ("__longlong_as_double", "as_double"),
    ("__double_as_longlong", "as_long"),
    ("__fmaf_* __fma_*", "fma"),
    ("__fsqrt_* __dsqrt_*", "sqrt"),
    ("__frsqrt_*", "rsqrt"),
    ("labs llabs", "abs"),
    ("nearbyint*", "rint"),
    ("lrint* llrint*", "convert_long_rte"),
    ("lround* llround*", "(long)round(x)"),
    ("scalbn*", "ldexp"),
    ("lerp", "mix"),
    ("int8_t", "char"),
    ("uint8_t", "uchar"),
    ("int16_t", "short"),
    ("uint16_t", "ushort"),
    ("int32_t", "int"),
    ("uint32_t", "uint"),
    ("int64_t", "long"),
    ("uint64_t", "ulong"),
    ("ssize_t", "ptrdiff_t"),
    ("__half", "half"),
    ("nullptr", "0"),
];

/// Names that have no counterpart, and what to do.
const ABSENCES: &[(&str, &str)] = &[
    ("__device__ __host__", "delete it: any function can be called from a kernel"),
    ("__ldg", "read through a `global const` pointer"),
    ("malloc calloc realloc free alloca", "a kernel cannot allocate: use an array of fixed size, or pass in a buffer"),
    ("memcpy memmove memset memcmp", "write a loop: OpenCL C has no `string.h`"),
    ("rand srand random drand48", "OpenCL C has no random numbers: write a generator, and pass in its seeds"),
    ("assert abort exit", "a kernel cannot stop the program: set a flag in a buffer, and `return`"),
];

/// What a name is used as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Function,
    Type,
    Value,
}

/// Help for a name that C or CUDA has.
pub(super) fn counterpart(name: &str) -> Option<String> {
    let matches = |known: &str| known.strip_suffix('*').map_or(known == name, |stem| name.starts_with(stem));
    let look_up = |table: &[(&str, &'static str)]| Some(table.iter().find(|row| row.0.split(' ').any(matches))?.1);
    let own = look_up(COUNTERPARTS).map(str::to_owned).or_else(|| respelled(name));
    own.map(|own| format!("in OpenCL C, write `{own}`")).or_else(|| look_up(ABSENCES).map(str::to_owned))
}

/// By the patterns of `sqrtf`, `__expf`, `atomicAdd`, `make_float4` and `cl_uint`.
fn respelled(name: &str) -> Option<String> {
    let is_type =
        |name: &&str| predeclared::named(name, &mut Types::new(8)).is_some() || ["float", "int"].contains(name);
    if let Some(vector) = name.strip_prefix("make_").filter(is_type) {
        return Some(format!("({vector})(...)"));
    } else if let Some(ty) = name.strip_prefix("cl_").filter(is_type) {
        return Some(ty.to_owned());
    }
    let bare = name.trim_start_matches("__nv_").trim_start_matches("__");
    let stem = bare.strip_suffix(['f', 'l']);
    let guesses = [
        stem.filter(|_| name.strip_prefix("__") == Some(bare)).map(|stem| format!("native_{stem}")),
        stem.map(str::to_owned),
        Some(bare.to_owned()),
        name.strip_prefix("atomic").map(|operation| format!("atomic_{}", operation.to_lowercase())),
    ];
    guesses.into_iter().flatten().find(|guess| guess != name && BUILTINS.contains(guess))
}

/// A slip of a letter or two, or of case.
fn misspelt<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<String> {
    const LONGEST: usize = 64;
    let (lower, most) = (name.to_lowercase(), (name.len() / 4).min(2));
    let near = candidates.filter(|known| name.len() <= LONGEST && known.len().abs_diff(name.len()) <= most);
    let distances = near.map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known));
    let (_, nearest) = distances.filter(|&(distance, known)| distance <= most && known != name).min()?;
    Some(format!("did you mean `{nearest}`?"))
}

impl Sema<'_> {
    /// For a name that is not declared.
    pub(super) fn advice_on_name(&self, name: &str, role: Role) -> Option<String> {
        let has_role = |symbol| match self.scopes.get(symbol) {
            Some(Entity::Function) => role == Role::Function,
            Some(Entity::Variable(_) | Entity::Enumerator(..)) => role == Role::Value,
            _ => role == Role::Type && self.is_type_name(symbol),
        };
        let declared = self.symbols.iter().filter(|&(symbol, _)| has_role(symbol)).map(|(_, name)| name);
        let builtins = BUILTINS.iter().map(String::as_str).filter(|_| role == Role::Function);
        let basic =
            ["char", "short", "int", "long", "unsigned", "float", "double", "void", "kernel", "global", "local"];
        let known = declared.chain(builtins).chain(basic.into_iter().filter(|_| role == Role::Type));
        counterpart(name).or_else(|| (self.errors < MOST_SEARCHES).then(|| misspelt(name, known))?)
    }

    /// For a name that is no member of a type.
    pub(super) fn advice_on_member(&self, ty: Type, name: &str) -> Option<String> {
        match self.kind(ty) {
            TypeKind::Pointer(_) => Some(format!("this is a pointer, so write `->{name}`")),
            TypeKind::Record(_) if self.errors < MOST_SEARCHES => {
                misspelt(name, self.fields(ty).iter().filter_map(|field| field.name.as_deref()))
            }
            _ => None,
        }
    }

    /// For a value that becomes a pointer, or a pointer that becomes another type, without a cast.
    pub(super) fn advice_on_pointer(&self, value: ExprId, to: Type) -> Option<String> {
        let pointee = |ty| self.tree.types.pointee(ty).map(|pointee| pointee.ty);
        let advice = match (pointee(self.ty(value)), pointee(to)) {
            (Some(from), Some(to)) if matches!(self.kind(from), TypeKind::Array(element, _) if element == to) => {
                match self.tree[value].kind {
                    ExprKind::AddressOf(_) => {
                        "pass the array without `&`, or one row of it, to point at its first element"
                    }
                    _ => "pass one row of the array to point at its first element",
                }
            }
            (Some(_), Some(_)) => "correct the type, or write the cast if it is meant: clang 22 refuses this",
            (Some(from), None) if from == to => {
                "write `*` before it, or an index after it, for the value that it points at"
            }
            (None, Some(to)) if to == self.ty(value) && matches!(self.tree[value].kind, ExprKind::Load(_)) => {
                "write `&` before it for its address"
            }
            _ => return None,
        };
        Some(advice.to_owned())
    }
}
