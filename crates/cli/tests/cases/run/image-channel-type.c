// An image of integers is read with read_imagef; good uses read_imagei.
// expect: image-misuse
// needs: images
#include "image-case.h"

static const char *source =
    "kernel void red(read_only image2d_t image, global int *out) {\n"
    "    int x = get_global_id(0);\n"
    "#if BAD\n"
    "    out[x] = read_imagef(image, (int2)(x, 0)).x; /* here */\n"
    "#else\n"
    "    out[x] = read_imagei(image, (int2)(x, 0)).x;\n"
    "#endif\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    needs("images");
    return read_red(source);
}
