//! The macros that exist before the source is read, as the text that defines them.

use crate::{Extension, Feature, History, Language, MacroOption, Need, State, Switches, Version};

pub(super) const FILE_NAME: &str = "<built-in>";

const V1_1: Need = Need::Version(Version::V1_1);
const V2_0: Need = Need::Version(Version::V2_0);

/// Definitions, separated by semicolons, and what each group needs.
const GROUPS: &[(&[Need], &str)] = &[
    (
        &[],
        "__ENDIAN_LITTLE__ 1; __ROUNDING_MODE__ rte; NULL ((void *)0);
        __kernel_exec(X, typen) __kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)));
        kernel_exec(X, typen) __kernel_exec(X, typen);
        CHAR_BIT 8; CHAR_MAX SCHAR_MAX; CHAR_MIN SCHAR_MIN; SCHAR_MAX 127; SCHAR_MIN (-127 - 1); UCHAR_MAX 255;
        SHRT_MAX 32767; SHRT_MIN (-32767 - 1); USHRT_MAX 65535;
        INT_MAX 2147483647; INT_MIN (-2147483647 - 1); UINT_MAX 0xffffffff;
        FLT_DIG 6; FLT_MANT_DIG 24; FLT_MAX_10_EXP +38; FLT_MAX_EXP +128; FLT_MIN_10_EXP -37; FLT_MIN_EXP -125;
        FLT_RADIX 2; FLT_MAX 0x1.fffffep127f; FLT_MIN 0x1.0p-126f; FLT_EPSILON 0x1.0p-23f;
        MAXFLOAT FLT_MAX; HUGE_VALF (__clarify_inff()); INFINITY (__clarify_inff()); NAN (__clarify_nanf(\"\"));
        FP_ILOGB0 INT_MIN; FP_ILOGBNAN INT_MAX;
        CLK_LOCAL_MEM_FENCE 1; CLK_GLOBAL_MEM_FENCE 2;
        CLK_NORMALIZED_COORDS_FALSE 0; CLK_NORMALIZED_COORDS_TRUE 1; CLK_ADDRESS_NONE 0; CLK_ADDRESS_CLAMP_TO_EDGE 2;
        CLK_ADDRESS_CLAMP 4; CLK_ADDRESS_REPEAT 6; CLK_FILTER_NEAREST 0x10; CLK_FILTER_LINEAR 0x20;
        CLK_R 0x10B0; CLK_A 0x10B1; CLK_RG 0x10B2; CLK_RA 0x10B3; CLK_RGB 0x10B4; CLK_RGBA 0x10B5; CLK_BGRA 0x10B6;
        CLK_ARGB 0x10B7; CLK_INTENSITY 0x10B8; CLK_LUMINANCE 0x10B9;
        CLK_SNORM_INT8 0x10D0; CLK_SNORM_INT16 0x10D1; CLK_UNORM_INT8 0x10D2; CLK_UNORM_INT16 0x10D3;
        CLK_UNORM_SHORT_565 0x10D4; CLK_UNORM_SHORT_555 0x10D5; CLK_UNORM_INT_101010 0x10D6; CLK_SIGNED_INT8 0x10D7;
        CLK_SIGNED_INT16 0x10D8; CLK_SIGNED_INT32 0x10D9; CLK_UNSIGNED_INT8 0x10DA; CLK_UNSIGNED_INT16 0x10DB;
        CLK_UNSIGNED_INT32 0x10DC; CLK_HALF_FLOAT 0x10DD; CLK_FLOAT 0x10DE",
    ),
    (
        &[Need::Feature(Feature::Int64)],
        "LONG_MAX 0x7fffffffffffffffL; LONG_MIN (-0x7fffffffffffffffL - 1); ULONG_MAX 0xffffffffffffffffUL",
    ),
    (&[Need::Feature(Feature::Images)], "__IMAGE_SUPPORT__ 1"),
    (&[V1_1], "CLK_ADDRESS_MIRRORED_REPEAT 8; CLK_Rx 0x10BA; CLK_RGx 0x10BB; CLK_RGBx 0x10BC"),
    (&[Need::Extension(Extension::DepthImages)], "CLK_DEPTH 0x10BD"),
    (&[Need::Extension(Extension::GlDepthImages)], "CLK_DEPTH_STENCIL 0x10BE; CLK_UNORM_INT24 0x10DF"),
    (
        &[V2_0],
        "CLK_IMAGE_MEM_FENCE 4; ATOMIC_VAR_INIT(value) (value); ATOMIC_FLAG_INIT 0;
        CLK_sRGB 0x10BF; CLK_sRGBx 0x10C0; CLK_sRGBA 0x10C1; CLK_sBGRA 0x10C2; CLK_ABGR 0x10C3;
        CLK_UNORM_INT_101010_2 0x10E0",
    ),
    (&[Need::Feature(Feature::Pipes)], "CLK_NULL_RESERVE_ID (__clarify_astype(~(size_t)0, reserve_id_t))"),
    (
        &[Need::Feature(Feature::DeviceEnqueue)],
        "CL_COMPLETE 0; CL_RUNNING 1; CL_SUBMITTED 2; CL_QUEUED 3; MAX_WORK_DIM 3; CLK_PROFILING_COMMAND_EXEC_TIME 1;
        CLK_ENQUEUE_FLAGS_NO_WAIT 0; CLK_ENQUEUE_FLAGS_WAIT_KERNEL 1; CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP 2;
        CLK_SUCCESS 0; CLK_OUT_OF_RESOURCES (-5); CLK_INVALID_ARG_SIZE (-51); CLK_INVALID_EVENT_WAIT_LIST (-57);
        CLK_EVENT_ALLOCATION_FAILURE (-100); CLK_ENQUEUE_FAILURE (-101); CLK_INVALID_QUEUE (-102);
        CLK_INVALID_NDRANGE (-160); CLK_DEVICE_QUEUE_FULL (-161);
        CLK_NULL_QUEUE 0; CLK_NULL_EVENT (__clarify_astype(~(size_t)0, clk_event_t))",
    ),
    (
        &[Need::Feature(Feature::Fp64)],
        "DBL_DIG 15; DBL_MANT_DIG 53; DBL_MAX_10_EXP +308; DBL_MAX_EXP +1024; DBL_MIN_10_EXP -307; DBL_MIN_EXP -1021;
        DBL_RADIX 2; DBL_MAX 0x1.fffffffffffffp1023; DBL_MIN 0x1.0p-1022; DBL_EPSILON 0x1.0p-52;
        HUGE_VAL (__clarify_huge_val())",
    ),
    (
        &[Need::Extension(Extension::Fp16)],
        "HALF_DIG 3; HALF_MANT_DIG 11; HALF_MAX_10_EXP +4; HALF_MAX_EXP +16; HALF_MIN_10_EXP -4; HALF_MIN_EXP -13;
        HALF_RADIX 2; HALF_MAX 0x1.ffcp15h; HALF_MIN 0x1.0p-14h; HALF_EPSILON 0x1.0p-10h",
    ),
];

