// Uses what mock-vendor.c offers, in the way that SCENE names.
#include "../cases/run/case.h"
#include <CL/cl_gl.h>

static void *function_named(const char *name) {
    return clGetExtensionFunctionAddressForPlatform((cl_platform_id)info(CL_DEVICE_PLATFORM), name);
}

static int is(const char *scene) { return !strcmp(getenv("SCENE"), scene); }

static void fill(cl_command_queue q, cl_mem m) {
    OK(clEnqueueFillBuffer(q, m, &ramp[7], sizeof(int), 0, BYTES(N), 0, NULL, NULL));
}

static void own_command(void) {
    cl_int (*drain)(cl_command_queue, int, int, int, int, int, int, int, int *) = function_named("clEnqueueDrainMOCK");
    cl_command_queue first = queue(0), second = queue(0);
    cl_mem m = buffer(CL_MEM_READ_WRITE, N, zeros);
    fill(first, m);
    int sum = 127;
    if (is("called")) OK(drain(first, 1, 2, 4, 8, 16, 32, 64, &sum));
    fetch(second, m, N, NULL);
    EXPECT(sum == 127);
}

static void shared(void) {
    __typeof__(clEnqueueAcquireGLObjects) *acquire = function_named("clEnqueueAcquireGLObjects");
    cl_command_queue first = queue(0), second = queue(0);
    cl_mem m = keep(clCreateFromGLBuffer(ctx, CL_MEM_READ_WRITE, 1, &err)), plain = buffer(CL_MEM_READ_WRITE, N, zeros);
    cl_kernel k = kernel("kernel void set(global int *a, global int *unused) { a[get_global_id(0)] = 1; }", "set");
    ARG(k, 0, m), ARG(k, 1, plain);
    OK(acquire(first, 1, &m, 0, NULL, NULL));
    if (is("other-queue")) fill(second, m), OK(clFinish(second));
    launch(first, k, N, 0, NULL, NULL);
    OK(clEnqueueReleaseGLObjects(first, 1, &m, 0, NULL, NULL));
    if (!is("after-release")) ARG(k, 0, plain), ARG(k, 1, m);
    launch(first, k, N, 0, NULL, NULL);
}

int main(int argc, char **argv) {
    start(argc, argv);
    is("called") || is("only-asked-for") ? own_command() : shared();
    return done();
}
