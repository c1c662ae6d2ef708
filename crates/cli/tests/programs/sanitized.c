// Hands host memory to commands and callbacks. `bad` reads what a copy may still be writing.
#include "../cases/run/case.h"

static int seen;

static void CL_CALLBACK note(cl_event event, cl_int status, void *data) {
    __atomic_store_n(&seen, *(int *)data, __ATOMIC_RELAXED);
    free(data);
}

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem b = keep(clCreateBuffer(ctx, 0, BYTES(N), NULL, &err));
    for (int round = 0; round < 5; round++) {
        int *host = malloc(BYTES(N)), *data = malloc(sizeof *data);
        EACH(i, N) host[i] = *data = i;
        cl_event written;
        OK(clEnqueueWriteBuffer(q, b, CL_FALSE, 0, BYTES(N), host, 0, NULL, &written));
        OK(clSetEventCallback(written, CL_COMPLETE, note, data));
        OK(clEnqueueReadBuffer(q, b, CL_FALSE, 0, BYTES(N), host, 0, NULL, NULL));
        if (bad) printf("%d\n", host[5]); // early
        OK(clFinish(q));
        EACH(i, N) EXPECT(host[i] == i);
        clReleaseEvent(written), free(host);
    }
    return done();
}
