// A kernel reads a buffer that is still mapped for writing; good unmaps it first.
// expect: mapped-access
#include "host.h"

static const char *source =
    "kernel void twice(global const int *in, global int *out) {\n"
    "    size_t i = get_global_id(0);\n"
    "    out[i] = 2 * in[i];\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem in = buffer(CL_MEM_READ_ONLY, N, zeros), out = buffer(CL_MEM_WRITE_ONLY, N, NULL);
    cl_kernel k = kernel(source, "twice");
    ARG(k, 0, in), ARG(k, 1, out);
    int *p = clEnqueueMapBuffer(q, in, CL_TRUE, CL_MAP_WRITE, 0, BYTES(N), 0, NULL, NULL, &err);
    OK(err);
    EACH(i, N) p[i] = i;
    if (!bad) OK(clEnqueueUnmapMemObject(q, in, p, 0, NULL, NULL));
    launch(q, k, N, 0, NULL, NULL);
    if (bad) OK(clEnqueueUnmapMemObject(q, in, p, 0, NULL, NULL));
    fetch(q, out, N, NULL);
    EACH(i, N) EXPECT(got[i] == 2 * i);
    return done();
}
