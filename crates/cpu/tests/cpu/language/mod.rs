//! The meaning of OpenCL C, in code that checks itself.
//!
//! A test is the body of a function. Its `n` differs between work-items and is unknown to the compiler, and each
//! work-item has a `scratch` area of its own in global memory.

mod aggregates;
mod control;
mod gnu;
mod numbers;
mod vectors;

use crate::harness::{Kernel, zeros};

const WORK_ITEMS: usize = 24;
const SCRATCH_INTS: usize = 256;

fn holds(body: &str) {
    holds_after("", body);
}

fn holds_after(declarations: &str, body: &str) {
    let source = format!(
        "#define CHECK(...) if (!(__VA_ARGS__)) return __LINE__
        #define SAME(a, ...) CHECK(all((a) == (__VA_ARGS__)))
        {declarations}
        int test(int n, global int *scratch) {{
            {body}
            return 0;
        }}
        kernel void run(global int *failures, global int *scratch) {{
            int n = get_global_id(0);
            failures[n] = test(n, scratch + {SCRATCH_INTS} * n);
        }}"
    );
    let args = [zeros::<i32>(WORK_ITEMS), zeros::<i32>(WORK_ITEMS * SCRATCH_INTS)];
    let failures = Kernel::new(&source).run(&[WORK_ITEMS as u64], &[], &args).get::<u32>(0);
    for (n, line) in failures.into_iter().enumerate() {
        assert!(line == 0, "for n = {n}: {}", source.lines().nth(line as usize - 1).unwrap().trim());
    }
}
