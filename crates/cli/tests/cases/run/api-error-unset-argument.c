// A kernel is enqueued with its second argument unset and the error is ignored; good sets it.
// expect: api-error
#include "case.h"

static const char *source =
    "kernel void add(global int *a, int amount) { a[get_global_id(0)] += amount; }\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_kernel k = kernel(source, "add");
    int amount = 3;
    size_t global = N;
    ARG(k, 0, a);
    if (!bad) ARG(k, 1, amount);
    clEnqueueNDRangeKernel(q, k, 1, NULL, &global, NULL, 0, NULL, NULL); /* here */
    fetch(q, a, N, NULL);
    EACH(i, N) EXPECT(got[i] == i + 3);
    return done();
}
