// For the image cases: a row of 8 CL_RGBA pixels of CL_SIGNED_INT32, in which channel c of pixel x is 4 * x + c.
#include "case.h"

static inline cl_mem row_image(void) {
    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 1};
    return keep(clCreateImage(ctx, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, &format, &desc, ramp, &err));
}

// Runs `red(image, out)`, which is to store each pixel's first channel.
static inline int read_red(const char *source) {
    cl_command_queue q = queue(0);
    cl_mem image = row_image(), out = buffer(CL_MEM_WRITE_ONLY, 8, NULL);
    cl_kernel k = kernel(source, "red");
    ARG(k, 0, image), ARG(k, 1, out);
    launch(q, k, 8, 0, NULL, NULL);
    fetch(q, out, 8, NULL);
    EACH(x, 8) EXPECT(got[x] == 4 * x);
    return done();
}
