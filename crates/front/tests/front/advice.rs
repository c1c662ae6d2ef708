//! Messages as a newcomer reads them.

use expect_test::expect;

use crate::compile_for;

/// Each statement's messages and help, in a kernel of its own.
fn said(statements: &[&str]) -> String {
    let lines = statements.iter().flat_map(|statement| {
        let source = format!(
            "typedef struct {{ int count; }} Cell; void take(ulong *p);\n\
             kernel void k(global float *x, global Cell *cells, int width) {{ ulong state[5]; {statement}; }}"
        );
        compile_for("cl1.2-max", "", source).diagnostics
    });
    lines.map(|it| format!("{}\n    {}\n", it.message, it.help.as_deref().unwrap_or("-"))).collect()
}

#[test]
fn names_of_c_and_cuda_get_their_counterparts() {
    expect![[r#"
        the function `fmaxf` is not declared
            in OpenCL C, write `fmax`
        the function `erff` is not declared
            in OpenCL C, write `erf`
        `__expf` is not part of OpenCL C
            in OpenCL C, write `native_exp`
        `__sincosf` is not part of OpenCL C
            in OpenCL C, write `sincos`
        `atomicAdd` is not part of OpenCL C
            in OpenCL C, write `atomic_add`
        the function `make_float4` is not declared
            in OpenCL C, write `(float4)(...)`
        `uint32_t` is not a type
            in OpenCL C, write `uint`
        `cl_float` is not a type
            in OpenCL C, write `float`
        `__shared__` is not part of OpenCL C
            in OpenCL C, write `local`
        `threadIdx` is not part of OpenCL C
            in OpenCL C, write `get_local_id(dimension)`
        the function `malloc` is not declared
            a kernel cannot allocate: use an array of fixed size, or pass in a buffer
    "#]]
    .assert_eq(&said(&[
        "fmaxf(*x, 1)",
        "erff(*x)",
        "__expf(*x)",
        "__sincosf(*x)",
        "atomicAdd(x, 1)",
        "make_float4(1, 2, 3, 4)",
        "uint32_t n",
        "cl_float y",
        "__shared__ int n",
        "width = threadIdx.x",
        "malloc(4)",
    ]));
}

#[test]
fn a_slip_gets_the_nearest_name_and_a_stranger_none() {
    expect![[r#"
        the function `get_globl_id` is not declared
            did you mean `get_global_id`?
        `widht` is not declared
            did you mean `width`?
        `flaot` is not a type
            did you mean `float`?
        `Cell` has no member `cuont`
            did you mean `count`?
        `global Cell *` has no member `count`
            this is a pointer, so write `->count`
        `y` is not declared
            -
        the function `frobnicate` is not declared
            -
        `sqrt` takes 1 argument, not 2
            -
        `z` does not name components of `float2`
            its components are `.xy`, or `.s0` to `.s1`
    "#]]
    .assert_eq(&said(&[
        "get_globl_id(0)",
        "*x = widht",
        "flaot y",
        "cells->cuont",
        "cells.count",
        "*x = y",
        "frobnicate()",
        "sqrt(1, 2)",
        "((float2)0).z",
    ]));
}

#[test]
fn types_are_spelled_as_people_write_them() {
    expect![[r#"
        `ulong (*)[5]` needs a cast to become `ulong *`
            pass the array without `&`, or one row of it, to point at its first element
        `global float *const *(*)[3]` needs a cast to become `ulong *`
            correct the type, or write the cast if it is meant: clang 22 refuses this
        `global Cell *` cannot become `private ulong *`
            make the other pointer `global` too
        `Cell` cannot become `float`
            -
    "#]]
    .assert_eq(&said(&["take(&state)", "global float *const *rows[2][3]; take(rows)", "take(cells)", "*x = *cells"]));
}

#[test]
fn a_narrow_atomic_on_a_wide_integer_names_the_wide_one() {
    expect![[r#"
        `atomic_cmpxchg` takes no 64-bit integers
            call `atom_cmpxchg`, which does
        `atom_cmpxchg` needs `cl_khr_int64_base_atomics` to be enabled
            add `#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable` before it
    "#]]
    .assert_eq(&said(&["atomic_cmpxchg((global ulong *)x, 1ul, 2ul)"]));
}
