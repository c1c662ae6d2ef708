// Integers are read with linear filtering; good takes the nearest pixel.
// expect: image-misuse
// needs: images
#include "image-case.h"

static const char *source =
    "constant sampler_t s = CLK_ADDRESS_CLAMP_TO_EDGE | (BAD ? CLK_FILTER_LINEAR : CLK_FILTER_NEAREST);\n"
    "kernel void red(read_only image2d_t image, global int *out) {\n"
    "    int x = get_global_id(0);\n"
    "    out[x] = read_imagei(image, s, (float2)(x + 0.5f, 0.5f)).x; /* here */\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    needs("images");
    return read_red(source);
}
