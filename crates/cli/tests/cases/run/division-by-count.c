// A mean divides by a count that is zero for one work-item; good tests the count first.
// expect: division-by-zero
#include "case.h"

static const char *source =
    "kernel void mean(global int *counts) {\n"
    "    size_t g = get_global_id(0);\n"
    "    int count = counts[g];\n"
    "    if (BAD || count != 0)\n"
    "        counts[g] = 1000 / count; /* here */\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem counts = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_kernel k = kernel(source, "mean");
    ARG(k, 0, counts);
    launch(q, k, N, 16, NULL, NULL);
    fetch(q, counts, N, NULL);
    EACH(i, N) EXPECT(got[i] == (i ? 1000 / i : 0));
    return done();
}
