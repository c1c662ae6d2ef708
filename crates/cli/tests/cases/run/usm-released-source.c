// A copy reads device USM that has been freed; good frees it afterwards.
// expect: use-after-release
#include "usm-case.h"

int main(int argc, char **argv) {
    start_usm(argc, argv);
    cl_command_queue q = queue(0);
    int *a = on_device(N);
    copy(q, a, ramp, N);
    if (bad) release(a);
    USM(clEnqueueMemcpyINTEL)(q, CL_TRUE, got, a, BYTES(N), 0, NULL, NULL); /* here */
    EACH(i, N) EXPECT(got[i] == i);
    if (!bad) release(a);
    return done();
}
