// The program ends without waiting for a map; good waits for the map, but not for the unmap.
// expect: unfinished-work
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue own = clCreateCommandQueue(ctx, dev, 0, &err);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    int *p = clEnqueueMapBuffer(own, a, !bad, CL_MAP_READ, 0, BYTES(N), 0, NULL, NULL, &err); /* here */
    OK(clEnqueueUnmapMemObject(own, a, p, 0, NULL, NULL));
    OK(clReleaseCommandQueue(own));
    return done();
}
