//! Building, linking and binaries.

use std::ffi::CStr;
use std::fs;

use crate::support::*;

/// What the program's kernel `k` stores through its only argument.
pub fn result_of(s: &Setup, program: cl_program) -> i32 {
    let (kernel, buffer) = (kernel_of(program, "k"), s.buffer(&[0]));
    assert_eq!([set(kernel, 0, buffer), s.launch(kernel, 1)], [CL_SUCCESS; 2]);
    ok!(clReleaseKernel(kernel));
    s.read(buffer)[0]
}

pub fn binary_of(program: cl_program) -> Vec<u8> {
    let mut binary = vec![0; info!(usize, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES))[0]];
    let mut place = binary.as_mut_ptr();
    ok!(clGetProgramInfo(program, CL_PROGRAM_BINARIES, size_of_val(&place), raw_mut(&mut place), null_mut()));
    binary
}

pub fn from_binary(s: &Setup, binary: &[u8]) -> Result<cl_program, cl_int> {
    let mut status = 1;
    let made =
        create!(clCreateProgramWithBinary(s.context, 1, &s.device, &binary.len(), &mut binary.as_ptr(), &mut status));
    assert_eq!(status, made.err().unwrap_or(CL_SUCCESS));
    made
}

fn object(s: &Setup, source: &str) -> cl_program {
    let (program, header) = (s.source(source), s.source("int twice(int x);"));
    ok!(clCompileProgram(program, 0, null(), null(), 1, &header, &mut c"lib/twice.h".as_ptr(), None, null_mut()));
    program
}

pub fn link(s: &Setup, options: &CStr, inputs: &[cl_program]) -> (cl_program, cl_int) {
    let (count, mut status) = (inputs.len() as cl_uint, 1);
    let options = options.as_ptr();
    (cl!(clLinkProgram(s.context, 0, null(), options, count, inputs.as_ptr(), None, null_mut(), &mut status)), status)
}

#[test]
fn a_failed_build_leaves_a_log_and_can_be_tried_again() {
    let s = Setup::new();
    let program = s.source("kernel void k(global int *p) {\n  *p = VALUE;\n}");
    assert_eq!(s.build(program, "--fast"), CL_INVALID_BUILD_OPTIONS);
    assert!(s.log(program).contains("--fast"));
    assert_eq!(s.build(program, ""), CL_BUILD_PROGRAM_FAILURE);
    assert!(s.log(program).contains("*p = VALUE;"), "{}", s.log(program));
    assert_eq!(info!(cl_int, clGetProgramBuildInfo(program, s.device, CL_PROGRAM_BUILD_STATUS)), [CL_BUILD_ERROR]);
    assert_eq!(create!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));

    for value in [1, 2] {
        assert_eq!(s.build(program, &format!("-D VALUE={value}")), CL_SUCCESS);
        assert_eq!(result_of(&s, program), value);
    }
    kernel_of(program, "k");
    assert_eq!(s.build(program, ""), CL_INVALID_OPERATION);
}

#[test]
fn a_source_is_its_strings_without_their_terminators() {
    let s = Setup::new();
    let mut strings = [c"one ".as_ptr(), c"two and more".as_ptr(), c" three".as_ptr()];
    let program = create!(clCreateProgramWithSource(s.context, 3, strings.as_mut_ptr(), [5, 3, 0].as_ptr())).unwrap();
    assert_eq!(text!(clGetProgramInfo(program, CL_PROGRAM_SOURCE)), "one two three");
}

#[test]
fn a_binary_carries_its_includes_and_options() {
    let s = Setup::new();
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    fs::write(folder.path().join("base.h"), "#define BASE 40").unwrap();
    let program = s.source("#include \"base.h\"\nkernel void k(global int *p) { *p = BASE + MORE; }");
    assert_eq!(s.build(program, &format!("-DMORE=2 -I \"{}\"", folder.path().display())), CL_SUCCESS);
    drop(folder);

    let loaded = from_binary(&s, &binary_of(program)).unwrap();
    assert_eq!(s.build(loaded, ""), CL_SUCCESS, "{}", s.log(loaded));
    assert_eq!(result_of(&s, loaded), 42);
    assert_eq!(binary_of(loaded), binary_of(program));
}

