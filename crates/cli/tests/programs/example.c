// Runs the one kernel of the source in the variable KERNEL, as docs/rules.md describes. Run: example good.
#include "../cases/run/case.h"

static cl_mem argument(cl_kernel k, cl_uint index) {
    char name[64], type[64];
    OK(clGetKernelArgInfo(k, index, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
    OK(clGetKernelArgInfo(k, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL));
    cl_mem_flags flags = strcmp(name, "input") ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    if (strcmp(type, "image2d_t")) return buffer(flags, N, ramp);
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = N, .image_height = 1};
    return keep(clCreateImage(ctx, flags | CL_MEM_COPY_HOST_PTR, &format, &desc, ramp, &err));
}

int main(int argc, char **argv) {
    start(argc, argv);
    const char *source = getenv("KERNEL");
    cl_program program = clCreateProgramWithSource(ctx, 1, &source, NULL, &err);
    const char *options = strstr(source, "memory_") || strstr(source, "_reduce_") ? "-cl-kernel-arg-info -cl-std=CL3.0" : "-cl-kernel-arg-info";
    if (strstr(source, "-cl-finite-math-only")) options = "-cl-kernel-arg-info -cl-finite-math-only";
    OK(err), OK(clBuildProgram(program, 1, &dev, options, NULL, NULL));
    cl_kernel k;
    OK(clCreateKernelsInProgram(program, 1, &k, NULL));
    cl_uint count;
    OK(clGetKernelInfo(k, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    cl_mem object = NULL;
    EACH(i, count) {
        if (!object || !strstr(source, "one buffer as both")) object = argument(k, i);
        ARG(k, i, object);
    }
    launch(queue(0), k, N, 16, NULL, NULL);
    OK(clReleaseKernel(k)), OK(clReleaseProgram(program));
    return done();
}