const CONSTANTS: &[(&str, f64)] = {
    use std::f64::consts::*;
    &[
        ("M_E", E),
        ("M_LOG2E", LOG2_E),
        ("M_LOG10E", LOG10_E),
        ("M_LN2", LN_2),
        ("M_LN10", LN_10),
        ("M_PI", PI),
        ("M_PI_2", FRAC_PI_2),
        ("M_PI_4", FRAC_PI_4),
        ("M_1_PI", FRAC_1_PI),
        ("M_2_PI", FRAC_2_PI),
        ("M_2_SQRTPI", FRAC_2_SQRT_PI),
        ("M_SQRT2", SQRT_2),
        ("M_SQRT1_2", FRAC_1_SQRT_2),
    ]
};

/// For each precision of [`CONSTANTS`]: what it needs, and the suffixes of the name and of the value.
const PRECISIONS: &[(&[Need], &str, &str)] =
    &[(&[], "_F", "f"), (&[Need::Feature(Feature::Fp64)], "", ""), (&[Need::Extension(Extension::Fp16)], "_H", "h")];

/// What a language needs in order to predefine a macro: the reason why a name may be undeclared.
pub fn predefined_macro_needs(name: &str) -> Option<&'static [Need]> {
    let defines = |group: &str| group.split(';').any(|it| it.trim_start().split([' ', '(']).next() == Some(name));
    let is_constant = |stem: &str| CONSTANTS.iter().any(|&(constant, _)| constant == stem);
    let precision = PRECISIONS.iter().find(|(_, suffix, _)| name.strip_suffix(suffix).is_some_and(is_constant));
    precision.map(|row| row.0).or_else(|| GROUPS.iter().find(|(_, group)| defines(group)).map(|row| row.0))
}

