// Prints what the device says of itself, and the statuses of calls that some devices refuse.
#include "../cases/run/case.h"

static void print_text(cl_device_info name) {
    char text[4096];
    OK(clGetDeviceInfo(dev, name, sizeof text, text, NULL));
    puts(text);
}

static void CL_CALLBACK notify(const char *reason, const void *bytes, size_t size, void *data) {
    printf("%s: %s\n", (char *)data, reason);
}

static cl_int try_launch(cl_command_queue q, cl_kernel k, size_t size) {
    return clEnqueueNDRangeKernel(q, k, 1, NULL, &size, &size, 0, NULL, NULL);
}

int main(int argc, char **argv) {
    start(argc, argv);
    OK(clReleaseContext(ctx));
    ctx = clCreateContext(NULL, 1, &dev, notify, "told", &err), OK(err);
    print_text(CL_DEVICE_NAME);
    print_text(CL_DEVICE_OPENCL_C_VERSION);
    printf("images %d, doubles %d\n", !!info(CL_DEVICE_IMAGE_SUPPORT), !!info(CL_DEVICE_DOUBLE_FP_CONFIG));
    printf("taken for a CPU: %d\n", info(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU);

    cl_uint count;
    printf("a CPU: %d\n", clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CPU, 0, NULL, &count));
    printf("a GPU: %d\n", clGetDeviceIDs(NULL, CL_DEVICE_TYPE_GPU, 0, NULL, &count));
    printf("a query of 3.0: %d\n", clGetDeviceInfo(dev, CL_DEVICE_NUMERIC_VERSION, sizeof count, &count, NULL));
    cl_command_queue newer = clCreateCommandQueueWithProperties(ctx, dev, NULL, &err);
    printf("a call of 2.0: %d\n", err);
    if (newer) OK(clReleaseCommandQueue(newer));

    cl_command_queue q = queue(0);
    cl_kernel k = kernel("kernel void k(constant int *table, local int *scratch) {}", "k");
    cl_mem small = buffer(0, N, NULL), large = buffer(0, 1 << 15, NULL);
    ARG(k, 0, small), OK(clSetKernelArg(k, 1, 4, NULL));
    printf("a group of 512: %d\n", try_launch(q, k, 512));
    printf("no work-items: %d\n", try_launch(q, k, 0));
    ARG(k, 0, large);
    printf("128 KiB of constants: %d\n", try_launch(q, k, 1));
    ARG(k, 0, small), OK(clSetKernelArg(k, 1, 1 << 16, NULL));
    printf("64 KiB of local memory: %d\n", try_launch(q, k, 1));
    return done();
}
