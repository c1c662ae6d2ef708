// A thread is joined with its write only flushed, then another reads on its own queue; in good the writer calls clFinish.
// expect: unordered-access
#include "host.h"

static cl_mem a;

static void *produce(void *q) {
    OK(clEnqueueWriteBuffer(q, a, CL_FALSE, 0, BYTES(N), ramp, 0, NULL, NULL));
    OK(bad ? clFlush(q) : clFinish(q));
    return NULL;
}

static void *consume(void *q) {
    fetch(q, a, N, NULL);
    return NULL;
}

int main(int argc, char **argv) {
    start(argc, argv);
    a = buffer(CL_MEM_READ_WRITE, N, zeros);
    pthread_t producer, consumer;
    pthread_create(&producer, NULL, produce, queue(0));
    pthread_join(producer, NULL);
    pthread_create(&consumer, NULL, consume, queue(0));
    pthread_join(consumer, NULL);
    EACH(i, N) EXPECT(got[i] == i);
    return done();
}
