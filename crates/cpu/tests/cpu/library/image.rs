//! Formats, shapes, queries and faults.

use std::fmt::Debug;

use bytemuck::Pod;
use clarify_launch::{Argument, Image};
use clarify_report::Rule;
use opencl_sys::*;

use super::full_kernel;
use crate::harness::{Arg, Kernel, buffer};

/// `size` is the width, height, depth and layers. The texels lie one after another.
pub fn image<T: Pod>(channel_order: u32, channel_type: u32, size: [u32; 4], texels: &[T]) -> Arg {
    let [width, height, depth, layers] = size;
    let slice_pitch = size_of_val(texels) as u64 / u64::from(depth * layers);
    let row_pitch = slice_pitch / u64::from(height);
    let pixel_bytes = row_pitch as u32 / width;
    let image = Image {
        address: 0,
        row_pitch,
        slice_pitch,
        width,
        height,
        depth,
        layers,
        channel_order,
        channel_type,
        pixel_bytes,
        readable: true,
        writable: true,
        shadow: None,
    };
    Arg::Memory(bytemuck::cast_slice(texels).to_vec(), Argument::Image(image))
}

/// Writes `color` to the second of two texels, and demands its bytes and what reading them back gives.
struct RoundTrip(Kernel);

impl RoundTrip {
    fn new(suffix: &str, ty: &str) -> RoundTrip {
        RoundTrip(full_kernel(&format!(
            "kernel void run(read_write image1d_t image, global {ty}4 *color) {{
                write_image{suffix}(image, 1, *color);
                atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
                *color = read_image{suffix}(image, 1);
            }}"
        )))
    }

    fn run<C: Pod, T: Pod + PartialEq + Debug>(&self, format: (u32, u32), color: [C; 4], stored: &[T]) -> Vec<C> {
        let blank = vec![T::zeroed(); stored.len()];
        let args = [image(format.0, format.1, [2, 1, 1, 1], &blank.repeat(2)), buffer(&color)];
        let run = self.0.run(&[1], &[], &args);
        assert_eq!(run.get::<T>(0), [&blank, stored].concat(), "{format:x?}");
        run.get(1)
    }
}

#[test]
fn each_order_keeps_its_channels() {
    let trip = RoundTrip::new("f", "float");
    let (r, g, b, a) = (0.2, 0.4, 0.6, 0.8);
    let cases: [(u32, &[u8], [f32; 4]); 10] = [
        (CL_R, &[51], [r, 0.0, 0.0, 1.0]),
        (CL_A, &[204], [0.0, 0.0, 0.0, a]),
        (CL_INTENSITY, &[51], [r; 4]),
        (CL_LUMINANCE, &[51], [r, r, r, 1.0]),
        (CL_RG, &[51, 102], [r, g, 0.0, 1.0]),
        (CL_RA, &[51, 204], [r, 0.0, 0.0, a]),
        (CL_RGBA, &[51, 102, 153, 204], [r, g, b, a]),
        (CL_BGRA, &[153, 102, 51, 204], [r, g, b, a]),
        (CL_ARGB, &[204, 51, 102, 153], [r, g, b, a]),
        (CL_ABGR, &[204, 153, 102, 51], [r, g, b, a]),
    ];
    for (order, stored, read) in cases {
        assert_near(&trip.run((order, CL_UNORM_INT8), [r, g, b, a], stored), &read, 1e-7);
    }
    let read = trip.run((CL_sBGRA, CL_UNORM_INT8), [0.5, 0.002, 1.0, a], &[255u8, 7, 188, 204]);
    assert_near(&read, &[0.502_886_5, 0.002_124_7, 1.0, a], 1e-6);
}

#[test]
fn each_type_rounds_and_saturates() {
    let trip = RoundTrip::new("f", "float");
    let (wild, tame) = ([-2.0, 2.0, f32::NAN, -0.25], [1.0, 0.0, 0.4, 2.0]);
    assert_eq!(trip.run((CL_RGBA, CL_UNORM_INT8), wild, &[0u8, 255, 0, 0]), [0.0, 1.0, 0.0, 0.0]);
    assert_eq!(trip.run((CL_RGBA, CL_UNORM_INT16), wild, &[0u16, 65535, 0, 0]), [0.0, 1.0, 0.0, 0.0]);
    assert_eq!(trip.run((CL_RGBA, CL_SNORM_INT8), wild, &[-128i8, 127, 0, -32])[..3], [-1.0, 1.0, 0.0]);
    assert_eq!(trip.run((CL_RGBA, CL_SNORM_INT16), wild, &[-32768i16, 32767, 0, -8192])[..3], [-1.0, 1.0, 0.0]);
    assert_eq!(trip.run((CL_RG, CL_HALF_FLOAT), wild, &[0xc000u16, 0x4000]), [-2.0, 2.0, 0.0, 1.0]);
    assert_eq!(trip.run((CL_RG, CL_FLOAT), wild, &[-2f32, 2.0]), [-2.0, 2.0, 0.0, 1.0]);
    assert_eq!(trip.run((CL_RGBA, CL_FLOAT), tame, &tame), tame);
    let read = [1.0, 0.0, 0.4, 1.0];
    assert_near(&trip.run((CL_RGB, CL_UNORM_SHORT_565), tame, &[31u16 << 11 | 12]), &read, 0.02);
    assert_near(&trip.run((CL_RGB, CL_UNORM_SHORT_555), tame, &[1u16 << 15 | 31 << 10 | 12]), &read, 0.02);
    assert_near(&trip.run((CL_RGB, CL_UNORM_INT_101010), tame, &[3u32 << 30 | 1023 << 20 | 409]), &read, 1e-3);
    assert_near(&trip.run((CL_RGBA, CL_UNORM_INT_101010_2), tame, &[1023u32 << 22 | 409 << 2 | 3]), &read, 1e-3);

    let (trip, color) = (RoundTrip::new("i", "int"), [-70_000, 300, -5, 70_000]);
    assert_eq!(trip.run((CL_RGBA, CL_SIGNED_INT8), color, &[-128i8, 127, -5, 127]), [-128, 127, -5, 127]);
    assert_eq!(trip.run((CL_RGBA, CL_SIGNED_INT16), color, &[-32768i16, 300, -5, 32767]), [-32768, 300, -5, 32767]);
    assert_eq!(trip.run((CL_R, CL_SIGNED_INT32), color, &[-70_000]), [-70_000, 0, 0, 1]);
    let (trip, color) = (RoundTrip::new("ui", "uint"), [u32::MAX, 300, 5, 200]);
    assert_eq!(trip.run((CL_RGBA, CL_UNSIGNED_INT8), color, &[255u8, 255, 5, 200]), [255, 255, 5, 200]);
    assert_eq!(trip.run((CL_RG, CL_UNSIGNED_INT16), color, &[65535u16, 300]), [65535, 300, 0, 1]);
    assert_eq!(trip.run((CL_RGBA, CL_UNSIGNED_INT32), color, &color), color);
}

