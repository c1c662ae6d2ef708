// More helpers, for the cases about the host's calls.
#include "../run/case.h"
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

static inline cl_event *user_event(void) {
    cl_event *made = event();
    return *made = clCreateUserEvent(ctx, &err), OK(err), made;
}

// A command that touches nothing; after and signal may be NULL.
static inline void mark(cl_command_queue q, const cl_event *after, cl_event *signal) {
    OK(clEnqueueMarkerWithWaitList(q, !!after, after, signal));
}

// Longer than Clarify takes to call a deadlock.
static inline void dawdle(void) { nanosleep(&(struct timespec){.tv_nsec = 900000000}, NULL); }

static inline pthread_t spawn(void *(*body)(void *), void *data) {
    pthread_t thread;
    return OK(pthread_create(&thread, NULL, body, data)), thread;
}

static inline void *set_late(void *gate) {
    dawdle();
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

static _Alignas(4096) int lent[2048];

static inline cl_mem over(cl_mem_flags flags, int *host, size_t count) {
    return keep(clCreateBuffer(ctx, flags | CL_MEM_USE_HOST_PTR, BYTES(count), host, &err));
}
