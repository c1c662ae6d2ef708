// A buffer is read after its last release, while a sub-buffer happens to keep it alive; good retains it once more.
// expect: use-after-release
#include "case.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = clCreateBuffer(ctx, CL_MEM_COPY_HOST_PTR, BYTES(N), ramp, &err);
    OK(err);
    sub_buffer(a, 0, N / 2);
    if (!bad) OK(clRetainMemObject(a));
    OK(clReleaseMemObject(a));
    cl_int status = clEnqueueReadBuffer(q, a, CL_TRUE, 0, BYTES(N), got, 0, NULL, NULL); /* here */
    EACH(i, N) EXPECT(status == CL_SUCCESS && got[i] == i);
    if (!bad) OK(clReleaseMemObject(a));
    return done();
}
