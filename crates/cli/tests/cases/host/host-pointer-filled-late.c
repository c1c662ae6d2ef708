// The host fills the memory after making a buffer over it; good publishes that with a write from the same address.
// expect: host-pointer-misuse
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = over(CL_MEM_READ_ONLY, lent, N);
    EACH(i, N) lent[i] = i;
    if (!bad) OK(clEnqueueWriteBuffer(q, a, CL_TRUE, 0, BYTES(N), lent, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(q, a, CL_TRUE, 0, BYTES(N), got, 0, NULL, NULL)); /* here */
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
