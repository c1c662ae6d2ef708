// Two processes, each with a user event, an edge between two queues, and a hazard.
#include "../cases/host/host.h"
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    pid_t child = fork();
    start(argc, argv);
    cl_command_queue q1 = queue(0), q2 = queue(0);
    cl_kernel k = kernel("kernel void bump(global int *a) { a[get_global_id(0)]++; }", "bump");
    cl_mem a = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_event *gate = user_event(), *bumped = event();
    ARG(k, 0, a);
    launch(q1, k, N, 0, gate, bumped);
    OK(clSetUserEventStatus(*gate, CL_COMPLETE));
    OK(clFlush(q1));
    fetch(q2, a, N, bad ? NULL : bumped);
    if (child) waitpid(child, NULL, 0);
    return done();
}
