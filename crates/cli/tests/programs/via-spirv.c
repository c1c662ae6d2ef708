// Preloaded, this makes a program build its sources with clang and hand the driver SPIR-V.
// SPIRV_FOLDER is where the sources and modules go. SPIRV_FLAGS go to clang.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static struct { cl_program source, module; } programs[4096];
static int count;

static void require(int holds, const char *what) {
    if (!holds) fprintf(stderr, "via-spirv: failed: %s\n", what), exit(2);
}

static FILE *open_file(const char *stem, const char *suffix, const char *mode) {
    char *path;
    require(asprintf(&path, "%s.%s", stem, suffix) > 0, "naming a file");
    FILE *file = fopen(path, mode);
    return require(file != NULL, path), free(path), file;
}

static cl_program module_of(cl_program program) {
    for (int i = count - 1; i >= 0; i--)
        if (programs[i].source == program) return programs[i].module;
    return program;
}

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
    static const char *command =
        "clang-15 -target spir64 -w $SPIRV_FLAGS $SPIRV_OPTIONS -Xclang -no-opaque-pointers -c -emit-llvm \"$SPIRV_STEM.cl\""
        " -o \"$SPIRV_STEM.bc\" && llvm-spirv-15 --spirv-max-version=1.4 --spirv-allow-extra-diexpressions"
        " \"$SPIRV_STEM.bc\" -o \"$SPIRV_STEM.spv\"";
    static char bytes[1 << 24];
    char *stem;
    size_t size;
    cl_context context;
    cl_int status;
    require(count < 4096 && asprintf(&stem, "%s/%d.%d", getenv("SPIRV_FOLDER"), getpid(), count) > 0, "naming a program");
    require(!clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof bytes, bytes, NULL), "reading the source");
    FILE *file = open_file(stem, "cl", "w");
    require(fputs(bytes, file) >= 0 && !fclose(file), "saving the source");
    setenv("SPIRV_STEM", stem, 1), setenv("SPIRV_OPTIONS", options ? options : "", 1);
    require(!system(command), "compiling");
    file = open_file(stem, "spv", "rb");
    size = fread(bytes, 1, sizeof bytes, file);
    require(feof(file) && !fclose(file), "reading the module");
    free(stem);
    clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    programs[count].source = program;
    programs[count].module = clCreateProgramWithIL(context, bytes, size, &status);
    require(!status, "clCreateProgramWithIL");
    return REAL(clBuildProgram)(programs[count++].module, device_count, devices, options, notify, data);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
    return REAL(clCreateKernel)(module_of(program), name, status);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t room,
                             void *answer, size_t *size) {
    return REAL(clGetProgramBuildInfo)(module_of(program), device, name, room, answer, size);
}

cl_int clReleaseProgram(cl_program program) {
    for (int i = 0; i < count; i++)
        if (programs[i].source == program) programs[i].source = NULL, REAL(clReleaseProgram)(programs[i].module);
    return REAL(clReleaseProgram)(program);
}
