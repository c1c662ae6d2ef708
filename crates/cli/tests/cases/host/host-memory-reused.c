// The host changes the source of a non-blocking write before waiting for it; good waits first.
// expect: host-memory-in-flight
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, zeros);
    cl_event *written = event();
    int staging[N];
    EACH(i, N) staging[i] = i;
    OK(clEnqueueWriteBuffer(q, a, CL_FALSE, 0, sizeof staging, staging, 0, NULL, written));
    if (!bad) OK(clWaitForEvents(1, written));
    *(volatile int *)&staging[5] = -1;
    fetch(q, a, N, NULL);
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
