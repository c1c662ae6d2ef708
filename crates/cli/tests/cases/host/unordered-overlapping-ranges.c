// Two queues write halves of a buffer that overlap by one int; in good the halves only touch.
// expect: unordered-access
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, zeros);
    size_t half = N / 2, low = bad ? half + 1 : half;
    OK(clEnqueueWriteBuffer(q1, a, CL_FALSE, 0, BYTES(low), ramp, 0, NULL, NULL));
    OK(clEnqueueWriteBuffer(q2, a, CL_FALSE, BYTES(half), BYTES(half), ramp + 100, 0, NULL, NULL));
    OK(clFinish(q1));
    OK(clFinish(q2));
    fetch(q1, a, N, NULL);
    EACH(i, half) EXPECT(got[i] == i && got[half + i] == 100 + i);
    return done();
}