#[track_caller]
pub fn assert_near(found: &[f32], wanted: &[f32], tolerance: f32) {
    assert_eq!(found.len(), wanted.len());
    for (index, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        assert!((found - wanted).abs() <= tolerance, "number {index} is {found}, not {wanted}");
    }
}

#[test]
fn each_shape_finds_its_texels_and_sizes() {
    let cases = [
        ("image1d_buffer_t", [5, 1, 1, 1], "x", "get_image_width(in)", 5),
        ("image1d_array_t", [5, 1, 1, 3], "(int2)(x, y)", "get_image_array_size(in)", 3),
        ("image2d_t", [5, 3, 1, 1], "(int2)(x, y)", "get_image_dim(in).y + get_image_channel_order(in)", 3 + CL_R),
        ("image2d_depth_t", [5, 3, 1, 1], "(int2)(x, y)", "get_image_channel_data_type(in)", CL_FLOAT),
        ("image2d_array_t", [5, 3, 1, 2], "(int4)(x, y, z, 9)", "get_image_height(in)", 3),
        ("image3d_t", [5, 3, 2, 1], "(int4)(x, y, z, 9)", "get_image_depth(in) + get_image_dim(in).w", 2),
    ];
    for (ty, size, place, query, answer) in cases {
        let source = format!(
            "kernel void run(write_only {ty} out, read_only {ty} in) {{
                int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
                write_imagef(out, {place}, read_imagef(in, {place}) + (float)({query}));
            }}"
        );
        let texels: Vec<_> = (0..size.iter().product()).map(|index: u32| index as f32).collect();
        let mut global: Vec<_> = size.into_iter().filter(|&size| size > 1).map(u64::from).collect();
        global.resize(3, 1);
        let args = [(); 2].map(|()| image(CL_R, CL_FLOAT, size, &texels));
        let wanted: Vec<_> = texels.iter().map(|texel| texel + answer as f32).collect();
        assert_eq!(full_kernel(&source).run(&global, &[], &args).get::<f32>(0), wanted, "{ty}");
    }
}

#[test]
fn a_fault_gives_one_finding_reads_zero_and_writes_nothing() {
    let cases = [
        ("*out = read_imageui(in, (int2)(2, 0))", Rule::OutOfBounds),
        ("*out = read_imageui(in, none, (float2)(0, -0.1f))", Rule::OutOfBounds),
        ("*out = 0; write_imageui(target, (int2)(0, -1), (uint4)1)", Rule::OutOfBounds),
        ("*out = as_uint4(read_imagef(in, (int2)(2, 0)))", Rule::ImageMisuse),
        ("*out = 0; write_imagei(target, (int2)(9, 0), (int4)1)", Rule::ImageMisuse),
        ("*out = read_imageui(in, linear, (float2)9)", Rule::ImageMisuse),
        ("*out = read_imageui(in, repeat, (float2)0)", Rule::ImageMisuse),
    ];
    for (statement, rule) in cases {
        let source = format!(
            "constant sampler_t none = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
            constant sampler_t linear = CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
            constant sampler_t repeat = CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
            kernel void run(global uint4 *out, write_only image2d_t target, read_only image2d_t in) {{ {statement}; }}"
        );
        let picture = image(CL_R, CL_UNSIGNED_INT8, [2, 2, 1, 1], &[7u8; 4]);
        let run = full_kernel(&source).run_faulty(&[1], &[], &[buffer(&[9; 4]), picture.clone(), picture]);
        assert_eq!(run.findings.iter().map(|it| (it.rule, it.count)).collect::<Vec<_>>(), [(rule, 1)], "{statement}");
        assert_eq!((run.get::<u32>(0), run.get::<u8>(1)), (vec![0; 4], vec![7; 4]), "{statement}");
    }
}
