// A second thread replaces a kernel's argument between the first thread's set and its enqueue; good gives each a kernel.
// expect: kernel-arg-race
#include "case.h"
#include <pthread.h>

static const char *source =
    "kernel void increment(global int *a) { a[get_global_id(0)] += 1; }\n";

static cl_command_queue q;
static cl_mem theirs;

static void *other_thread(void *k) {
    ARG(k, 0, theirs);
    launch(q, k, N, 0, NULL, NULL);
    return NULL;
}

int main(int argc, char **argv) {
    start(argc, argv);
    q = queue(0);
    cl_mem mine = buffer(CL_MEM_READ_WRITE, N, ramp);
    theirs = buffer(CL_MEM_READ_WRITE, N, ramp);
    cl_kernel k = kernel(source, "increment");
    cl_kernel second = bad ? k : kernel(source, "increment");
    pthread_t thread;
    ARG(k, 0, mine);
    pthread_create(&thread, NULL, other_thread, second);
    pthread_join(thread, NULL); // pins down the unlucky interleaving
    size_t global = N;
    OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &global, NULL, 0, NULL, NULL)); /* here */
    fetch(q, mine, N, NULL);
    EACH(i, N) EXPECT(got[i] == i + 1);
    fetch(q, theirs, N, NULL);
    EACH(i, N) EXPECT(got[i] == i + 1);
    return done();
}
