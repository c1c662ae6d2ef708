// Scenes of sharing with OpenGL, chosen by the variable SCENE. Each fails if a result or an error code is not as expected.
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "../cases/gl/gl.h"

#include <pthread.h>

static cl_command_queue q;

#define FAILS(call, code) EXPECT((call) == NULL && err == (code))
#define FROM_TEXTURE(target, level, name) clCreateFromGLTexture(ctx, CL_MEM_READ_WRITE, target, level, name, &err)

static cl_mem from_buffer(GLuint name) { return keep(clCreateFromGLBuffer(ctx, CL_MEM_READ_WRITE, name, &err)); }

static void add_one(cl_mem m, size_t count, const cl_event *after) {
    cl_kernel k = kernel("kernel void add_one(global int *a) { a[get_global_id(0)] += 1; }", "add_one");
    ARG(k, 0, m), launch(q, k, count, 0, after, NULL);
}

static void expect_ramp_plus(int added) {
    const int *mapped = glMapBufferRange(GL_ARRAY_BUFFER, 0, BYTES(N), GL_MAP_READ_BIT);
    EACH(i, N) EXPECT(mapped[i] == i + added);
    glUnmapBuffer(GL_ARRAY_BUFFER);
}

static GLuint new_texture(GLenum target) {
    GLuint name;
    glGenTextures(1, &name), glBindTexture(target, name);
    if (target == GL_TEXTURE_BUFFER) return name;
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST), glTexParameteri(target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    return name;
}

// OpenCL must find `bytes` of the ramp in the image. It leaves the ramp from its second element.
static void exchange(cl_mem image, size_t x, size_t y, size_t z, size_t bytes) {
    const size_t origin[3] = {0}, region[3] = {x, y, z};
    OK(err), acquire(q, 1, &image);
    memset(got, 0xff, sizeof got);
    OK(clEnqueueReadImage(q, image, CL_TRUE, origin, region, 0, 0, got, 0, NULL, NULL));
    EXPECT(!memcmp(got, ramp, bytes));
    OK(clEnqueueWriteImage(q, image, CL_FALSE, origin, region, 0, 0, ramp + 1, 0, NULL, NULL));
    release(q, 1, &image), OK(clReleaseMemObject(image));
}

static void targets(void) {
    const struct { GLenum target; int size[3]; } shapes[] = {
        {GL_TEXTURE_1D, {5, 1, 1}}, {GL_TEXTURE_1D_ARRAY, {5, 3, 1}}, {GL_TEXTURE_2D, {5, 3, 1}},
        {GL_TEXTURE_RECTANGLE, {5, 3, 1}}, {GL_TEXTURE_2D_ARRAY, {5, 3, 2}}, {GL_TEXTURE_3D, {5, 3, 2}},
    };
    EACH(i, 6) {
        GLenum target = shapes[i].target;
        int x = shapes[i].size[0], y = shapes[i].size[1], z = shapes[i].size[2];
        GLuint name = new_texture(target);
        if (y == 1) glTexImage1D(target, 0, GL_R32I, x, 0, GL_RED_INTEGER, GL_INT, ramp);
        else if (z == 1) glTexImage2D(target, 0, GL_R32I, x, y, 0, GL_RED_INTEGER, GL_INT, ramp);
        else glTexImage3D(target, 0, GL_R32I, x, y, z, 0, GL_RED_INTEGER, GL_INT, ramp);
        exchange(FROM_TEXTURE(target, 0, name), x, y, z, BYTES(x * y * z));
        glGetTexImage(target, 0, GL_RED_INTEGER, GL_INT, got);
        EXPECT(!memcmp(got, ramp + 1, BYTES(x * y * z)));
    }
}

