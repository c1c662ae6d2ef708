// Forks after its first OpenCL call. Each process makes the same overrun three times; then the parent is killed.
#include "../cases/run/case.h"
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    cl_uint platforms;
    OK(clGetPlatformIDs(0, NULL, &platforms));
    pid_t child = fork();
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem out = buffer(CL_MEM_READ_WRITE, N - 1, zeros);
    cl_kernel k = kernel("kernel void fill(global int *out) { out[get_global_id(0)] = 1; }", "fill");
    ARG(k, 0, out);
    EACH(i, 3) launch(q, k, N, 16, NULL, NULL);
    OK(clFinish(q));
    if (child == 0) _exit(0);
    waitpid(child, NULL, 0);
    raise(SIGKILL);
}
