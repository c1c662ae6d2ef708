// A reader relies on a chain of events across three queues whose first link is missing; in good the chain is whole.
// expect: unordered-access
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0), q3 = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, zeros), other = buffer(CL_MEM_READ_WRITE, N, zeros);
    cl_event *written = event(), *relayed = event();
    int seven = 7;
    OK(clEnqueueWriteBuffer(q1, a, CL_FALSE, 0, BYTES(N), ramp, 0, NULL, written));
    OK(clFlush(q1));
    OK(clEnqueueFillBuffer(q2, other, &seven, sizeof seven, 0, BYTES(N),
                           bad ? 0 : 1, bad ? NULL : written, NULL));
    OK(clEnqueueMarkerWithWaitList(q2, 0, NULL, relayed));
    OK(clFlush(q2));
    fetch(q3, a, N, relayed);
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