static void formats(void) {
    const struct { GLenum internal, format, type; cl_image_format expected; int bytes; } all[] = {
        {GL_RGBA, GL_RGBA, GL_UNSIGNED_BYTE, {CL_RGBA, CL_UNORM_INT8}, 4},
        {GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, {CL_sRGBA, CL_UNORM_INT8}, 4},
        {GL_R8, GL_RED, GL_UNSIGNED_BYTE, {CL_R, CL_UNORM_INT8}, 1},
        {GL_RG8_SNORM, GL_RG, GL_BYTE, {CL_RG, CL_SNORM_INT8}, 2},
        {GL_RGBA16, GL_RGBA, GL_UNSIGNED_SHORT, {CL_RGBA, CL_UNORM_INT16}, 8},
        {GL_RG16UI, GL_RG_INTEGER, GL_UNSIGNED_SHORT, {CL_RG, CL_UNSIGNED_INT16}, 4},
        {GL_RGBA8I, GL_RGBA_INTEGER, GL_BYTE, {CL_RGBA, CL_SIGNED_INT8}, 4},
        {GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, {CL_DEPTH, CL_UNORM_INT16}, 2},
    };
    glPixelStorei(GL_PACK_ALIGNMENT, 1), glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    EACH(i, sizeof all / sizeof *all) {
        GLuint name = new_texture(GL_TEXTURE_2D);
        glTexImage2D(GL_TEXTURE_2D, 0, all[i].internal, 3, 3, 0, all[i].format, all[i].type, ramp);
        cl_mem image = FROM_TEXTURE(GL_TEXTURE_2D, 0, name);
        cl_image_format format;
        OK(clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL));
        EXPECT(!memcmp(&format, &all[i].expected, sizeof format));
        exchange(image, 3, 3, 1, 9 * all[i].bytes);
        glGetTexImage(GL_TEXTURE_2D, 0, all[i].format, all[i].type, got);
        EXPECT(!memcmp(got, ramp + 1, 9 * all[i].bytes));
    }
}

// One level of one face is shared, and OpenGL changes the others meanwhile.
static void levels(void) {
    const GLenum first = GL_TEXTURE_CUBE_MAP_POSITIVE_X, face = GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;
    GLuint name = new_texture(GL_TEXTURE_CUBE_MAP), target, level;
    glTexStorage2D(GL_TEXTURE_CUBE_MAP, 2, GL_R32I, 4, 4);
    glTexSubImage2D(face, 1, 0, 0, 2, 2, GL_RED_INTEGER, GL_INT, ramp);
    cl_mem image = FROM_TEXTURE(face, 1, name);
    OK(clGetGLTextureInfo(image, CL_GL_TEXTURE_TARGET, sizeof target, &target, NULL));
    OK(clGetGLTextureInfo(image, CL_GL_MIPMAP_LEVEL, sizeof level, &level, NULL));
    EXPECT(target == face && level == 1 && made_from(image, CL_GL_OBJECT_TEXTURE2D, name));
    acquire(q, 1, &image), OK(clFinish(q));
    glTexSubImage2D(face, 0, 0, 0, 4, 4, GL_RED_INTEGER, GL_INT, ramp + 7);
    glTexSubImage2D(first, 1, 0, 0, 2, 2, GL_RED_INTEGER, GL_INT, ramp + 9);
    exchange(image, 2, 2, 1, BYTES(4));
    glGetTexImage(face, 1, GL_RED_INTEGER, GL_INT, got), EXPECT(got[3] == 4);
    glGetTexImage(first, 1, GL_RED_INTEGER, GL_INT, got), EXPECT(got[3] == 12);
}

// A buffer and a texture over it are acquired together, and each is written.
static void views(void) {
    GLuint buffer = gl_buffer(N, ramp), texture = new_texture(GL_TEXTURE_BUFFER);
    glTexBufferRange(GL_TEXTURE_BUFFER, GL_R32I, buffer, BYTES(N / 2), BYTES(N / 2));
    cl_mem both[2] = {from_buffer(buffer), keep(FROM_TEXTURE(GL_TEXTURE_BUFFER, 0, texture))};
    const size_t origin[3] = {0}, region[3] = {N / 2, 1, 1};
    acquire(q, 2, both), add_one(sub_buffer(both[0], 0, N / 2), N / 2, NULL);
    OK(clEnqueueWriteImage(q, both[1], CL_FALSE, origin, region, 0, 0, ramp + N / 2 + 1, 0, NULL, NULL));
    release(q, 2, both), expect_ramp_plus(1);
}

