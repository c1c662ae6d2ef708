// A program asks for a kernel that is absent and goes on with the null handle; good falls back to another name.
// expect: api-error
#include "../run/case.h"

static const char *source =
    "kernel void increment(global int *a) { a[get_global_id(0)] += 1; }\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    size_t global = N;
    cl_program program = clCreateProgramWithSource(ctx, 1, &source, NULL, &err);
    OK(err), OK(clBuildProgram(program, 1, &dev, "", NULL, NULL));
    cl_kernel k = clCreateKernel(program, "increment_tuned", &err);
    EXPECT(err == CL_INVALID_KERNEL_NAME);
    if (!bad && !k) k = clCreateKernel(program, "increment", &err), OK(err);
    clSetKernelArg(k, 0, sizeof a, &a);
    clEnqueueNDRangeKernel(q, k, 1, NULL, &global, NULL, 0, NULL, NULL);
    if (k) OK(clReleaseKernel(k));
    OK(clReleaseProgram(program));
    fetch(q, a, N, NULL);
    EACH(i, N) EXPECT(got[i] == i + 1);
    return done();
}
