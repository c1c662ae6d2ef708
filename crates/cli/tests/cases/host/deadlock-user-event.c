// The only thread calls clFinish before it sets the user event the queue waits on, which HANGS an unchecked driver; good sets it first.
// expect: deadlock
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_event *gate = event();
    *gate = clCreateUserEvent(ctx, &err), OK(err);
    OK(clEnqueueReadBuffer(q, a, CL_FALSE, 0, BYTES(N), got, 1, gate, NULL));
    if (bad) clFinish(q); /* here */
    clSetUserEventStatus(*gate, CL_COMPLETE);
    clFinish(q);
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
