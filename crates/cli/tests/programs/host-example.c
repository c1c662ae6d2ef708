// Runs the example of a host rule, which is in the file example.inc, with what docs/rules.md says that it is given.
#define kernel make_kernel
#define buffer make_buffer
#define queue make_queue
#define event make_event
#include "../cases/gl/gl.h"
#undef kernel
#undef buffer
#undef queue
#undef event
#include <pthread.h>
#include <semaphore.h>

static cl_context context;
static cl_device_id device;
static cl_command_queue queue, other_queue;
static cl_mem buffer;
static cl_kernel kernel;
static GLuint vertices;
static int data[N];
static size_t size = sizeof data, items = N;

static void example(void) {
#include "example.inc"
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *called) { sem_post(called); }

// The built-in device runs callbacks in order.
static void await_callbacks(void) {
    static sem_t called;
    sem_init(&called, 0, 0);
    cl_event last = clCreateUserEvent(ctx, NULL);
    clSetUserEventStatus(last, CL_COMPLETE);
    clSetEventCallback(last, CL_COMPLETE, post, &called);
    sem_wait(&called);
    clReleaseEvent(last);
}

int main(int argc, char **argv) {
    if (getenv("OPENGL")) start_gl(argc, argv), vertices = gl_buffer(N, ramp);
    else start(argc, argv);
    context = ctx, device = dev;
    queue = make_queue(0), other_queue = make_queue(0);
    buffer = make_buffer(CL_MEM_READ_WRITE, N, ramp);
    kernel = make_kernel("kernel void increment(global int *a) { a[get_global_id(0)] += 1; }", "increment");
    ARG(kernel, 0, buffer);
    example();
    await_callbacks();
    return done();
}
