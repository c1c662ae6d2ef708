// A queue copies out of an SVM allocation that a kernel on another queue writes; in good the copy waits on the kernel.
// expect: unordered-access
// needs: svm
#include "host.h"

static const char *source =
    "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }\n";

int main(int argc, char **argv) {
    start(argc, argv);
    needs("svm");
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_kernel k = kernel(source, "twice");
    cl_event *computed = event();
    int *svm = clSVMAlloc(ctx, CL_MEM_READ_WRITE, BYTES(N), 0);
    OK(clEnqueueSVMMemcpy(q1, CL_TRUE, svm, ramp, BYTES(N), 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(k, 0, svm));
    launch(q1, k, N, 0, NULL, computed);
    OK(clFlush(q1));
    OK(clEnqueueSVMMemcpy(q2, CL_TRUE, got, svm, BYTES(N), bad ? 0 : 1, bad ? NULL : computed, NULL));
    EACH(i, N) EXPECT(got[i] == 2 * i);
    OK(clFinish(q1));
    clSVMFree(ctx, svm);
    return done();
}
