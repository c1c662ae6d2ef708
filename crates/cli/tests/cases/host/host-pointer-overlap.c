// Two buffers in use lie over the same memory; good has a neighbour, a sub-buffer, an unused one and a released one.
// expect: host-pointer-misuse
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem earlier = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, sizeof lent, lent, &err);
    fetch(q, earlier, N, NULL);
    OK(clReleaseMemObject(earlier));
    lent[0] = 7;
    cl_mem a = over(0, lent, bad ? 1025 : 1024), b = over(0, lent + 1024, 1024);
    over(0, lent, N);
    fetch(q, a, N, NULL), fetch(q, sub_buffer(a, 0, N), N, NULL);
    EXPECT(got[0] == 7);
    OK(clEnqueueReadBuffer(q, b, CL_TRUE, 0, BYTES(N), got, 0, NULL, NULL)); /* here */
    return done();
}
