// The program reads too early and quits on the spot, with the kernel still running; good waits on the kernel's event.
// expect: unordered-access
#include "host.h"
#include <unistd.h>

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue compute = queue(0), transfer = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_kernel k = kernel("kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }", "twice");
    cl_event *computed = event();
    ARG(k, 0, a);
    launch(compute, k, N, 0, NULL, computed);
    OK(clFlush(compute));
    OK(clEnqueueReadBuffer(transfer, a, CL_TRUE, 0, BYTES(N), got, !bad, bad ? NULL : computed, NULL)); /* here */
    if (bad) _exit(1);
    return done();
}
