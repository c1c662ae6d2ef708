//! Kernel objects.

use clarify_api::sys::*;
use clarify_api::{List, Object, Out, Query, Result, Text, ensure, fail};
use clarify_ir::{ImageAccess, Param, ParamKind, Space};

use crate::device::Device;
use crate::kernel::Kernel;
use crate::program::Program;

pub fn clCreateKernel(program: cl_program, Text(name): Text<'_>) -> Result<cl_kernel> {
    let attachment = Program::lookup(program)?.attach()?;
    let Some(name) = name else { fail!(CL_INVALID_VALUE, "the kernel's name is null") };
    let Some(index) = attachment.code.kernels().iter().position(|kernel| kernel.name.as_bytes() == name) else {
        fail!(CL_INVALID_KERNEL_NAME, "the program has no kernel `{}`", name.escape_ascii());
    };
    Ok(Kernel::new(attachment, index).publish())
}

pub fn clCreateKernelsInProgram(program: cl_program, kernels: Out<cl_kernel>, count: Out<cl_uint>) -> Result<()> {
    let attachment = Program::lookup(program)?.attach()?;
    let total = attachment.code.kernels().len();
    let room = kernels.capacity().unwrap_or(total);
    ensure!(room >= total, CL_INVALID_VALUE, "the program has {total} kernels, but the list has room for {room}");
    kernels.fill((0..total).map(|index| Kernel::new(attachment.clone(), index).publish()));
    count.set(total as cl_uint);
    Ok(())
}

pub fn clCloneKernel(kernel: cl_kernel) -> Result<cl_kernel> {
    Ok(Kernel::lookup(kernel)?.duplicate().publish())
}

pub fn clRetainKernel(kernel: cl_kernel) -> Result<()> {
    Kernel::retain(kernel)
}

pub fn clReleaseKernel(kernel: cl_kernel) -> Result<()> {
    Kernel::release(kernel)
}

pub fn clSetKernelArg(kernel: cl_kernel, index: cl_uint, value: List<'_, u8>) -> Result<()> {
    Kernel::lookup(kernel)?.set(index, value)
}

pub fn clGetKernelInfo(kernel: cl_kernel, name: cl_kernel_info, query: Query) -> Result<()> {
    let kernel = Kernel::lookup(kernel)?;
    match name {
        CL_KERNEL_FUNCTION_NAME => query.text(&kernel.description().name),
        CL_KERNEL_NUM_ARGS => query.value(kernel.description().params.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => query.value(kernel.reference_count()),
        CL_KERNEL_CONTEXT => query.value(kernel.context().raw()),
        CL_KERNEL_PROGRAM => query.value(kernel.attachment.program.raw()),
        CL_KERNEL_ATTRIBUTES => query.text(&kernel.description().attributes),
        _ => query.unknown(name),
    }
}

pub fn clGetKernelWorkGroupInfo(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
    query: Query,
) -> Result<()> {
    let kernel = Kernel::lookup(kernel)?;
    if !device.is_null() {
        Device::lookup(device)?;
    }
    let limits = kernel.group_limits();
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => query.value(limits.items),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => query.value(limits.required.unwrap_or([0; 3])),
        CL_KERNEL_LOCAL_MEM_SIZE => query.value(kernel.local_memory()),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => query.value(kernel.device().settings.usual_width() as usize),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => query.value::<cl_ulong>(0),
        CL_KERNEL_PRIVATE_MEM_SIZE => query.value::<cl_ulong>(kernel.attachment.code.private_memory(kernel.index)),
        _ => query.unknown(name),
    }
}

pub fn clGetKernelArgInfo(kernel: cl_kernel, index: cl_uint, name: cl_kernel_arg_info, query: Query) -> Result<()> {
    let kernel = Kernel::lookup(kernel)?;
    let param = kernel.param(index)?;
    let available = kernel.attachment.program.build().binary.as_ref().is_some_and(|binary| binary.has_argument_info());
    ensure!(available, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was built without -cl-kernel-arg-info");
    match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => query.value(match param.kind {
            ParamKind::Pointer { space: Space::Local, .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParamKind::Pointer { space: Space::Constant, .. } => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParamKind::Pointer { .. } | ParamKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => query.value(match param.kind {
            ParamKind::Image(_, ImageAccess::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ParamKind::Image(_, ImageAccess::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ParamKind::Image(_, ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_NAME => query.text(&param.type_name),
        CL_KERNEL_ARG_TYPE_QUALIFIER => query.value(type_qualifiers(param)),
        CL_KERNEL_ARG_NAME => query.text(&param.name),
        _ => query.unknown(name),
    }
}

/// A `cl_bitfield`, as in the Khronos headers: the bindings make this type too narrow.
fn type_qualifiers(param: &Param) -> cl_bitfield {
    let qualifiers = [
        (param.is_const, CL_KERNEL_ARG_TYPE_CONST),
        (param.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (param.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    qualifiers.into_iter().filter(|&(present, _)| present).map(|(_, bit)| cl_bitfield::from(bit)).sum()
}
