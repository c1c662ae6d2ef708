// The program ends without waiting for a read; good knows of its end through a marker on another queue.
// expect: unfinished-work
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue own = clCreateCommandQueue(ctx, dev, 0, &err), other = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_event *read = event();
    OK(clEnqueueReadBuffer(own, a, CL_FALSE, 0, BYTES(N), got, 0, NULL, read)); /* here */
    mark(own, NULL, NULL);
    OK(clReleaseCommandQueue(own));
    if (!bad) mark(other, read, NULL);
    return done();
}
