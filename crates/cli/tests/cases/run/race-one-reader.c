// One work-item writes a local variable and another reads it; in good they are the same one.
// expect: data-race
#include "case.h"

static const char *source =
    "kernel void pass(global int *a, int writer, int reader) {\n"
    "    local int slot;\n"
    "    int l = get_local_id(0), seen = 0;\n"
    "    bool reads = l == reader;\n"
    "    if (l == writer) slot = a[l]; /* here */\n"
    "    if (reads) seen = slot;\n"
    "    a[l] = seen;\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, 16, ramp);
    cl_kernel k = kernel(source, "pass");
    int writer = 2, reader = bad ? 5 : 2;
    ARG(k, 0, a), ARG(k, 1, writer), ARG(k, 2, reader);
    launch(q, k, 16, 16, NULL, NULL);
    fetch(q, a, 16, NULL);
    EACH(i, 16) EXPECT(got[i] == (i == 2) * 2);
    return done();
}
