//! The versions, capabilities and extensions that lowering knows.

use rspirv::spirv::Capability::{self, *};
use rspirv::spirv::{AddressingModel, ExecutionModel, Op};

use crate::error::Result;
use crate::stream::{Instruction, Stream};

/// Versions after 1.4 add only what has a capability of its own, and compilers stamp them on modules that use none of that.
const LATEST_READ: (u8, u8) = (1, 6);

pub const INSTRUCTION_SETS: [&str; 2] = ["OpenCL.std", "OpenCL.DebugInfo.100"];

/// Those that work in full, with the extension of SPIR-V that brings each.
pub const CAPABILITIES: &[(&[Capability], Option<&str>)] = &[
    (&[Addresses, Kernel, Linkage, Int8, Int16, Int64, Int64Atomics, Vector16, GenericPointer, Groups], None),
    (&[Float16Buffer, Float16, Float64], None),
    (&[ImageBasic, ImageReadWrite, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer], None),
    (&[SubgroupDispatch, GroupNonUniform, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], None),
    (&[GroupNonUniformRotateKHR], Some("SPV_KHR_subgroup_rotate")),
    (&[BitInstructions], Some("SPV_KHR_bit_instructions")),
    (&[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked], Some("SPV_KHR_integer_dot_product")),
    (&[ExpectAssumeKHR], Some("SPV_KHR_expect_assume")),
    (&[], Some("SPV_KHR_linkonce_odr")),
    (&[], Some("SPV_KHR_no_integer_wrap_decoration")),
    (&[], Some("SPV_KHR_non_semantic_info")),
];

/// Those that SYCL compilers use without asking the device. What they emit of them works, and the rest is refused.
const TOLERATED: &[Capability] = &[
    AtomicFloat32AddEXT,
    AtomicFloat32MinMaxEXT,
    AtomicFloat64AddEXT,
    AtomicFloat64MinMaxEXT,
    CacheControlsINTEL,
    FPFastMathModeINTEL,
    GroupNonUniformBallot,
    GroupUniformArithmeticKHR,
    MemoryAccessAliasingINTEL,
    OptNoneEXT,
    SubgroupBufferBlockIOINTEL,
    SubgroupShuffleINTEL,
    UnstructuredLoopControlsINTEL,
];

pub fn capabilities() -> impl Iterator<Item = Capability> {
    CAPABILITIES.iter().flat_map(|(capabilities, _)| capabilities.iter().copied())
}

pub fn extensions() -> impl Iterator<Item = &'static str> {
    CAPABILITIES.iter().filter_map(|&(_, extension)| extension)
}

fn can_lower(capability: Capability) -> bool {
    capabilities().chain(TOLERATED.iter().copied()).any(|known| known == capability)
}

pub(crate) fn check_for_opencl(stream: &Stream) -> Result<()> {
    require!(stream.all(Op::MemoryModel).next().is_some(), "the module is truncated: it has no OpMemoryModel");
    let is_kernel = |entry: &Instruction| entry.at(0) == Ok(ExecutionModel::Kernel as u32);
    require!(stream.all(Op::EntryPoint).all(is_kernel), "this is a shader, for Vulkan or OpenGL, and no OpenCL kernel");
    Ok(())
}

pub(crate) fn check(stream: &Stream) -> Result<()> {
    check_for_opencl(stream)?;
    let (major, minor) = stream.version;
    require!(((1, 0)..=LATEST_READ).contains(&stream.version), "SPIR-V {major}.{minor} is not supported");
    let is_wide = |model: &Instruction| model.at(0) == Ok(AddressingModel::Physical64 as u32);
    require!(
        stream.all(Op::MemoryModel).all(is_wide),
        "the module does not have 64-bit addresses: compile it for spir64"
    );
    for inst in stream.all(Op::Capability) {
        if let Some(capability) = Capability::from_u32(inst.at(0)?).filter(|&it| !can_lower(it)) {
            return Err(problem!("the capability {capability:?} is not supported").at(inst));
        }
    }
    Ok(())
}

/// The feature or extension of OpenCL that a device must have for a capability, if not every device with SPIR-V has it.
pub fn needs(capability: Capability) -> Option<&'static str> {
    Some(match capability {
        Float64 => "__opencl_c_fp64",
        Float16 => "cl_khr_fp16",
        Int64 => "__opencl_c_int64",
        Int64Atomics => "cl_khr_int64_base_atomics",
        ImageBasic | LiteralSampler | Sampled1D | Image1D | SampledBuffer | ImageBuffer => "__opencl_c_images",
        ImageReadWrite => "__opencl_c_read_write_images",
        ImageMipmap => "cl_khr_mipmap_image",
        GenericPointer => "__opencl_c_generic_address_space",
        Pipes | PipeStorage => "__opencl_c_pipes",
        DeviceEnqueue => "__opencl_c_device_enqueue",
        SubgroupDispatch | GroupNonUniform => "__opencl_c_subgroups",
        NamedBarrier => "cl_khr_subgroup_named_barrier",
        GroupNonUniformVote => "cl_khr_subgroup_non_uniform_vote",
        GroupNonUniformBallot => "cl_khr_subgroup_ballot",
        GroupNonUniformArithmetic => "cl_khr_subgroup_non_uniform_arithmetic",
        GroupNonUniformClustered => "cl_khr_subgroup_clustered_reduce",
        GroupNonUniformShuffle => "cl_khr_subgroup_shuffle",
        GroupNonUniformShuffleRelative => "cl_khr_subgroup_shuffle_relative",
        GroupNonUniformRotateKHR => "cl_khr_subgroup_rotate",
        GroupUniformArithmeticKHR => "cl_khr_work_group_uniform_arithmetic",
        BitInstructions => "cl_khr_extended_bit_ops",
        DotProduct | DotProductInput4x8BitPacked => "cl_khr_integer_dot_product",
        DotProductInput4x8Bit => "__opencl_c_integer_dot_product_input_4x8bit",
        ExpectAssumeKHR => "cl_khr_expect_assume",
        AtomicFloat16AddEXT | AtomicFloat32AddEXT | AtomicFloat64AddEXT => "cl_ext_float_atomics",
        AtomicFloat16MinMaxEXT | AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => "cl_ext_float_atomics",
        SubgroupShuffleINTEL | SubgroupBufferBlockIOINTEL | SubgroupImageBlockIOINTEL => "cl_intel_subgroups",
        _ => return None,
    })
}

/// Likewise for an extension of SPIR-V that brings no capability.
pub fn extension_needs(extension: &str) -> Option<&'static str> {
    match extension {
        "SPV_KHR_linkonce_odr" => Some("cl_khr_spirv_linkonce_odr"),
        "SPV_KHR_no_integer_wrap_decoration" => Some("cl_khr_spirv_no_integer_wrap_decoration"),
        _ => None,
    }
}
