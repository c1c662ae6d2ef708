// A kernel follows the write of its input on an out-of-order queue with nothing between; good puts a barrier there.
// expect: unordered-access
// needs: out-of-order
#include "host.h"

static const char *source =
    "kernel void twice(global const int *in, global int *out) {\n"
    "    size_t i = get_global_id(0);\n"
    "    out[i] = 2 * in[i];\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    needs("out-of-order");
    cl_command_queue q = queue(OUT_OF_ORDER);
    cl_mem in = buffer(CL_MEM_READ_ONLY, N, zeros), out = buffer(CL_MEM_WRITE_ONLY, N, NULL);
    cl_kernel k = kernel(source, "twice");
    cl_event *computed = event();
    ARG(k, 0, in), ARG(k, 1, out);
    OK(clEnqueueWriteBuffer(q, in, CL_FALSE, 0, BYTES(N), ramp, 0, NULL, NULL));
    if (!bad) OK(clEnqueueBarrierWithWaitList(q, 0, NULL, NULL));
    launch(q, k, N, 0, NULL, computed);
    fetch(q, out, N, computed);
    EACH(i, N) EXPECT(got[i] == 2 * i);
    return done();
}
