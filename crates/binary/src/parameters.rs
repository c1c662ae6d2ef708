//! A kernel's parameters in the API's terms.

use clarify_api::sys::*;
use clarify_ir::ImageKind;

pub fn image_type(kind: ImageKind) -> cl_mem_object_type {
    match kind {
        ImageKind::Line => CL_MEM_OBJECT_IMAGE1D,
        ImageKind::Buffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageKind::LineArray => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageKind::Plane | ImageKind::Depth => CL_MEM_OBJECT_IMAGE2D,
        ImageKind::PlaneArray | ImageKind::DepthArray => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageKind::Volume => CL_MEM_OBJECT_IMAGE3D,
    }
}