#[test]
fn a_binary_of_format_1_loads_and_a_damaged_or_newer_one_does_not() {
    let s = Setup::new();
    let stored = b"Clarify\0\x01\0\0\0\x02\x01\x28kernel void k(global int *p) { *p = N; }\x05-DN=7\0\x01\0";
    let program = from_binary(&s, stored).unwrap();
    assert_eq!(s.build(program, ""), CL_SUCCESS);
    assert_eq!(result_of(&s, program), 7);
    for length in 1..stored.len() {
        assert_eq!(from_binary(&s, &stored[..length]), Err(CL_INVALID_BINARY));
    }
    let mut newer = *stored;
    newer[8] = 3;
    assert_eq!(from_binary(&s, &newer), Err(CL_INVALID_BINARY));
    assert!(reason().contains("format 3"));
}

#[test]
fn objects_link_with_libraries_also_from_binaries() {
    let s = Setup::new();
    let caller = object(&s, "#include \"lib/twice.h\"\nkernel void k(global int *p) { *p = twice(21); }");
    let (library, status) = link(&s, c"-create-library", &[object(&s, "int twice(int x) { return 2 * x; }")]);
    assert_eq!(status, CL_SUCCESS);
    let [caller, library] = [caller, library].map(|program| from_binary(&s, &binary_of(program)).unwrap());
    let kind = info!(u32, clGetProgramBuildInfo(library, s.device, CL_PROGRAM_BINARY_TYPE));
    assert_eq!(kind, [CL_PROGRAM_BINARY_TYPE_LIBRARY]);

    let (program, status) = link(&s, c"", &[caller, library]);
    assert_eq!((status, result_of(&s, program)), (CL_SUCCESS, 42));
    assert_eq!(link(&s, c"", &[program]), (null_mut(), CL_INVALID_OPERATION));
    assert_eq!(link(&s, c"-DX", &[caller]), (null_mut(), CL_INVALID_LINKER_OPTIONS));
    for inputs in [&[caller][..], &[caller, library, library]] {
        let (failed, status) = link(&s, c"", inputs);
        assert_eq!(status, CL_LINK_PROGRAM_FAILURE);
        assert!(s.log(failed).contains("twice"));
    }
}

#[test]
fn bad_options_leave_the_earlier_build() {
    let s = Setup::new();
    let program = s.source("kernel void k(global int *p) { *p = N; }");
    assert_eq!([s.build(program, "-DN=3"), s.build(program, "--fast")], [CL_SUCCESS, CL_INVALID_BUILD_OPTIONS]);
    assert_eq!(text!(clGetProgramBuildInfo(program, s.device, CL_PROGRAM_BUILD_OPTIONS)), "-DN=3");
    assert_eq!(result_of(&s, program), 3);
}

#[test]
fn opencl_c_2_is_taken_without_pipes() {
    let s = Setup::new();
    let counter = s.source("int count = 40; kernel void k(global int *p) { int *any = p; *any = ++count; }");
    assert_eq!(s.build(counter, "-cl-std=CL2.0"), CL_SUCCESS, "{}", s.log(counter));
    assert_eq!([result_of(&s, counter), result_of(&s, counter)], [41, 42]);
    assert_eq!(
        info!(usize, clGetProgramBuildInfo(counter, s.device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)),
        [4]
    );

    let piped = s.source("kernel void k(read_only pipe int in) {}");
    assert_eq!(s.build(piped, "-cl-std=CL2.0"), CL_BUILD_PROGRAM_FAILURE);
    assert!(s.log(piped).contains("__opencl_c_pipes"), "{}", s.log(piped));
}
