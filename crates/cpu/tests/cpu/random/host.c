// Runs the kernel in kernel.cl as C, with a thread for each work-item, and writes the output's words.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

#define uchar uint8_t
#define ushort uint16_t
#define uint uint32_t
#define ulong uint64_t
#define kernel
#define global
#define local static
#define constant static const
#define get_global_id(dimension) id
#define get_local_id(dimension) (id % GROUP_SIZE)
#define get_group_id(dimension) (id / GROUP_SIZE)
#define barrier(flags) pthread_barrier_wait(&group_barrier)
#define VECTOR(x, y, z, w) ((uint4){x, y, z, w})
#define ROTATED(q) VECTOR((q)[1], (q)[2], (q)[3], (q)[0])
#define PART(q, index) (q)[index]
#define SMALLER(a, b) ((uint4)((a) < (b)) & (a) | (uint4)((a) >= (b)) & (b))

typedef uint uint4 __attribute__((vector_size(16)));

static _Thread_local size_t id;
static pthread_barrier_t group_barrier;
_Alignas(uint4) static uint output[GROUPS * GROUP_SIZE * WORDS];

#include "kernel.cl"

static void *work_item(void *number) {
    id = (size_t)number;
    run(output, ARGUMENT);
    return NULL;
}

int main(void) {
    pthread_t threads[GROUP_SIZE];
    pthread_barrier_init(&group_barrier, NULL, GROUP_SIZE);
    for (size_t group = 0; group < GROUPS; group++) {
        for (size_t i = 0; i < GROUP_SIZE; i++) pthread_create(&threads[i], NULL, work_item, (void *)(group * GROUP_SIZE + i));
        for (size_t i = 0; i < GROUP_SIZE; i++) pthread_join(threads[i], NULL);
    }
    return fwrite(output, sizeof output, 1, stdout) != 1;
}