/// The later version that a predefined macro really belongs to.
pub(super) fn premature(name: &str, language: &Language) -> Option<Version> {
    (name == "NULL" && language.version() < Version::V2_0).then_some(Version::V2_0)
}

pub(super) fn text(language: &Language) -> String {
    let mut text = String::with_capacity(8 << 10);
    let mut define = |definition: &str| text.extend(["#define ", definition, "\n"]);
    let met = |needs: &[Need]| needs.iter().all(|&need| language.has(need));
    for (_, group) in GROUPS.iter().filter(|(needs, _)| met(needs)) {
        group.split(';').map(str::trim_start).for_each(&mut define);
    }
    for (_, name_suffix, suffix) in PRECISIONS.iter().filter(|(needs, ..)| met(needs)) {
        CONSTANTS.iter().for_each(|(name, value)| define(&format!("{name}{name_suffix} {value}{suffix}")));
    }
    for version in
        Version::LANGUAGES.into_iter().filter(|&version| version <= language.profile().version.max(Version::V3_0))
    {
        define(&format!("CL_VERSION_{}_{} {}", version.major, version.minor, version.number()));
    }
    define(&format!("__OPENCL_VERSION__ {}", language.profile().version.number()));
    define(&format!("__OPENCL_C_VERSION__ {}", language.version().number()));
    flags(language).for_each(|name| define(&format!("{name} 1")));
    float_atomic_features(language).iter().for_each(|name| define(&format!("{name} 1")));
    language.profile().macros.iter().for_each(|(name, value)| define(&one_line(&format!("{name} {value}"))));
    text.extend(language.profile().absent_macros.iter().flat_map(|name| ["#undef ", name, "\n"]));
    text
}

/// The macros that are either 1 or undefined.
fn flags(language: &Language) -> impl Iterator<Item = &str> {
    let profile = language.profile();
    let extensions = profile.extensions.iter().map(String::as_str).filter(|name| {
        name.bytes().all(crate::source::is_identifier_byte)
            && Extension::from_name(name).is_none_or(|extension| language.state(extension) != State::Unavailable)
    });
    // An extension that defines feature macros does so in every version.
    let features = profile.features.iter().filter(|feature| {
        language.version() >= Version::V3_0
            || matches!(feature.history(), History::PartOf(_) | History::Promoted(Extension::IntegerDotProduct))
    });
    let others = [
        ("__EMBEDDED_PROFILE__", profile.embedded),
        ("__FAST_RELAXED_MATH__", language.options().has(Switches::FAST_RELAXED_MATH)),
    ];
    extensions.chain(features.map(|feature| feature.name())).chain(others.into_iter().filter(|it| it.1).map(|it| it.0))
}

/// The macros of `cl_ext_float_atomics`, for each type that the device has.
fn float_atomic_features(language: &Language) -> Vec<String> {
    if !language.has(V2_0) || !language.has(Extension::FloatAtomics) {
        return Vec::new();
    }
    let types = [(16, language.has(Extension::Fp16)), (32, true), (64, language.has(Feature::Fp64))];
    let mut names = Vec::new();
    for (bits, _) in types.into_iter().filter(|&(_, is_present)| is_present) {
        for operations in ["add", "min_max"].into_iter().chain((bits == 16).then_some("load_store")) {
            names.extend(
                ["global", "local"].map(|space| format!("__opencl_c_ext_fp{bits}_{space}_atomic_{operations}")),
            );
        }
    }
    names
}

pub(super) fn directive_for(option: &MacroOption) -> String {
    one_line(&match option {
        MacroOption::Define(text) => {
            let (name, body) = text.split_once('=').unwrap_or((text, "1"));
            format!("#define {name} {body}")
        }
        MacroOption::Undefine(name) => format!("#undef {name}"),
    })
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}
