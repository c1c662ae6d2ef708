// A release, a blocking read and a wait each flush their queue; bad leaves the last queue out of the wait.
// expect: unflushed-wait
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue released = queue(0), read = queue(0), listed = queue(0), q = queue(0);
    cl_event *all = made.event;
    mark(released, NULL, event()), mark(read, NULL, event()), mark(listed, NULL, event());
    OK(clEnqueueMarkerWithWaitList(q, 3, all, event()));
    OK(clRetainCommandQueue(released)), OK(clReleaseCommandQueue(released));
    fetch(read, buffer(CL_MEM_READ_WRITE, N, ramp), N, NULL);
    OK(clWaitForEvents(bad ? 1 : 2, bad ? all + 3 : all + 2)); /* here */
    return done();
}
