// One thread clones a kernel over and over while another sets its argument; good holds a lock around each call.
// expect: kernel-arg-race
// needs: cl2.0
#include "../run/case.h"
#include <pthread.h>
#include <sched.h>

static const char *source =
    "kernel void nothing(int amount) {}\n";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int started, stopped;

static void *set_until_stopped(void *k) {
    for (int amount = 0; !stopped; amount ^= 1, started = 1) {
        if (!bad) pthread_mutex_lock(&lock);
        ARG(k, 0, amount);
        if (!bad) pthread_mutex_unlock(&lock), sched_yield();
    }
    return NULL;
}

int main(int argc, char **argv) {
    start(argc, argv);
    needs("cl2.0");
    cl_kernel k = kernel(source, "nothing");
    pthread_t thread;
    pthread_create(&thread, NULL, set_until_stopped, k);
    while (!started) continue;
    EACH(i, bad ? 20000 : 200) { // enough for the calls to overlap even on one core
        if (!bad) pthread_mutex_lock(&lock);
        cl_kernel copy = clCloneKernel(k, &err);
        if (!bad) pthread_mutex_unlock(&lock);
        OK(err), OK(clReleaseKernel(copy));
    }
    stopped = 1;
    pthread_join(thread, NULL);
    return done();
}
