// Each step reads the quarter of a workspace that was written last; bad's second step starts an element too early.
// expect: uninitialized-read
#include "case.h"

static const char *source =
    "kernel void advance(global int *work, int from, int to) {\n"
    "    size_t g = get_global_id(0);\n"
    "    if (work[from + g] >= 0) work[to + g] = g; /* here */\n"
    "    else work[to + g] = 0;\n"
    "}\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem work = buffer(CL_MEM_READ_WRITE, 4 * N, NULL);
    OK(clEnqueueWriteBuffer(q, work, CL_TRUE, BYTES(3 * N), BYTES(N), ramp, 0, NULL, NULL));
    cl_kernel k = kernel(source, "advance");
    EACH(step, 2) {
        int from = (3 - step) * N - (bad && step == 1), to = step ? 0 : 2 * N;
        ARG(k, 0, work), ARG(k, 1, from), ARG(k, 2, to);
        launch(q, k, N, 16, NULL, NULL);
    }
    fetch(q, work, N, NULL);
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
