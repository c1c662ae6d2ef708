// One image is passed as both the source and the target of a launch; good uses two.
// expect: image-misuse
// needs: images
#include "image-case.h"

static const char *source =
    "kernel void negate(read_only image2d_t from, write_only image2d_t to) { /* here */\n"
    "    int2 at = (int2)(get_global_id(0), 0);\n"
    "    write_imagei(to, at, -read_imagei(from, at));\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    needs("images");
    cl_command_queue q = queue(0);
    cl_mem from = row_image(), to = bad ? from : row_image();
    cl_kernel k = kernel(source, "negate");
    ARG(k, 0, from), ARG(k, 1, to);
    launch(q, k, 8, 0, NULL, NULL);
    OK(clEnqueueReadImage(q, to, CL_TRUE, (size_t[]){0, 0, 0}, (size_t[]){8, 1, 1}, 0, 0, got, 0, NULL, NULL));
    EACH(i, 32) EXPECT(got[i] == -i);
    return done();
}
