// Kernels on two queues share a read-write buffer through non-const pointers and one writes it; in good both only read it.
// expect: unordered-access
#include "host.h"

static const char *source =
    "kernel void twice(global int *in, global int *out) {\n"
    "    size_t i = get_global_id(0);\n"
    "    out[i] = 2 * in[i];\n"
    "}\n"
    "kernel void negate(global int *in, global int *out) {\n"
    "    size_t i = get_global_id(0);\n"
    "    out[i] = -in[i];\n"
    "#if BAD\n"
    "    in[i] = 0;\n"
    "#endif\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_mem in = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, NULL), b = buffer(CL_MEM_READ_WRITE, N, NULL);
    cl_kernel twice = kernel(source, "twice"), negate = kernel(source, "negate");
    ARG(twice, 0, in), ARG(twice, 1, a);
    ARG(negate, 0, in), ARG(negate, 1, b);
    launch(q1, twice, N, 0, NULL, NULL);
    launch(q2, negate, N, 0, NULL, NULL);
    fetch(q1, a, N, NULL);
    EACH(i, N) EXPECT(got[i] == 2 * i);
    fetch(q2, b, N, NULL);
    EACH(i, N) EXPECT(got[i] == -i);
    return done();
}
