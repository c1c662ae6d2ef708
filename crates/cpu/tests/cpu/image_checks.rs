//! Races on pixels, pixels that were never written, and the flags of images.

use clarify_launch::{Argument, Image};
use clarify_report::{Finding, Rule};
use opencl_sys::{CL_R, CL_UNORM_INT8};

use crate::harness::{Arg, Kernel, value, zeros};
use crate::library::image::image;

/// Runs a body in 2 groups of 32. Each image is 64 x 2, the volume twice that, and only one row of `fresh` is written.
fn findings(body: &str) -> Vec<Finding> {
    let source = format!(
        "__attribute__((noinline)) float first(read_only image2d_t image, int2 at) {{ return read_imagef(image, at).x; }}
        kernel void run(global float *out, read_write image2d_t both, write_only image3d_t volume, read_only image2d_t fresh) {{
            int g = get_global_id(0);
            float4 own = g / 64.f;
            {body}
        }}"
    );
    let grey = |depth: u32| image(CL_R, CL_UNORM_INT8, [64, 2, depth, 1], &vec![0u8; 128 * depth as usize]);
    let Arg::Memory(bytes, Argument::Image(plane)) = grey(1) else { unreachable!() };
    let fresh = Arg::Memory(bytes, Argument::Image(Image { shadow: crate::harness::written_up_to(64), ..plane }));
    let args = [zeros::<f32>(64), grey(1), grey(2), fresh];
    Kernel::with_options(&source, "-cl-std=CL3.0").run_faulty(&[64], &[32], &args).findings
}

#[track_caller]
fn clean(body: &str) {
    assert_eq!(findings(body), []);
}

#[track_caller]
fn faulty(rule: Rule, body: &str, words: &str) {
    let found = findings(body);
    assert_eq!(found.iter().map(|finding| finding.rule).collect::<Vec<_>>(), [rule], "{found:#?}");
    assert!(format!("{} {:?}", found[0].message, found[0].help).contains(words), "{found:#?}");
}

#[test]
fn work_items_race_on_a_pixel() {
    let volume = "pixel (5, 0, 1) of argument 2 (`volume`), an image";
    faulty(Rule::DataRace, "write_imagef(volume, (int4)(g == 40 ? 5 : g, 0, 1, 0), own);", volume);
    let update = |x: &str| format!("write_imagef(both, (int2)(g, 1), read_imagef(both, (int2)({x}, 1)) + own);");
    faulty(Rule::DataRace, &update("g == 40 ? 5 : g"), "pixel (5, 1) of argument 1 (`both`)");
    clean(&update("g"));
    clean("write_imagef(both, (int2)(0, 0), 1.f);");
}

#[test]
fn a_read_write_image_needs_a_fence_of_its_own() {
    let swap = |barrier: &str| {
        format!("write_imagef(both, (int2)(g, 0), own); {barrier}; out[g] = read_imagef(both, (int2)(g ^ 1, 0)).x;")
    };
    clean(&swap("work_group_barrier(CLK_IMAGE_MEM_FENCE)"));
    clean(&swap("sub_group_barrier(CLK_IMAGE_MEM_FENCE)"));
    faulty(Rule::DataRace, &swap("barrier(CLK_GLOBAL_MEM_FENCE)"), "lacks `CLK_IMAGE_MEM_FENCE`");
    faulty(Rule::DataRace, &swap("get_local_id(0)"), "`work_group_barrier(CLK_IMAGE_MEM_FENCE)`");
    faulty(Rule::DataRace, "out[g] = 1; work_group_barrier(CLK_IMAGE_MEM_FENCE); own = out[g ^ 1];", "`out`");
    faulty(Rule::BarrierDivergence, "work_group_barrier(g ? CLK_IMAGE_MEM_FENCE : 0);", "waits at a barrier");
    let write = |x: &str| format!("write_imagef(volume, (int4)({x}, 0, 0, 0), own);");
    clean(&format!("{} barrier(CLK_GLOBAL_MEM_FENCE); {}", write("g"), write("g ^ 1")));
}

#[test]
fn a_work_item_fences_before_it_reads_a_pixel_that_it_wrote() {
    let reread = |between: &str, row: u32| {
        format!("write_imagef(both, (int2)(g, 0), own); {between}; out[g] = read_imagef(both, (int2)(g, {row})).x;")
    };
    let fence = |flag: &str| {
        format!("atomic_work_item_fence(CLK_{flag}_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item)")
    };
    clean(&reread("", 1));
    clean(&reread(&format!("if (g < 64) {}", fence("IMAGE")), 0));
    clean(&reread("if (get_group_id(0) < 2) work_group_barrier(CLK_IMAGE_MEM_FENCE)", 0));
    for between in
        [fence("GLOBAL"), format!("if (g != 9) {}", fence("IMAGE")), "barrier(CLK_GLOBAL_MEM_FENCE)".to_owned()]
    {
        faulty(Rule::ImageMisuse, &reread(&between, 0), "after writing it itself");
    }
    let rounds = "for (int i = 0; i < g; i++) write_imagef(both, (int2)(g, 0), read_imagef(both, (int2)(g, 0)) + own);";
    faulty(Rule::ImageMisuse, rounds, "work-item 2 reads pixel (2, 0)");
}

#[test]
fn a_pixel_is_unwritten_where_it_counts_towards_a_read() {
    let sample = |filter: &str, at: &str| {
        format!("out[g] = read_imagef(fresh, CLK_ADDRESS_CLAMP | CLK_FILTER_{filter}, (float2)(g + .5f, {at})).x;")
    };
    let origin = "from argument 3 (`fresh`), an image";
    faulty(Rule::UninitializedRead, "out[g] = first(fresh, (int2)(g, g == 9));", origin);
    faulty(Rule::UninitializedRead, &sample("LINEAR", ".75f"), "`clEnqueueFillImage`");
    clean(&sample("LINEAR", ".5f"));
    clean(&sample("NEAREST", "2.5f"));
}

#[test]
fn a_read_write_image_is_held_to_its_flags() {
    let source = "kernel void run(read_write image1d_t line, global float4 *color, int writes) {
        if (writes) write_imagef(line, 0, *color); else *color = read_imagef(line, 0);
    }";
    let kernel = Kernel::with_options(source, "-cl-std=CL3.0");
    let messages = |writable: bool, writes: i32| {
        let Arg::Memory(bytes, Argument::Image(line)) = image(CL_R, CL_UNORM_INT8, [1; 4], &[0u8]) else {
            unreachable!()
        };
        let line = Arg::Memory(bytes, Argument::Image(Image { readable: !writable, writable, ..line }));
        let found = kernel.run_faulty(&[1], &[], &[line, zeros::<f32>(4), value(writes)]).findings;
        found.into_iter().map(|finding| (finding.rule, finding.message)).collect::<Vec<_>>()
    };
    let violation = |does: &str, flag: &str| {
        let message = format!("in kernel `run`, work-item 0 {does} argument 0 (`line`), an image created {flag}");
        vec![(Rule::BufferFlagViolation, message)]
    };
    assert_eq!([messages(true, 1), messages(false, 0)].concat(), []);
    assert_eq!(messages(false, 1), violation("writes", "CL_MEM_READ_ONLY"));
    assert_eq!(messages(true, 0), violation("reads", "CL_MEM_WRITE_ONLY"));
}
