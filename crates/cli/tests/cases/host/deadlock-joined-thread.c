// A thread waits through two queues for an event that main sets after joining it; good sets it first, but late.
// expect: deadlock
#include "host.h"

static void *await(void *last) {
    OK(clWaitForEvents(1, last)); /* here */
    return NULL;
}

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_event *gate = user_event(), *first = event(), *last = event();
    mark(q1, gate, NULL), mark(q1, NULL, first), mark(q2, first, last);
    OK(clFlush(q1));
    pthread_t waiter = spawn(await, last);
    if (!bad) set_late(*gate);
    pthread_join(waiter, NULL);
    return done();
}
