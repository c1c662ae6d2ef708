// A second queue reads a kernel's output after a clFlush, which orders nothing; good also waits on the kernel's event.
// expect: unordered-access
#include "host.h"

static const char *source =
    "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue compute = queue(0), transfer = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_kernel k = kernel(source, "twice");
    cl_event *computed = event();
    ARG(k, 0, a);
    launch(compute, k, N, 0, NULL, computed);
    OK(clFlush(compute));
    fetch(transfer, a, N, bad ? NULL : computed);
    EACH(i, N) EXPECT(got[i] == 2 * i);
    return done();
}
