// A shared library that, once loaded, keeps a context, a queue, a cache of programs and a pool of buffers.
// It also loses twenty of what PILE names.
#include "../cases/run/case.h"

enum { MANY = 20 };

static cl_program build(int variant) {
    const char *source = "kernel void k(void) {}";
    char options[16];
    snprintf(options, sizeof options, "-DN=%d", variant);
    cl_program program = clCreateProgramWithSource(ctx, 1, &source, NULL, NULL);
    return OK(clBuildProgram(program, 0, NULL, options, NULL, NULL)), program;
}

static void clear(cl_command_queue q, cl_mem m, cl_event *cleared) {
    OK(clEnqueueWriteBuffer(q, m, CL_TRUE, 0, BYTES(N), zeros, 0, NULL, cleared));
}

__attribute__((constructor)) static void load(void) {
    start(2, (char *[]){"library", "good"});
    cl_command_queue q = queue(0);
    cl_mem pool[MANY];
    EACH(i, MANY) build(i), pool[i] = clCreateBuffer(ctx, 0, BYTES(N), NULL, NULL);
    EACH(i, MANY) clear(q, pool[i], NULL);
    const char *pile = getenv("PILE");
    EACH(i, MANY) {
        cl_event lost;
        if (!strcmp(pile, "events")) clear(q, pool[0], &lost);
        if (!strcmp(pile, "programs")) build(0);
        if (!strcmp(pile, "buffers")) clear(q, clCreateBuffer(ctx, 0, BYTES(N), NULL, NULL), NULL);
    }
}
