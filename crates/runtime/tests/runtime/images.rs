//! Images, as the host sees them.

use crate::support::*;

const BYTES: (cl_channel_order, cl_channel_type) = (CL_R, CL_UNSIGNED_INT8);

pub fn describe(kind: cl_mem_object_type, [width, height, slices]: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type: kind,
        image_width: width,
        image_height: height,
        image_depth: slices,
        image_array_size: slices,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

/// An image that starts with `contents`, unless they are empty.
pub fn image(s: &Setup, (order, kind): (u32, u32), description: cl_image_desc, contents: &[u8]) -> Result<cl_mem, i32> {
    let format = cl_image_format { image_channel_order: order, image_channel_data_type: kind };
    let (flags, host) = if contents.is_empty() { (0, null_mut()) } else { (CL_MEM_COPY_HOST_PTR, raw(contents)) };
    create!(clCreateImage(s.context, flags, &format, &description, host))
}

fn read(s: &Setup, image: cl_mem, origin: [usize; 3], region: [usize; 3]) -> Result<Vec<u8>, cl_int> {
    let element = info!(usize, clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE))[0];
    let mut bytes = vec![0; element * region.iter().product::<usize>()];
    let target = raw_mut(&mut bytes[..]);
    let status = enqueue!(clEnqueueReadImage(s.queue, image, CL_TRUE, origin.as_ptr(), region.as_ptr(), 0, 0, target));
    if status == CL_SUCCESS { Ok(bytes) } else { Err(status) }
}

#[test]
fn each_type_of_image_has_its_own_coordinates() {
    let s = Setup::new();
    let contents: Vec<u8> = (0..24).collect();
    for (kind, origin, region, expected, sizes) in [
        (CL_MEM_OBJECT_IMAGE1D, [1, 0, 0], [2, 1, 1], &[1, 2][..], [0, 0, 0, 0]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, [3, 0, 0], [1, 2, 1], &[3, 7], [0, 0, 2, 4]),
        (CL_MEM_OBJECT_IMAGE2D, [2, 1, 0], [2, 2, 1], &[6, 7, 10, 11], [3, 0, 0, 0]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [0, 2, 0], [1, 1, 2], &[8, 20], [3, 0, 2, 12]),
        (CL_MEM_OBJECT_IMAGE3D, [1, 1, 1], [1, 2, 1], &[17, 21], [3, 2, 0, 12]),
    ] {
        let image = image(&s, BYTES, describe(kind, [4, 3, 2]), &contents).unwrap();
        assert_eq!(read(&s, image, origin, region).unwrap(), expected);
        assert_eq!(read(&s, image, [0; 3], [1, 1, 3]), Err(CL_INVALID_VALUE));
        let names = [CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE, CL_IMAGE_SLICE_PITCH];
        assert_eq!(names.map(|name| info!(usize, clGetImageInfo(image, name))[0]), sizes);
    }
}

#[test]
fn the_gaps_between_the_programs_rows_are_left_out() {
    let s = Setup::new();
    let description = cl_image_desc { image_row_pitch: 3, ..describe(CL_MEM_OBJECT_IMAGE2D, [2, 2, 0]) };
    let image = image(&s, BYTES, description, &[1, 2, 0, 3, 4, 0]).unwrap();
    let buffer = s.buffer(&[9u8; 5]);
    let (origin, region) = ([0; 3], [2, 2, 1]);
    assert_eq!(enqueue!(clEnqueueCopyImageToBuffer(s.queue, image, buffer, origin.as_ptr(), region.as_ptr(), 1)), 0);
    assert_eq!(s.read::<u8>(buffer), [9, 1, 2, 3, 4]);
}

