// The callback that sets the event belongs to a command behind it; in good it is a slow one of a free command.
// expect: deadlock
#include "host.h"

static void CL_CALLBACK on_complete(cl_event e, cl_int status, void *gate) { (void)e, (void)status, set_late(gate); }

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0), other = queue(0);
    cl_event *gate = user_event(), *marked = event();
    mark(q, gate, NULL);
    mark(bad ? q : other, NULL, marked);
    OK(clSetEventCallback(*marked, CL_COMPLETE, on_complete, *gate));
    OK(clFlush(other));
    OK(clFinish(q)); /* here */
    return done();
}
