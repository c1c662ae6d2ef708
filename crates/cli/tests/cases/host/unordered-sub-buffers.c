// Kernels on two queues write sub-buffers that overlap in their parent; in good the sub-buffers are disjoint.
// expect: unordered-access
#include "host.h"

static const char *source =
    "kernel void set(global int *a, int value) { a[get_global_id(0)] = value; }\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    int unit = info(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 32, one = 1, two = 2;
    cl_mem parent = buffer(CL_MEM_READ_WRITE, 4 * unit, zeros);
    cl_mem low = sub_buffer(parent, 0, 2 * unit);
    cl_mem high = sub_buffer(parent, bad ? unit : 2 * unit, 2 * unit);
    cl_kernel k = kernel(source, "set");
    ARG(k, 0, low), ARG(k, 1, one);
    launch(q1, k, 2 * unit, 0, NULL, NULL);
    ARG(k, 0, high), ARG(k, 1, two);
    launch(q2, k, 2 * unit, 0, NULL, NULL);
    OK(clFinish(q1));
    OK(clFinish(q2));
    fetch(q1, parent, 4 * unit, NULL);
    EACH(i, 4 * unit) EXPECT(got[i] == (i < 2 * unit ? 1 : 2));
    return done();
}
