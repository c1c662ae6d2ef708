// Opens each loader that it is given in turn, asks it for an empty buffer, and closes it.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#define CALL(name) ((__typeof__(name) *)dlsym(loader, #name))

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *loader = dlopen(argv[i], RTLD_NOW);
        if (!loader) return fprintf(stderr, "%s\n", dlerror()), 2;
        cl_platform_id platform;
        cl_device_id device;
        if (CALL(clGetPlatformIDs)(1, &platform, NULL)) return 2;
        if (CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 2;
        cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
        cl_int status;
        CALL(clCreateBuffer)(context, CL_MEM_READ_WRITE, 0, NULL, &status);
        if (status != CL_INVALID_BUFFER_SIZE || CALL(clReleaseContext)(context)) return 2;
        dlclose(loader);
    }
    return 0;
}
