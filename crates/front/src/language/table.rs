//! What was promoted when. These tables drive the macros, the pragmas, the profiles and the device's queries.

use serde::{Deserialize, Serialize};

use super::Version;

/// What an extension is in one version of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// That version cannot have it.
    Unavailable,
    /// An extension that must be enabled.
    Pragma,
    /// An extension that is usable without the pragma.
    Extension,
    /// Optional core functionality.
    Optional,
    /// Required core functionality.
    Core,
}

use State::{Core as C, Extension as E, Optional as O, Pragma as P, Unavailable as U};

/// Declares an enum whose variants are the rows of a table.
macro_rules! table {
    ($(#[$meta:meta])* $table:ident: $row:ty { $($variant:ident $name:literal $value:expr;)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $table {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl $table {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Also the name of its macro.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn row(self) -> $row {
                match self {
                    $(Self::$variant => $value,)*
                }
            }
        }

        impl std::fmt::Display for $table {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

table! {
    /// An extension that changes the language, with its state in each of [`Version::LANGUAGES`].
    Extension: [State; 6] {
        ByteAddressableStore "cl_khr_byte_addressable_store" [P, C, C, C, C, C];
        GlobalInt32BaseAtomics "cl_khr_global_int32_base_atomics" [P, C, C, C, C, C];
        GlobalInt32ExtendedAtomics "cl_khr_global_int32_extended_atomics" [P, C, C, C, C, C];
        LocalInt32BaseAtomics "cl_khr_local_int32_base_atomics" [P, C, C, C, C, C];
        LocalInt32ExtendedAtomics "cl_khr_local_int32_extended_atomics" [P, C, C, C, C, C];
        Fp64 "cl_khr_fp64" [P, P, O, O, O, O];
        Image3dWrites "cl_khr_3d_image_writes" [P, P, P, C, O, O];
        DepthImages "cl_khr_depth_images" [U, U, E, C, O, O];
        Subgroups "cl_khr_subgroups" [P, P, P, P, O, C];
        ExtendedBitOps "cl_khr_extended_bit_ops" [E, E, E, E, E, C];
        IntegerDotProduct "cl_khr_integer_dot_product" [E, E, E, E, E, C];
        SubgroupExtendedTypes "cl_khr_subgroup_extended_types" [E, E, E, E, E, C];
        SubgroupRotate "cl_khr_subgroup_rotate" [E, E, E, E, E, C];
        SubgroupShuffle "cl_khr_subgroup_shuffle" [E, E, E, E, E, C];
        SubgroupShuffleRelative "cl_khr_subgroup_shuffle_relative" [E, E, E, E, E, C];
        Fp16 "cl_khr_fp16" [P; 6];
        Int64BaseAtomics "cl_khr_int64_base_atomics" [P; 6];
        Int64ExtendedAtomics "cl_khr_int64_extended_atomics" [P; 6];
        SelectFproundingMode "cl_khr_select_fprounding_mode" [P; 6];
        AsyncWorkGroupCopyFence "cl_khr_async_work_group_copy_fence" [E; 6];
        DeviceEnqueueLocalArgTypes "cl_khr_device_enqueue_local_arg_types" [E; 6];
        ExtendedAsyncCopies "cl_khr_extended_async_copies" [E; 6];
        GlDepthImages "cl_khr_gl_depth_images" [E; 6];
        GlMsaaSharing "cl_khr_gl_msaa_sharing" [E; 6];
        KernelClock "cl_khr_kernel_clock" [E; 6];
        MipmapImage "cl_khr_mipmap_image" [E; 6];
        MipmapImageWrites "cl_khr_mipmap_image_writes" [E; 6];
        SrgbImageWrites "cl_khr_srgb_image_writes" [E; 6];
        SubgroupBallot "cl_khr_subgroup_ballot" [E; 6];
        SubgroupClusteredReduce "cl_khr_subgroup_clustered_reduce" [E; 6];
        SubgroupNonUniformArithmetic "cl_khr_subgroup_non_uniform_arithmetic" [E; 6];
        SubgroupNonUniformVote "cl_khr_subgroup_non_uniform_vote" [E; 6];
        WorkGroupUniformArithmetic "cl_khr_work_group_uniform_arithmetic" [E; 6];
        AmdFp64 "cl_amd_fp64" [P, P, E, E, E, E];
        AmdMediaOps "cl_amd_media_ops" [E; 6];
        AmdMediaOps2 "cl_amd_media_ops2" [E; 6];
        AmdPopcnt "cl_amd_popcnt" [E; 6];
        AmdPrintf "cl_amd_printf" [E; 6];
        ArmCoreId "cl_arm_core_id" [E; 6];
        ArmDotInt8 "cl_arm_integer_dot_product_int8" [E; 6];
        ArmDotAccumulateInt8 "cl_arm_integer_dot_product_accumulate_int8" [E; 6];
        ArmDotAccumulateInt16 "cl_arm_integer_dot_product_accumulate_int16" [E; 6];
        ArmDotSaturateInt8 "cl_arm_integer_dot_product_accumulate_saturate_int8" [E; 6];
        ArmPrintf "cl_arm_printf" [E; 6];
        FloatAtomics "cl_ext_float_atomics" [E; 6];
        IntelBfloat16Conversions "cl_intel_bfloat16_conversions" [E; 6];
        IntelMediaBlockIo "cl_intel_media_block_io" [E; 6];
        IntelSplitWorkGroupBarrier "cl_intel_split_work_group_barrier" [E; 6];
        IntelSubgroups "cl_intel_subgroups" [E; 6];
        IntelSubgroupsChar "cl_intel_subgroups_char" [E; 6];
        IntelSubgroupsShort "cl_intel_subgroups_short" [E; 6];
        IntelSubgroupsLong "cl_intel_subgroups_long" [E; 6];
        IntelSubgroupLocalBlockIo "cl_intel_subgroup_local_block_io" [E; 6];
    }
}

impl Extension {
    /// Its state in the latest language of that version of OpenCL.
    pub fn state(self, version: Version) -> State {
        self.row()[Version::LANGUAGES.partition_point(|&language| language <= version).saturating_sub(1)]
    }

    /// Whether it is ratified by Khronos rather than one or more vendors' own.
    pub fn is_khronos(self) -> bool {
        self.name().starts_with("cl_khr_")
    }

    /// The feature that stands for it from OpenCL C 3.0.
    pub fn feature(self) -> Option<Feature> {
        Feature::ALL.iter().copied().find(|feature| feature.history() == History::Promoted(self))
    }
}

/// What a feature was before OpenCL C 3.0 gave it a macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    /// Optional in every version.
    AlwaysOptional,
    /// New in OpenCL C 2.0, and required there.
    RequiredIn2,
    /// The extension under another name.
    Promoted(Extension),
    /// One of the parts that a device with the extension may have.
    PartOf(Extension),
}

use History::{AlwaysOptional, PartOf, Promoted, RequiredIn2};

table! {
    /// Optional functionality, with its history and the features that it cannot be without.
    Feature: (History, &'static [Feature]) {
        Int64 "__opencl_c_int64" (AlwaysOptional, &[]);
        Images "__opencl_c_images" (AlwaysOptional, &[]);
        Fp64 "__opencl_c_fp64" (Promoted(Extension::Fp64), &[]);
        Image3dWrites "__opencl_c_3d_image_writes" (Promoted(Extension::Image3dWrites), &[Self::Images]);
        Subgroups "__opencl_c_subgroups" (Promoted(Extension::Subgroups), &[]);
        ReadWriteImages "__opencl_c_read_write_images" (RequiredIn2, &[Self::Images]);
        GenericAddressSpace "__opencl_c_generic_address_space" (RequiredIn2, &[]);
        ProgramScopeGlobalVariables "__opencl_c_program_scope_global_variables" (RequiredIn2, &[]);
        Pipes "__opencl_c_pipes" (RequiredIn2, &[Self::GenericAddressSpace]);
        DeviceEnqueue "__opencl_c_device_enqueue"
            (RequiredIn2, &[Self::GenericAddressSpace, Self::ProgramScopeGlobalVariables]);
        WorkGroupCollectiveFunctions "__opencl_c_work_group_collective_functions" (RequiredIn2, &[]);
        AtomicOrderAcqRel "__opencl_c_atomic_order_acq_rel" (RequiredIn2, &[]);
        AtomicOrderSeqCst "__opencl_c_atomic_order_seq_cst" (RequiredIn2, &[Self::AtomicOrderAcqRel]);
        AtomicScopeDevice "__opencl_c_atomic_scope_device" (RequiredIn2, &[]);
        AtomicScopeAllDevices "__opencl_c_atomic_scope_all_devices" (RequiredIn2, &[Self::AtomicScopeDevice]);
        IntegerDotProductInput4x8BitPacked "__opencl_c_integer_dot_product_input_4x8bit_packed"
            (Promoted(Extension::IntegerDotProduct), &[]);
        IntegerDotProductInput4x8Bit "__opencl_c_integer_dot_product_input_4x8bit"
            (PartOf(Extension::IntegerDotProduct), &[Self::IntegerDotProductInput4x8BitPacked]);
        KernelClockScopeDevice "__opencl_c_kernel_clock_scope_device" (PartOf(Extension::KernelClock), &[]);
        KernelClockScopeWorkGroup "__opencl_c_kernel_clock_scope_work_group" (PartOf(Extension::KernelClock), &[]);
        KernelClockScopeSubGroup "__opencl_c_kernel_clock_scope_sub_group" (PartOf(Extension::KernelClock), &[]);
    }
}

impl Feature {
    pub fn history(self) -> History {
        self.row().0
    }

    pub fn prerequisites(self) -> &'static [Feature] {
        self.row().1
    }
}

/// Extensions that add nothing to the language, and the version of OpenCL that took each in.
pub const PROMOTED_API_EXTENSIONS: &[(&str, Version)] = &[
    ("cl_khr_image2d_from_buffer", Version::V2_0),
    ("cl_khr_create_command_queue", Version::V2_0),
    ("cl_khr_il_program", Version { major: 2, minor: 1 }),
    ("cl_khr_extended_versioning", Version::V3_0),
    ("cl_khr_device_uuid", Version::V3_1),
    ("cl_khr_spirv_queries", Version::V3_1),
    ("cl_khr_suggested_local_work_size", Version::V3_1),
];
