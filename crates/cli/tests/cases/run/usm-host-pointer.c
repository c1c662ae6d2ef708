// A kernel is given memory of the host's own; good gives it a shared allocation.
// expect: out-of-bounds
#include "usm-case.h"

static const char *source =
    "kernel void fill(global int *a) {\n"
    "    a[get_global_id(0)] = 7; /* here */\n"
    "}\n";

int main(int argc, char **argv) {
    start_usm(argc, argv);
    cl_command_queue q = queue(0);
    int *a = shared(BYTES(N));
    cl_kernel k = kernel(source, "fill");
    POINTER(k, 0, bad ? got : a);
    launch(q, k, N, 0, NULL, NULL);
    OK(clFinish(q));
    EACH(i, N) EXPECT(a[i] == 7);
    release(a);
    return done();
}
