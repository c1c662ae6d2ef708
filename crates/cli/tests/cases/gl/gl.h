// Helpers for the cl_khr_gl_sharing cases, on desktop OpenGL through surfaceless EGL.
// Build: cc NAME.c -lEGL -lGL -lOpenCL. Run and exit status: as in case.h.
// Use start_gl() and done_gl() in place of start() and done(). Images are SIDE pixels in each direction.
#include "../run/case.h"

#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#define SIDE 4 // a 2D image with four channels holds N values, a 3D one SIDE * N

static EGLDisplay display;
static EGLContext gl;

static inline void require(int has, const char *what) {
    if (!has) fprintf(stderr, "unsupported: %s\n", what), exit(77);
}

static inline void start_gl(int argc, char **argv) {
    static char extensions[16384];
    start(argc, argv);
    needs("images");
    OK(clReleaseContext(ctx));
    OK(clGetDeviceInfo(dev, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    require(strstr(extensions, "cl_khr_gl_sharing") != NULL, "cl_khr_gl_sharing");

    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    require(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API), "surfaceless EGL");
    gl = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    require(gl && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl), "OpenGL 3.3");

    cl_platform_id platform = (cl_platform_id)info(CL_DEVICE_PLATFORM);
    const cl_context_properties sharing[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
                                             CL_EGL_DISPLAY_KHR, (cl_context_properties)display,
                                             CL_GL_CONTEXT_KHR, (cl_context_properties)gl, 0};
    cl_int (*query)(const cl_context_properties *, cl_gl_context_info, size_t, void *, size_t *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clGetGLContextInfoKHR");
    require(query != NULL, "clGetGLContextInfoKHR");
    OK(query(sharing, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, sizeof dev, &dev, NULL));
    ctx = clCreateContext(sharing, 1, &dev, NULL, NULL, &err), OK(err);
}

// These three leave the new object bound; the renderbuffer is attached to a bound framebuffer.
static inline GLuint gl_buffer(size_t count, const int *init) {
    GLuint name;
    glGenBuffers(1, &name), glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferData(GL_ARRAY_BUFFER, BYTES(count), init, GL_DYNAMIC_DRAW);
    return name;
}

static inline GLuint gl_texture(GLenum target, const int *init) { // GL_RGBA32I
    GLuint name;
    glGenTextures(1, &name), glBindTexture(target, name);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    if (target == GL_TEXTURE_2D) glTexImage2D(target, 0, GL_RGBA32I, SIDE, SIDE, 0, GL_RGBA_INTEGER, GL_INT, init);
    else glTexImage3D(target, 0, GL_RGBA32I, SIDE, SIDE, SIDE, 0, GL_RGBA_INTEGER, GL_INT, init);
    return name;
}

static inline GLuint gl_renderbuffer(GLenum format) {
    GLuint name, frame;
    glGenRenderbuffers(1, &name), glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorage(GL_RENDERBUFFER, format, SIDE, SIDE);
    glGenFramebuffers(1, &frame), glBindFramebuffer(GL_FRAMEBUFFER, frame);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
    return name;
}

// Handing objects over, with the portable synchronisation.
static inline void acquire(cl_command_queue q, cl_uint count, const cl_mem *objects) {
    glFinish();
    OK(clEnqueueAcquireGLObjects(q, count, objects, 0, NULL, NULL));
}

static inline void release(cl_command_queue q, cl_uint count, const cl_mem *objects) {
    OK(clEnqueueReleaseGLObjects(q, count, objects, 0, NULL, NULL));
    OK(clFinish(q));
}

static inline int made_from(cl_mem m, cl_gl_object_type type, GLuint name) {
    cl_gl_object_type its_type;
    GLuint its_name;
    OK(clGetGLObjectInfo(m, &its_type, &its_name));
    return its_type == type && its_name == name;
}

static inline int done_gl(void) {
    EXPECT(glGetError() == GL_NO_ERROR);
    int status = done();
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display, gl), eglTerminate(display);
    return status;
}
