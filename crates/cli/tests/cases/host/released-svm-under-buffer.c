// An SVM allocation is freed while a buffer made from it is still held; good releases the buffer first.
// expect: use-after-release
// needs: svm
#include "../run/case.h"

int main(int argc, char **argv) {
    start(argc, argv);
    needs("svm");
    cl_command_queue q = queue(0);
    int *svm = clSVMAlloc(ctx, CL_MEM_READ_WRITE, BYTES(N), 0);
    cl_mem a = clCreateBuffer(ctx, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, BYTES(N), svm, &err);
    OK(err);
    OK(clEnqueueWriteBuffer(q, a, CL_TRUE, 0, BYTES(N), ramp, 0, NULL, NULL));
    fetch(q, a, N, NULL);
    EACH(i, N) EXPECT(got[i] == i);
    if (bad) clSVMFree(ctx, svm);
    OK(clReleaseMemObject(a));
    if (!bad) clSVMFree(ctx, svm);
    return done();
}
