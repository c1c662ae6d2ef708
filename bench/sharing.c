// Times handing a 64 MiB buffer from OpenGL to OpenCL and back, beside reading and writing it through OpenGL.
// Build: cc -O2 -o sharing bench/sharing.c -lEGL -lGL -lOpenCL
#define CL_TARGET_OPENCL_VERSION 300
#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIZE = 64 << 20, ROUNDS = 20 };

static cl_command_queue queue;
static cl_mem shared;
static void *bytes;

static void check(cl_int status) {
    if (status != CL_SUCCESS) fprintf(stderr, "OpenCL error %d\n", status), exit(1);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void through_opengl(void) {
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, SIZE, bytes), glBufferSubData(GL_ARRAY_BUFFER, 0, SIZE, bytes), glFinish();
}

static void hand_over(int writes) {
    check(clEnqueueAcquireGLObjects(queue, 1, &shared, 0, NULL, NULL));
    if (writes) check(clEnqueueWriteBuffer(queue, shared, CL_FALSE, 0, 4, bytes, 0, NULL, NULL));
    check(clEnqueueReleaseGLObjects(queue, 1, &shared, 0, NULL, NULL)), check(clFinish(queue));
}

static void written(void) { hand_over(1); }
static void only_read(void) { hand_over(0); }

int main(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    eglInitialize(display, NULL, NULL), eglBindAPI(EGL_OPENGL_API);
    EGLContext gl = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    if (!gl || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl)) return fputs("no OpenGL\n", stderr), 1;
    GLuint name;
    bytes = memset(malloc(SIZE), 1, SIZE);
    glGenBuffers(1, &name), glBindBuffer(GL_ARRAY_BUFFER, name), glBufferData(GL_ARRAY_BUFFER, SIZE, bytes, GL_DYNAMIC_DRAW);

    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    char device_name[256];
    check(clGetPlatformIDs(1, &platform, NULL)), check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL));
    const cl_context_properties sharing[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
                                             CL_EGL_DISPLAY_KHR, (cl_context_properties)display,
                                             CL_GL_CONTEXT_KHR, (cl_context_properties)gl, 0};
    cl_context context = clCreateContext(sharing, 1, &device, NULL, NULL, &status);
    check(status), queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status), shared = clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, name, &status), check(status);

    void (*const ways[])(void) = {through_opengl, written, only_read};
    double best[] = {1e9, 1e9, 1e9};
    for (int turn = 0; turn < 3 * ROUNDS; turn++) {
        double start = milliseconds();
        ways[turn % 3]();
        double took = milliseconds() - start;
        if (took < best[turn % 3]) best[turn % 3] = took;
    }
    printf("%s, with %s\nthrough OpenGL: %.1f ms\n", device_name, glGetString(GL_RENDERER), best[0]);
    printf("written: %.2f times that\nonly read: %.2f times that\n", best[1] / best[0], best[2] / best[0]);
    return clReleaseMemObject(shared) || clReleaseCommandQueue(queue) || clReleaseContext(context);
}
