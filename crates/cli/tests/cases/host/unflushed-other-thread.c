// Another thread flushes the wrong queue during the wait; in good the right one, however late.
// expect: unflushed-wait
#include "host.h"

static void *flush_late(void *q) { return dawdle(), OK(clFlush(q)), NULL; }

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_event *first = event();
    mark(q1, NULL, first), mark(q2, first, NULL);
    pthread_t flusher = spawn(flush_late, bad ? q2 : q1);
    OK(clFinish(q2)); /* here */
    pthread_join(flusher, NULL);
    return done();
}
