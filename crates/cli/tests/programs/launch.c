// Launches a kernel of a file on two buffers of floats: launch FILE KERNEL WIDTH HEIGHT GROUP_WIDTH GROUP_HEIGHT FLOATS
// With one more argument, it then waits for its standard input to end.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    static char text[1 << 16];
    const char *source = text;
    FILE *file = fopen(argv[1], "r");
    if (!file || !fread(text, 1, sizeof text - 1, file)) return 2;
    size_t global[] = {atol(argv[3]), atol(argv[4])}, local[] = {atol(argv[5]), atol(argv[6])}, count = atol(argv[7]);
    float *data = malloc(count * sizeof *data);
    for (size_t i = 0; i < count; i++) data[i] = i;

    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL); // program
    if (clBuildProgram(program, 0, NULL, "", NULL, NULL)) return 2;
    cl_kernel kernel = clCreateKernel(program, argv[2], NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *data, data, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *data, data, NULL); // out
    clSetKernelArg(kernel, 0, sizeof in, &in);
    clSetKernelArg(kernel, 1, sizeof out, &out);
    if (clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL)) return 2; // launch
    clFinish(queue);
    if (argc > 8) getchar();
    puts("finished");
    clReleaseMemObject(in), clReleaseMemObject(out), clReleaseKernel(kernel), clReleaseProgram(program);
    clReleaseCommandQueue(queue), clReleaseContext(context);
}
