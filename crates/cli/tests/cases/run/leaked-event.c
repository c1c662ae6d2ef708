// The event of a write is never released; good releases it.
// expect: leak
#include "case.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, zeros);
    cl_event written;
    OK(clEnqueueWriteBuffer(q, a, CL_FALSE, 0, BYTES(N), ramp, 0, NULL, &written)); /* here */
    fetch(q, a, N, &written);
    if (!bad) OK(clReleaseEvent(written));
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
