// A kernel branches on device USM of which half was written; good writes all of it.
// expect: uninitialized-read
#include "usm-case.h"

static const char *source =
    "kernel void sign_of(global int *a) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (a[i] > 0) a[i] = 1; /* here */\n"
    "}\n";

int main(int argc, char **argv) {
    start_usm(argc, argv);
    cl_command_queue q = queue(0);
    int *a = on_device(N);
    copy(q, a, ramp, bad ? N / 2 : N);
    cl_kernel k = kernel(source, "sign_of");
    POINTER(k, 0, a);
    launch(q, k, N, 0, NULL, NULL);
    copy(q, got, a, N / 2);
    EACH(i, N / 2) EXPECT(got[i] == (i > 0));
    release(a);
    return done();
}
