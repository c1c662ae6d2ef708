// A destructor callback makes a blocking read; good enqueues it, flushes, queries and releases.
// expect: blocking-in-callback
#include "host.h"

static cl_command_queue q;
static cl_mem a;
static sem_t called;

static void CL_CALLBACK on_destroyed(cl_mem destroyed, void *data) {
    cl_event read;
    cl_int status;
    EXPECT(destroyed && data == &called);
    OK(clEnqueueReadBuffer(q, a, bad, 0, BYTES(N), got, 0, NULL, &read)); /* here */
    OK(clFlush(q));
    OK(clGetEventInfo(read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    OK(clReleaseEvent(read));
    sem_post(&called);
}

int main(int argc, char **argv) {
    start(argc, argv);
    q = queue(0), a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_mem brief = clCreateBuffer(ctx, CL_MEM_READ_WRITE, BYTES(N), NULL, &err);
    sem_init(&called, 0, 0);
    OK(clSetMemObjectDestructorCallback(brief, on_destroyed, &called));
    OK(clReleaseMemObject(brief));
    sem_wait(&called);
    OK(clFinish(q));
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