static void immutable(void) {
    GLuint name;
    glGenBuffers(1, &name), glBindBuffer(GL_ARRAY_BUFFER, name), glBufferStorage(GL_ARRAY_BUFFER, BYTES(N), ramp, GL_MAP_READ_BIT);
    cl_mem m = from_buffer(name);
    acquire(q, 1, &m), add_one(m, N, NULL), release(q, 1, &m), expect_ramp_plus(1);
}

static void stencil(void) {
    const char *source = "kernel void look(read_only image2d_depth_t depths, global float *depth) {\n"
                         "    *depth = read_imagef(depths, (int2)(1, 0));\n"
                         "}\n";
    const unsigned packed[] = {0, 0x40000007}, apart[] = {0, 0, 0x3e800000, 7};
    needs("opencl-c-2");
    cl_kernel look = kernel(source, "look");
    cl_mem depth = buffer(CL_MEM_READ_WRITE, 1, NULL);
    EACH(is_float, 2) {
        GLuint name = new_texture(GL_TEXTURE_2D);
        if (is_float) glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH32F_STENCIL8, 2, 1, 0, GL_DEPTH_STENCIL, GL_FLOAT_32_UNSIGNED_INT_24_8_REV, apart);
        else glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH24_STENCIL8, 2, 1, 0, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, packed);
        cl_mem image = keep(clCreateFromGLTexture(ctx, CL_MEM_READ_ONLY, GL_TEXTURE_2D, 0, name, &err));
        ARG(look, 0, image), ARG(look, 1, depth);
        acquire(q, 1, &image), launch(q, look, 1, 0, NULL, NULL), release(q, 1, &image), fetch(q, depth, 1, NULL);
        EXPECT(abs(got[0] - 0x3e800000) <= 1);
    }
}

// Neither API is waited for, and the release is once held back by a user event.
static void implicit(void) {
    cl_mem m = from_buffer(gl_buffer(N, zeros));
    glBufferSubData(GL_ARRAY_BUFFER, 0, BYTES(N), ramp);
    OK(clEnqueueAcquireGLObjects(q, 1, &m, 0, NULL, NULL)), add_one(m, N, NULL);
    OK(clEnqueueReleaseGLObjects(q, 1, &m, 0, NULL, NULL)), expect_ramp_plus(1);
    cl_event gate = *event() = clCreateUserEvent(ctx, &err);
    acquire(q, 1, &m), add_one(m, N, &gate), OK(clEnqueueReleaseGLObjects(q, 1, &m, 0, NULL, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE)), OK(clFinish(q)), expect_ramp_plus(2);
}

static cl_event fence_event(GLsync fence) {
    cl_platform_id platform = (cl_platform_id)info(CL_DEVICE_PLATFORM);
    __typeof__(clCreateEventFromGLsyncKHR) *create = clGetExtensionFunctionAddressForPlatform(platform, "clCreateEventFromGLsyncKHR");
    return create(ctx, fence, &err);
}

static void *after_fence(void *m) {
    OK(clEnqueueAcquireGLObjects(q, 1, m, 1, made.event, NULL)), add_one(*(cl_mem *)m, N, NULL);
    OK(clEnqueueReleaseGLObjects(q, 1, m, 0, NULL, NULL)), OK(clFinish(q));
    return NULL;
}

static void fence(void) {
    cl_mem m = from_buffer(gl_buffer(N, zeros));
    glBufferSubData(GL_ARRAY_BUFFER, 0, BYTES(N), ramp);
    GLsync sync = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    *event() = fence_event(sync), OK(err), glDeleteSync(sync);
    pthread_t other;
    pthread_create(&other, NULL, after_fence, &m), pthread_join(other, NULL);
    expect_ramp_plus(1);
}

// As simulations written for one GPU do: it acquires for each frame, and never releases.
static void never_released(void) {
    cl_mem m = from_buffer(gl_buffer(N, ramp));
    EACH(frame, 2) {
        acquire(q, 1, &m), add_one(m, N, NULL);
        acquire(q, 1, &m), expect_ramp_plus(2 * frame + 1), add_one(m, N, NULL);
        OK(clFinish(q)), expect_ramp_plus(2 * frame + 2);
    }
}

