// An event callback creates a queue; good has the main thread do that, and block, while the callback runs.
// expect: blocking-in-callback
#include "host.h"

static sem_t begun, may_end;

static void CL_CALLBACK on_complete(cl_event e, cl_int status, void *data) {
    (void)e, (void)status, (void)data;
    if (bad) clReleaseCommandQueue(clCreateCommandQueue(ctx, dev, 0, NULL)); /* here */
    sem_post(&begun);
    sem_wait(&may_end);
    sem_post(&begun);
}

static void *open_gate(void *gate) { return OK(clSetUserEventStatus(gate, CL_COMPLETE)), NULL; }

int main(int argc, char **argv) {
    start(argc, argv);
    cl_event *gate = user_event();
    sem_init(&begun, 0, 0), sem_init(&may_end, 0, 0);
    OK(clSetEventCallback(*gate, CL_COMPLETE, on_complete, NULL));
    pthread_t opener = spawn(open_gate, *gate);
    sem_wait(&begun);
    OK(clFinish(queue(0)));
    sem_post(&may_end);
    sem_wait(&begun);
    pthread_join(opener, NULL);
    return done();
}
