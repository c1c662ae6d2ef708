// A repeating sampler is given coordinates in pixels; good normalizes them.
// expect: image-misuse
// needs: images
#include "image-case.h"

static const char *source =
    "constant sampler_t s = CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST |\n"
    "    (BAD ? CLK_NORMALIZED_COORDS_FALSE : CLK_NORMALIZED_COORDS_TRUE);\n"
    "kernel void red(read_only image2d_t image, global int *out) {\n"
    "    int x = get_global_id(0);\n"
    "    float2 where = (float2)(x + 8.5f, 0.5f) / (BAD ? 1 : 8);\n"
    "    out[x] = read_imagei(image, s, where).x; /* here */\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    needs("images");
    return read_red(source);
}