static void exits_acquired(void) { never_released(), exit(wrong || puts("right") < 0); }

static cl_mem read_by_a_kernel(void) {
    cl_mem m = from_buffer(gl_buffer(N, zeros)), copy = buffer(CL_MEM_READ_WRITE, N, NULL);
    cl_kernel k = kernel("kernel void copy(global int *a, global int *b) { b[get_global_id(0)] = a[get_global_id(0)]; }", "copy");
    ARG(k, 0, m), ARG(k, 1, copy), acquire(q, 1, &m), launch(q, k, N, 0, NULL, NULL), fetch(q, copy, N, NULL);
    return m;
}

static void only_read(void) { read_by_a_kernel(); }

// A copy back would undo OpenGL's change.
static void not_copied_back(void) {
    cl_mem m = read_by_a_kernel();
    glBufferSubData(GL_ARRAY_BUFFER, 0, BYTES(N), ramp), glFinish();
    release(q, 1, &m), expect_ramp_plus(0);
}

static void overrun(void) {
    cl_mem m = from_buffer(gl_buffer(N, ramp));
    acquire(q, 1, &m), add_one(m, N + 1, NULL), release(q, 1, &m), expect_ramp_plus(1);
}

static void bad_contexts(void) {
    const cl_context_properties d = (cl_context_properties)display, c = (cl_context_properties)gl;
    const struct { cl_context_properties list[7]; cl_int code; } all[] = {
        {{CL_EGL_DISPLAY_KHR, d, CL_GL_CONTEXT_KHR, 8}, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR},
        {{CL_EGL_DISPLAY_KHR, 8, CL_GL_CONTEXT_KHR, c}, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR},
        {{CL_EGL_DISPLAY_KHR, d, CL_GL_CONTEXT_KHR, 0}, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR},
        {{CL_GL_CONTEXT_KHR, c}, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR},
        {{CL_EGL_DISPLAY_KHR, d, CL_GLX_DISPLAY_KHR, d, CL_GL_CONTEXT_KHR, c}, CL_INVALID_OPERATION},
        {{CL_WGL_HDC_KHR, d, CL_GL_CONTEXT_KHR, c}, CL_INVALID_OPERATION},
        {{CL_EGL_DISPLAY_KHR, d, CL_GL_CONTEXT_KHR, c, CL_CONTEXT_INTEROP_USER_SYNC, CL_TRUE}, CL_INVALID_PROPERTY},
    };
    EACH(i, sizeof all / sizeof *all) FAILS(clCreateContext(all[i].list, 1, &dev, NULL, NULL, &err), all[i].code);
    cl_context plain = clCreateContext(NULL, 1, &dev, NULL, NULL, &err);
    FAILS(clCreateFromGLBuffer(plain, CL_MEM_READ_WRITE, gl_buffer(N, ramp), &err), CL_INVALID_CONTEXT);
    OK(clReleaseContext(plain));
}

