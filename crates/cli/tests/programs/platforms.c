// Opens the loader named by its argument. Prints the file that answered, then the name of each platform.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    void *loader = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!loader) return fprintf(stderr, "%s\n", dlerror()), 2;
    __typeof__(clGetPlatformIDs) *get_platforms = dlsym(loader, "clGetPlatformIDs");
    __typeof__(clGetPlatformInfo) *get_info = dlsym(loader, "clGetPlatformInfo");
    Dl_info owner;
    if (!dladdr(get_platforms, &owner)) return 2;
    puts(realpath(owner.dli_fname, NULL));

    cl_platform_id platforms[16];
    cl_uint count;
    if (get_platforms(16, platforms, &count) != CL_SUCCESS) return 2;
    for (cl_uint i = 0; i < count; i++) {
        char name[256];
        if (get_info(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL) != CL_SUCCESS) return 2;
        puts(name);
    }
    return 0;
}
