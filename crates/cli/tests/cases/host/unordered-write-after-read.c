// One queue overwrites a buffer that another is copying from; in good both queues only read it.
// expect: unordered-access
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_mem common = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, zeros), b = buffer(CL_MEM_READ_WRITE, N, zeros);
    OK(clEnqueueCopyBuffer(q1, common, a, 0, 0, BYTES(N), 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(q2, bad ? b : common, bad ? common : b, 0, 0, BYTES(N), 0, NULL, NULL));
    OK(clFinish(q1));
    OK(clFinish(q2));
    fetch(q1, a, N, NULL);
    EACH(i, N) EXPECT(got[i] == i);
    fetch(q2, b, N, NULL);
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
