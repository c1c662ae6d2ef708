// A destructor callback waits for an event; good only queries it.
// expect: blocking-in-callback
#include "host.h"

static void CL_CALLBACK destroyed(cl_mem m, void *marked) {
    cl_int status;
    if (bad) clWaitForEvents(1, marked); /* here */
    else OK(clGetEventInfo(*(cl_event *)marked, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
}

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_event *marked = event();
    mark(q, NULL, marked);
    OK(clFinish(q));
    cl_mem m = clCreateBuffer(ctx, CL_MEM_READ_WRITE, BYTES(N), NULL, &err);
    OK(clSetMemObjectDestructorCallback(m, destroyed, marked));
    OK(clReleaseMemObject(m));
    return done();
}
