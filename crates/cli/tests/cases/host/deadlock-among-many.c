// Of forty user events, one in the middle is never set; good sets them all.
// expect: deadlock
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_event gates[40];
    EACH(i, 40) gates[i] = clCreateUserEvent(ctx, &err), OK(err), mark(q, gates + i, NULL);
    EACH(i, 40) if (!bad || i != 25) OK(clSetUserEventStatus(gates[i], CL_COMPLETE));
    OK(clFinish(q)); /* here */
    EACH(i, 40) OK(clReleaseEvent(gates[i]));
    return done();
}
