//! Addressing and filtering, against an image that is simply tiled without end.

use clarify_launch::Argument;
use opencl_sys::{CL_FLOAT, CL_R};

use super::image::{assert_near, image};
use super::table::scatter;
use crate::harness::{Arg, Kernel, buffer, zeros};

const NORMALIZED: u32 = 1;
const NONE: u32 = 0;
const CLAMP_TO_EDGE: u32 = 2;
const CLAMP: u32 = 4;
const REPEAT: u32 = 6;
const MIRRORED_REPEAT: u32 = 8;
const NEAREST: u32 = 0x10;
const LINEAR: u32 = 0x20;

const SIZE: [i32; 3] = [4, 2, 8];

/// The texels along one axis that a coordinate draws on, with their weights. The border adds nothing.
fn taps(sampler: u32, coordinate: f32, size: i32) -> Vec<(i32, f32)> {
    let at = if sampler & NORMALIZED != 0 { coordinate * size as f32 } else { coordinate };
    let (first, fraction) = ((at - 0.5).floor() as i32, (at - 0.5).rem_euclid(1.0));
    let taps = if sampler & LINEAR != 0 {
        vec![(first, 1.0 - fraction), (first + 1, fraction)]
    } else {
        vec![(at.floor() as i32, 1.0)]
    };
    let address = |index: i32| match sampler & 0xe {
        CLAMP => (0..size).contains(&index).then_some(index),
        REPEAT => Some(index.rem_euclid(size)),
        MIRRORED_REPEAT => Some(index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size))),
        _ => Some(index.clamp(0, size - 1)),
    };
    taps.into_iter().filter_map(|(index, weight)| Some((address(index)?, weight))).collect()
}

fn texel([x, y, z]: [i32; 3]) -> f32 {
    (1 + x + SIZE[0] * (y + SIZE[1] * z)) as f32
}

fn check(ty: &str, is_layered: bool, sampler: u32, kernel: &Kernel) {
    let coordinate = |seed, axis: usize| {
        let share = (scatter(seed) % 128) as f32 / 128.0 + 1.0 / 256.0;
        let share = if sampler & 0xe == NONE { share } else { 5.0 * share - 2.0 };
        if sampler & NORMALIZED == 0 || is_layered && axis == 2 { share * SIZE[axis] as f32 } else { share }
    };
    let points: Vec<_> = (0..100).map(|n| [0, 1, 2, 2].map(|axis| coordinate(3 * n + axis as u64, axis))).collect();
    let sample = |point: &[f32; 4]| {
        let [xs, ys, mut zs] = [0, 1, 2].map(|axis| taps(sampler, point[axis], SIZE[axis]));
        if is_layered {
            zs = vec![((point[2].round_ties_even() as i32).clamp(0, SIZE[2] - 1), 1.0)];
        }
        let row = |y, z| xs.iter().map(|&(x, weight)| weight * texel([x, y, z])).sum::<f32>();
        let slice = |z| ys.iter().map(|&(y, weight)| weight * row(y, z)).sum::<f32>();
        [zs.iter().map(|&(z, weight)| weight * slice(z)).sum(), 0.0, 0.0, 1.0]
    };
    let texels: Vec<_> = (1..=64u8).map(f32::from).collect();
    let picture = image(CL_R, CL_FLOAT, if is_layered { [4, 2, 1, 8] } else { [4, 2, 8, 1] }, &texels);
    let args = [zeros::<[f32; 4]>(100), buffer(&points), picture, Arg::Plain(Argument::Sampler(sampler))];
    println!("{ty} with the sampler {sampler:#x}");
    assert_near(&kernel.run(&[100], &[], &args).get(0), &points.iter().flat_map(sample).collect::<Vec<_>>(), 1e-4);
}

#[test]
fn every_sampler_takes_the_right_texels() {
    let source = "kernel void run(global float4 *out, global float4 *at, read_only IMAGE image, sampler_t sampler) {
        out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]);
    }";
    for (ty, is_layered) in [("image3d_t", false), ("image2d_array_t", true)] {
        let kernel = Kernel::with_options(source, &format!("-DIMAGE={ty}"));
        let modes = [NONE, CLAMP, CLAMP_TO_EDGE | NORMALIZED, REPEAT | NORMALIZED, MIRRORED_REPEAT | NORMALIZED];
        for mode in modes {
            check(ty, is_layered, mode | NEAREST, &kernel);
            check(ty, is_layered, mode | LINEAR, &kernel);
        }
    }
}

#[test]
fn wild_coordinates_stay_inside_the_image() {
    let source = "kernel void run(global float *at, read_only image1d_t image) {
        const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        size_t i = get_global_id(0);
        at[i] = read_imagef(image, edge, at[i]).x + read_imagef(image, border, convert_int_sat(at[i])).x;
    }";
    let args = [buffer(&[1e30f32, -1e30, f32::INFINITY, 1.0]), image(CL_R, CL_FLOAT, [3, 1, 1, 1], &[1f32, 2.0, 3.0])];
    assert_eq!(Kernel::new(source).run(&[4], &[], &args).get::<f32>(0), [3.0, 1.0, 3.0, 4.0]);
}
