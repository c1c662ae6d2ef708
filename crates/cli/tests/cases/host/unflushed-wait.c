// A blocking read waits on an event from a queue nobody flushed, which hangs a driver that submits lazily; good flushes it.
// expect: unflushed-wait
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, zeros);
    cl_event *written = event();
    OK(clEnqueueWriteBuffer(q1, a, CL_FALSE, 0, BYTES(N), ramp, 0, NULL, written));
    if (!bad) OK(clFlush(q1));
    OK(clEnqueueReadBuffer(q2, a, CL_TRUE, 0, BYTES(N), got, 1, written, NULL)); /* here */
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
