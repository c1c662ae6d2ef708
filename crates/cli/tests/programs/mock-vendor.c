// A layer that gives the driver beneath it what a GPU vendor's has: sharing with OpenGL, and a command of its own.
// Any OpenGL buffer is 64 ints. It says on standard error that it has been loaded. With MOCK_FAULT, it gets byte 14 of each
// blocking read wrong.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch own;
static const cl_icd_dispatch *beneath;

static cl_mem from_gl_buffer(cl_context context, cl_mem_flags flags, cl_GLuint name, int *status) {
    return beneath->clCreateBuffer(context, flags, 64 * sizeof(int), NULL, status);
}

static cl_int hand_over(cl_command_queue queue, cl_uint count, const cl_mem *objects, cl_uint waits,
                        const cl_event *wait_list, cl_event *event) {
    return beneath->clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

// Has enough parameters for some to be on the stack.
static cl_int enqueue_drain(cl_command_queue queue, int a, int b, int c, int d, int e, int f, int g, int *sum) {
    *sum = a + b + c + d + e + f + g;
    return beneath->clFinish(queue);
}

// As some drivers do, it takes the release of a user event for its completion.
static cl_int release_event(cl_event event) {
    beneath->clSetUserEventStatus(event, CL_COMPLETE);
    return beneath->clReleaseEvent(event);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void *host,
                          cl_uint waits, const cl_event *wait_list, cl_event *event) {
    cl_int status = beneath->clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, waits, wait_list, event);
    if (blocking && size > 14 && getenv("MOCK_FAULT")) ((char *)host)[14] ^= 0x20;
    return status;
}

static void *function_named(cl_platform_id platform, const char *name) {
    if (!strcmp(name, "clEnqueueDrainMOCK")) return enqueue_drain;
    if (!strcmp(name, "clEnqueueAcquireGLObjects")) return hand_over;
    return beneath->clGetExtensionFunctionAddressForPlatform(platform, name);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *answer, size_t *size) {
    if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (answer) *(cl_layer_api_version *)answer = CL_LAYER_API_VERSION_100;
    if (size) *size = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *own_entries, const cl_icd_dispatch **table) {
    beneath = target;
    own.clCreateFromGLBuffer = from_gl_buffer;
    own.clEnqueueAcquireGLObjects = own.clEnqueueReleaseGLObjects = hand_over;
    own.clGetExtensionFunctionAddressForPlatform = function_named;
    own.clEnqueueReadBuffer = read_buffer;
    own.clReleaseEvent = release_event;
    *table = &own, *own_entries = sizeof own / sizeof(void *);
    fputs("mock vendor loaded\n", stderr);
    return CL_SUCCESS;
}
