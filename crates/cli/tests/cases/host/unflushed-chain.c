// The first of three queues is flushed before its command is enqueued; good flushes it just before the wait.
// expect: unflushed-wait
#include "host.h"

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0), q3 = queue(0);
    cl_event *first = event(), *second = event();
    OK(clFlush(q1));
    mark(q1, NULL, first), mark(q2, first, NULL), mark(q2, NULL, second), mark(q3, second, NULL);
    OK(clFlush(q2));
    if (!bad) OK(clFlush(q1));
    OK(clFinish(q3)); /* here */
    return done();
}
