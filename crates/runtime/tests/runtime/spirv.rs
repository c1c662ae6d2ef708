//! Programs made from SPIR-V.

use std::fs;
use std::process::Command;

use crate::programs::{binary_of, from_binary, link, result_of};
use crate::support::*;

/// A module whose kernel `k` stores `%result`, which the `body` makes.
fn module(heading: &str, declarations: &str, body: &str) -> Vec<u8> {
    let text = format!(
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\nOpMemoryModel Physical64 OpenCL
         OpEntryPoint Kernel %k \"k\"
         {heading}
         %void = OpTypeVoid\n%int = OpTypeInt 32 0\n%pointer = OpTypePointer CrossWorkgroup %int
         %type = OpTypeFunction %void %pointer
         {declarations}
         %k = OpFunction %void None %type\n%out = OpFunctionParameter %pointer\n%start = OpLabel
         {body}
         OpStore %out %result\nOpReturn\nOpFunctionEnd"
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let done = Command::new("spirv-as").args(["--target-env", "spv1.0", "-o", "-"]).arg(file.path()).output();
    let done = done.expect("spirv-as is installed by scripts/test");
    assert!(done.status.success(), "{done:?}");
    done.stdout
}

fn program_of(s: &Setup, module: &[u8]) -> Result<cl_program, cl_int> {
    create!(clCreateProgramWithIL(s.context, raw(module), module.len()))
}

fn with_constant() -> Vec<u8> {
    module("OpDecorate %base SpecId 5", "%base = OpSpecConstant %int 4", "%result = OpIMul %int %base %base")
}

#[test]
fn a_specialisation_constant_counts_from_the_next_build_and_stays_in_the_binary() {
    let (s, module) = (Setup::new(), with_constant());
    let program = program_of(&s, &module).unwrap();
    assert_eq!(info!(u8, clGetProgramInfo(program, CL_PROGRAM_IL)), module);
    assert_eq!((s.build(program, ""), result_of(&s, program)), (CL_SUCCESS, 16));

    assert_eq!(cl!(clSetProgramSpecializationConstant(program, 6, 4, raw(&7))), CL_INVALID_SPEC_ID);
    assert_eq!(cl!(clSetProgramSpecializationConstant(program, 5, 8, raw(&7i64))), CL_INVALID_VALUE);
    ok!(clSetProgramSpecializationConstant(program, 5, 4, raw(&7)));
    assert_eq!(result_of(&s, program), 16);
    assert_eq!((s.build(program, ""), result_of(&s, program)), (CL_SUCCESS, 49));

    let loaded = from_binary(&s, &binary_of(program)).unwrap();
    assert_eq!((s.build(loaded, ""), result_of(&s, loaded)), (CL_SUCCESS, 49));
}

#[test]
fn a_constant_expression_may_have_any_number_of_operands() {
    let declarations =
        "%zero = OpConstant %int 0\n%nine = OpConstant %int 9\n%fixed = OpTypePointer UniformConstant %int
        %variable = OpVariable %fixed UniformConstant %nine
        %place = OpSpecConstantOp %fixed InBoundsPtrAccessChain %variable %zero";
    let s = Setup::new();
    let program = program_of(&s, &module("", declarations, "%result = OpLoad %int %place")).unwrap();
    assert_eq!((s.build(program, ""), result_of(&s, program)), (CL_SUCCESS, 9));
}

#[test]
fn a_module_links_with_source() {
    let s = Setup::new();
    let import = "%half = OpConstant %int 21\n%unary = OpTypeFunction %int %int
                  %twice = OpFunction %int None %unary\n%x = OpFunctionParameter %int\nOpFunctionEnd";
    let heading = "OpDecorate %twice LinkageAttributes \"twice\" Import";
    let caller = program_of(&s, &module(heading, import, "%result = OpFunctionCall %int %twice %half")).unwrap();
    let objects = [caller, s.source("int twice(int x) { return 2 * x; }")];
    for object in objects {
        ok!(clCompileProgram(object, 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
    }
    let (program, status) = link(&s, c"", &objects);
    assert_eq!((status, result_of(&s, program)), (CL_SUCCESS, 42));
    assert_eq!(link(&s, c"", &[caller]).1, CL_LINK_PROGRAM_FAILURE);
}

#[test]
fn a_bad_module_is_refused_with_the_reason() {
    let s = Setup::new();
    assert_eq!(program_of(&s, b"kernel void k() {}"), Err(CL_INVALID_VALUE));
    assert!(reason().contains("does not begin as SPIR-V does"));

    let program = program_of(&s, &module("", "", "%result = OpIAdd %int %absent %absent")).unwrap();
    assert_eq!(s.build(program, ""), CL_BUILD_PROGRAM_FAILURE);
    assert!(s.log(program).contains("in the OpIAdd at word"), "{}", s.log(program));
}
