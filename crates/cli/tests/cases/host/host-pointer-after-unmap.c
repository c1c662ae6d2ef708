// Between launches that change a buffer, the host changes it after its unmap; good does so under a write map.
// expect: host-pointer-misuse
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_kernel k = kernel("kernel void bump(global int *a) { a[get_global_id(0)]++; }", "bump");
    cl_mem a = over(CL_MEM_READ_WRITE, lent, N);
    cl_event *bumped = event();
    size_t items = N;
    ARG(k, 0, a);
    launch(q, k, N, 0, NULL, bumped), launch(q, k, N, 0, NULL, NULL);
    OK(clWaitForEvents(1, bumped));
    launch(q, k, N, 0, NULL, NULL);
    int *mapped = clEnqueueMapBuffer(q, a, CL_TRUE, CL_MAP_WRITE, 0, BYTES(N), 0, NULL, NULL, &err);
    if (!bad) mapped[0] = 10;
    OK(clEnqueueUnmapMemObject(q, a, mapped, 0, NULL, NULL));
    OK(clFinish(q));
    if (bad) mapped[0] = 10;
    OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &items, NULL, 0, NULL, NULL)); /* here */
    fetch(q, a, N, NULL);
    EXPECT(got[0] == 11 && got[1] == 4);
    return done();
}
