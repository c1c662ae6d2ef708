// Two queues copy rectangles that share a column of an 8x8 grid; in good the rows interleave but share no byte.
// expect: unordered-access
#include "host.h"

static void copy_columns(cl_command_queue q, cl_mem from, cl_mem to, size_t first, size_t count) {
    size_t origin[3] = {BYTES(first), 0, 0}, region[3] = {BYTES(count), 8, 1}, pitch = BYTES(8);
    OK(clEnqueueCopyBufferRect(q, from, to, origin, origin, region, pitch, 0, pitch, 0, 0, NULL, NULL));
}

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_mem left = buffer(CL_MEM_READ_WRITE, N, ramp), right = buffer(CL_MEM_READ_WRITE, N, ramp + 100);
    cl_mem grid = buffer(CL_MEM_READ_WRITE, N, zeros);
    copy_columns(q1, left, grid, 0, bad ? 5 : 4);
    copy_columns(q2, right, grid, 4, 4);
    OK(clFinish(q1));
    OK(clFinish(q2));
    fetch(q1, grid, N, NULL);
    EACH(i, N) EXPECT(got[i] == (i % 8 < 4 ? i : 100 + i));
    return done();
}