#[test]
fn an_image_over_a_buffer_shares_its_bytes() {
    let s = Setup::new();
    let buffer = s.buffer(&[1u8, 2, 3]);
    let over =
        |width| image(&s, BYTES, cl_image_desc { buffer, ..describe(CL_MEM_OBJECT_IMAGE1D_BUFFER, [width; 3]) }, &[]);
    assert_eq!(over(4), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    assert_eq!(read(&s, over(3).unwrap(), [1, 0, 0], [2, 1, 1]).unwrap(), [2, 3]);
}

#[test]
fn a_2d_image_over_a_buffer_keeps_its_pitch_and_can_be_viewed_as_depths() {
    let s = Setup::new();
    let buffer = s.buffer(&[1.0f32, 2.0, 0.0, 3.0, 4.0, 0.0]);
    let over = |order, buffer, image_row_pitch| {
        let description = cl_image_desc { buffer, image_row_pitch, ..describe(CL_MEM_OBJECT_IMAGE2D, [2; 3]) };
        image(&s, (order, CL_FLOAT), description, &[])
    };
    assert_eq!(over(CL_R, buffer, 16), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    assert_eq!(over(CL_R, buffer, 10), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    let plane = over(CL_R, buffer, 12).unwrap();
    assert_eq!(over(CL_A, plane, 0), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));

    let source = "kernel void k(read_write image2d_depth_t depths) {
        write_imagef(depths, (int2)(0, 1), 10 * read_imagef(depths, (int2)(1, 1)));
    }";
    let kernel = s.kernel_with(source, "-cl-std=CL3.0");
    assert_eq!(set(kernel, 0, plane), CL_INVALID_MEM_OBJECT);
    assert_eq!([set(kernel, 0, over(CL_DEPTH, plane, 0).unwrap()), s.launch(kernel, 1)], [CL_SUCCESS; 2]);
    assert_eq!(s.read::<f32>(buffer), [1.0, 2.0, 0.0, 40.0, 4.0, 0.0]);
}

#[test]
fn a_fill_converts_its_colour() {
    let s = Setup::new();
    let floats = [0.5, 2.0, -1.0, f32::NAN].map(f32::to_bits);
    let integers = [300, -300, 7, -7].map(i32::cast_unsigned);
    for (format, color, expected) in [
        ((CL_BGRA, CL_UNORM_INT8), floats, &[0, 255, 128, 0][..]),
        ((CL_RGBA, CL_SNORM_INT8), floats, &[64, 127, 129, 0]),
        ((CL_RG, CL_HALF_FLOAT), floats, &[0, 0x38, 0, 0x40]),
        ((CL_sRGBA, CL_UNORM_INT8), floats, &[188, 255, 0, 0]),
        ((CL_RGB, CL_UNORM_INT_101010), floats, &[0, 0xfc, 0x0f, 0x20]),
        ((CL_DEPTH, CL_FLOAT), floats, &[0, 0, 0, 0x3f]),
        ((CL_RGBA, CL_SIGNED_INT8), integers, &[127, 128, 7, 249]),
        ((CL_RA, CL_UNSIGNED_INT16), integers, &[44, 1, 255, 255]),
    ] {
        let image = image(&s, format, describe(CL_MEM_OBJECT_IMAGE2D, [2, 2, 0]), &[]).unwrap();
        let (origin, region) = ([1, 1, 0], [1; 3]);
        assert_eq!(enqueue!(clEnqueueFillImage(s.queue, image, raw(&color), origin.as_ptr(), region.as_ptr())), 0);
        assert_eq!(read(&s, image, [0, 1, 0], [2, 1, 1]).unwrap(), [&[0; 4], expected].concat());
    }
}

#[test]
fn bad_images_are_refused() {
    let s = Setup::new();
    let plane = describe(CL_MEM_OBJECT_IMAGE2D, [2, 2, 0]);
    for (format, description, code) in [
        ((CL_BGRA, CL_FLOAT), plane, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        ((CL_Rx, CL_FLOAT), plane, CL_IMAGE_FORMAT_NOT_SUPPORTED),
        (BYTES, cl_image_desc { image_height: 0, ..plane }, CL_INVALID_IMAGE_SIZE),
        (BYTES, cl_image_desc { image_width: usize::MAX, ..plane }, CL_INVALID_IMAGE_SIZE),
        (BYTES, cl_image_desc { image_row_pitch: 8, ..plane }, CL_INVALID_IMAGE_DESCRIPTOR),
        (BYTES, cl_image_desc { image_type: CL_MEM_OBJECT_BUFFER, ..plane }, CL_INVALID_IMAGE_DESCRIPTOR),
    ] {
        assert_eq!(image(&s, format, description, &[]), Err(code));
    }
}
