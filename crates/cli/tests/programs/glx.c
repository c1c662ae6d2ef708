// Shares a buffer through GLX. It closes the display before it releases OpenCL's objects, as programs under GLUT do.
#include "../cases/run/case.h"

#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <GL/glx.h>

int main(int argc, char **argv) {
    start(argc, argv), OK(clReleaseContext(ctx));
    Display *display = XOpenDisplay(NULL);
    const int wanted[] = {GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, None}, size[] = {GLX_PBUFFER_WIDTH, 1, GLX_PBUFFER_HEIGHT, 1, None};
    GLXFBConfig config = *glXChooseFBConfig(display, DefaultScreen(display), wanted, &(int){0});
    GLXContext gl = glXCreateNewContext(display, config, GLX_RGBA_TYPE, NULL, True);
    GLXPbuffer surface = glXCreatePbuffer(display, config, size);
    glXMakeContextCurrent(display, surface, surface, gl);

    // An X error for this context would end the program.
    cl_context_properties sharing[] = {CL_GLX_DISPLAY_KHR, (cl_context_properties)display, CL_GL_CONTEXT_KHR, 8, 0};
    EXPECT(!clCreateContext(sharing, 1, &dev, NULL, NULL, &err) && err == CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
    sharing[3] = (cl_context_properties)gl;
    ctx = clCreateContext(sharing, 1, &dev, NULL, NULL, &err), OK(err);

    GLuint name;
    glGenBuffers(1, &name), glBindBuffer(GL_ARRAY_BUFFER, name), glBufferData(GL_ARRAY_BUFFER, BYTES(N), ramp, GL_DYNAMIC_DRAW);
    cl_command_queue q = queue(0);
    cl_mem m = keep(clCreateFromGLBuffer(ctx, CL_MEM_READ_WRITE, name, &err));
    OK(clEnqueueAcquireGLObjects(q, 1, &m, 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(q, m, m, BYTES(N / 2), 0, BYTES(N / 2), 0, NULL, NULL));
    OK(clEnqueueReleaseGLObjects(q, 1, &m, 0, NULL, NULL));
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, BYTES(N), got);
    EACH(i, N) EXPECT(got[i] == N / 2 + i % (N / 2));
    EXPECT(glXGetCurrentContext() == gl && glGetError() == GL_NO_ERROR);

    glXMakeContextCurrent(display, None, None, NULL), glXDestroyContext(display, gl), XCloseDisplay(display);
    EXPECT(clEnqueueAcquireGLObjects(q, 1, &m, 0, NULL, NULL) == CL_INVALID_GL_OBJECT);
    return done();
}
