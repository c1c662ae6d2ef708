// One component of a vector remainder is INT_MIN % -1; good starts one above INT_MIN.
// expect: division-by-zero
#include "case.h"

static const char *source =
    "kernel void remainders(global int *a, int divisor) {\n"
    "    size_t g = get_global_id(0);\n"
    "    int2 pair = (int2)(7, INT_MIN + a[g] + !BAD);\n"
    "    int2 rest = pair % (int2)(4, divisor); /* here */\n"
    "    a[g] = rest.x + rest.y;\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    int divisor = -1;
    cl_command_queue q = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_kernel k = kernel(source, "remainders");
    ARG(k, 0, a), ARG(k, 1, divisor);
    launch(q, k, N, 16, NULL, NULL);
    fetch(q, a, N, NULL);
    EACH(i, N) EXPECT(got[i] == 3);
    return done();
}
