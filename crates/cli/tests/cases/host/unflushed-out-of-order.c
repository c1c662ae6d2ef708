// A read on an out-of-order queue follows a barrier that needs an unflushed command; it passes good's marker.
// expect: unflushed-wait
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(OUT_OF_ORDER);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_event *first = event();
    mark(q1, NULL, first);
    OK((bad ? clEnqueueBarrierWithWaitList : clEnqueueMarkerWithWaitList)(q2, 1, first, NULL));
    OK(clEnqueueReadBuffer(q2, a, CL_TRUE, 0, BYTES(N), got, 0, NULL, NULL)); /* here */
    return done();
}
