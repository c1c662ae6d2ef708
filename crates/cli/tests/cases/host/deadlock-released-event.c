// The user event is released unset while another thread lives on; in good that thread's first OpenCL call sets it.
// expect: deadlock
#include "host.h"

static void *idle(void *data) {
    for (;;) dawdle();
    return data;
}

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_event gate = clCreateUserEvent(ctx, &err);
    mark(q, &gate, NULL);
    pthread_t other = spawn(bad ? idle : set_late, gate);
    if (bad) OK(clReleaseEvent(gate));
    OK(clFinish(q)); /* here */
    pthread_join(other, NULL);
    OK(clReleaseEvent(gate));
    return done();
}
