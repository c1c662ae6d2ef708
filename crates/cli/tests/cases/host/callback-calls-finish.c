// An event callback calls clFinish (on an idle queue, so that drivers survive it); good calls clFlush.
// expect: blocking-in-callback
#include "host.h"

static sem_t called;

static void CL_CALLBACK on_complete(cl_event e, cl_int status, void *idle) {
    (void)e, (void)status;
    if (bad) clFinish(idle); /* here */
    else OK(clFlush(idle));
    sem_post(&called);
}

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0), idle = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, zeros);
    cl_event *written = event();
    sem_init(&called, 0, 0);
    OK(clEnqueueWriteBuffer(q, a, CL_FALSE, 0, BYTES(N), ramp, 0, NULL, written));
    OK(clSetEventCallback(*written, CL_COMPLETE, on_complete, idle));
    fetch(q, a, N, NULL);
    sem_wait(&called);
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