static void bad_objects(void) {
    GLuint name = gl_buffer(0, NULL);
    FAILS(clCreateFromGLBuffer(ctx, CL_MEM_READ_WRITE, name, &err), CL_INVALID_GL_OBJECT);
    FAILS(clCreateFromGLBuffer(ctx, CL_MEM_USE_HOST_PTR, name = gl_buffer(N, ramp), &err), CL_INVALID_VALUE);
    cl_mem m = from_buffer(name), plain = buffer(CL_MEM_READ_WRITE, N, NULL);
    EXPECT(clEnqueueAcquireGLObjects(q, 1, &plain, 0, NULL, NULL) == CL_INVALID_GL_OBJECT);
    EXPECT(clGetGLTextureInfo(m, CL_GL_MIPMAP_LEVEL, sizeof(int), got, NULL) == CL_INVALID_GL_OBJECT);
    glBufferData(GL_ARRAY_BUFFER, BYTES(N / 2), NULL, GL_DYNAMIC_DRAW);
    EXPECT(clEnqueueAcquireGLObjects(q, 1, &m, 0, NULL, NULL) == CL_INVALID_GL_OBJECT);
    glDeleteBuffers(1, &name);
    EXPECT(clEnqueueAcquireGLObjects(q, 1, &m, 0, NULL, NULL) == CL_INVALID_GL_OBJECT);

    name = gl_texture(GL_TEXTURE_2D, ramp);
    FAILS(FROM_TEXTURE(GL_TEXTURE_3D, 0, name), CL_INVALID_GL_OBJECT);
    FAILS(FROM_TEXTURE(GL_TEXTURE_CUBE_MAP, 0, name), CL_INVALID_VALUE);
    FAILS(clCreateFromGLTexture3D(ctx, CL_MEM_READ_ONLY, GL_TEXTURE_2D, 0, name, &err), CL_INVALID_VALUE);
    FAILS(FROM_TEXTURE(GL_TEXTURE_2D, 1, name), CL_INVALID_GL_OBJECT);
    FAILS(FROM_TEXTURE(GL_TEXTURE_2D, 3, name), CL_INVALID_MIP_LEVEL);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    FAILS(FROM_TEXTURE(GL_TEXTURE_2D, 0, name), CL_INVALID_GL_OBJECT);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 1, 1, 0, GL_RGB, GL_UNSIGNED_BYTE, ramp);
    FAILS(FROM_TEXTURE(GL_TEXTURE_2D, 0, name), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    name = gl_renderbuffer(GL_RGBA8), glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, SIDE, SIDE);
    FAILS(clCreateFromGLRenderbuffer(ctx, CL_MEM_READ_WRITE, name, &err), CL_INVALID_OPERATION);

    FAILS(fence_event((GLsync)8), CL_INVALID_GL_OBJECT);
    *event() = fence_event(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
    EXPECT(clEnqueueMarkerWithWaitList(q, 1, made.event, NULL) == CL_INVALID_EVENT);
}

static void switch_to_opengl_es(void) {
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT), eglDestroyContext(display, gl);
    eglBindAPI(EGL_OPENGL_ES_API), gl = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    require(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl), "OpenGL ES 3");
    const cl_context_properties sharing[] = {CL_EGL_DISPLAY_KHR, (cl_context_properties)display, CL_GL_CONTEXT_KHR, (cl_context_properties)gl, 0};
    OK(clReleaseContext(ctx)), ctx = clCreateContext(sharing, 1, &dev, NULL, NULL, &err), OK(err);
}

static void embedded(void) {
    cl_mem m = from_buffer(gl_buffer(N, ramp));
    acquire(q, 1, &m), add_one(m, N, NULL), release(q, 1, &m), expect_ramp_plus(1);
    GLuint name = gl_texture(GL_TEXTURE_3D, ramp), frame;
    exchange(FROM_TEXTURE(GL_TEXTURE_3D, 0, name), SIDE, SIDE, SIDE, BYTES(SIDE * N));
    glGenFramebuffers(1, &frame), glBindFramebuffer(GL_FRAMEBUFFER, frame);
    glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, 0, 1);
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA_INTEGER, GL_INT, got);
    EXPECT(!memcmp(got, ramp + N + 1, BYTES(N)));
}

// OpenGL ends before OpenCL does.
static void terminated(void) {
    from_buffer(gl_buffer(N, ramp));
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT), eglTerminate(display), exit(done() || puts("right") < 0);
}

int main(int argc, char **argv) {
#define SCENE(name) {#name, name}
    const struct { const char *name; void (*play)(void); } scenes[] = {
        SCENE(targets), SCENE(formats), SCENE(levels), SCENE(views), SCENE(immutable), SCENE(stencil), SCENE(implicit),
        SCENE(fence), SCENE(never_released), SCENE(exits_acquired), SCENE(only_read), SCENE(not_copied_back),
        SCENE(overrun), SCENE(bad_contexts), SCENE(bad_objects), SCENE(embedded), SCENE(terminated),
    };
    start_gl(argc, argv);
    EACH(i, sizeof scenes / sizeof *scenes) {
        if (strcmp(scenes[i].name, getenv("SCENE"))) continue;
        if (scenes[i].play == embedded) switch_to_opengl_es();
        q = queue(0), scenes[i].play();
        int status = done_gl();
        return status ? status : puts("right") < 0;
    }
    return 2;
}
