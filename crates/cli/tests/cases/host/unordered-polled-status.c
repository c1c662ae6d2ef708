// The host polls a write until it shows CL_COMPLETE and then reads on another queue; good also calls clWaitForEvents.
// expect: unordered-access
#include "host.h"
#include <sched.h>

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, zeros);
    cl_event *written = event();
    OK(clEnqueueWriteBuffer(q1, a, CL_FALSE, 0, BYTES(N), ramp, 0, NULL, written));
    OK(clFlush(q1));
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE; sched_yield())
        OK(clGetEventInfo(*written, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    if (!bad) OK(clWaitForEvents(1, written));
    fetch(q2, a, N, NULL);
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
