// A buffer loses its last reference before the event is set; good releases only an event and a spare reference.
// expect: release-before-user-event
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = clCreateBuffer(ctx, CL_MEM_COPY_HOST_PTR, BYTES(N), ramp, &err);
    cl_event *gate = user_event(), read;
    user_event(); // Never set, but nothing waits for it.
    OK(clEnqueueReadBuffer(q, a, CL_FALSE, 0, BYTES(N), got, 1, gate, &read));
    OK(clReleaseEvent(read));
    OK(clRetainMemObject(a)), OK(clReleaseMemObject(a));
    if (bad) OK(clReleaseMemObject(a)); /* here */
    OK(clSetUserEventStatus(*gate, CL_COMPLETE));
    if (!bad) OK(clReleaseMemObject(a));
    OK(clFinish(q));
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
