// A callback should start the thread that sets the event, and does only in good.
// expect: deadlock
#include "host.h"

static _Atomic pthread_t setter;

static void CL_CALLBACK on_complete(cl_event e, cl_int status, void *gate) {
    (void)e, (void)status;
    if (!bad) setter = spawn(set_late, gate);
}

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_event *gate = user_event(), *marked = event();
    mark(q, NULL, marked);
    OK(clSetEventCallback(*marked, CL_COMPLETE, on_complete, *gate));
    OK(clEnqueueReadBuffer(q, a, CL_TRUE, 0, BYTES(N), got, 1, gate, NULL)); /* here */
    EACH(i, N) EXPECT(got[i] == i);
    // The event must outlive the call that sets it.
    while (!bad && !setter) dawdle();
    if (!bad) pthread_join(setter, NULL);
    return done();
}
