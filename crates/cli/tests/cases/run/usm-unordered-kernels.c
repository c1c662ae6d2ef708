// Two kernels on an out-of-order queue change one allocation; in good the second waits for the first.
// expect: unordered-access
#include "usm-case.h"

static const char *source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }\n";

int main(int argc, char **argv) {
    start_usm(argc, argv);
    cl_command_queue q = queue(OUT_OF_ORDER);
    int *a = on_device(N);
    copy(q, a, ramp, N);
    cl_kernel k = kernel(source, "twice");
    POINTER(k, 0, a);
    cl_event *first = event();
    size_t size = N;
    launch(q, k, N, 0, NULL, first);
    OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &size, NULL, !bad, bad ? NULL : first, NULL)); /* here */
    OK(clFinish(q));
    copy(q, got, a, N);
    EACH(i, N) EXPECT(got[i] == 4 * i);
    release(a);
    return done();
}
