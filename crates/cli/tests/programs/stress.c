// Sixteen threads create, build, launch and release at once. Each launch overruns its buffer by one element.
// The second argument says how the process ends: after them all, or in their midst by `exit`, `kill` or after a `fork`.
#include "../cases/run/case.h"
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 16, ROUNDS = 3, ITEMS = 4096 };
static const char *source = "kernel void add(global int *a) { a[get_global_id(0)] += STEP; }";
static sem_t launches_finished;

static void add_on_own_queue(cl_context context, int step) {
    cl_int status;
    char options[32];
    int sums[ITEMS - 1];
    snprintf(options, sizeof options, "-DSTEP=%d", step);
    cl_command_queue q = clCreateCommandQueue(context, dev, 0, &status);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    OK(clBuildProgram(program, 1, &dev, options, NULL, NULL));
    cl_kernel k = clCreateKernel(program, "add", &status);
    cl_mem a = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof sums, ramp, &status);
    cl_event launched;
    ARG(k, 0, a);
    launch(q, k, ITEMS, 0, NULL, &launched);
    OK(clReleaseKernel(k)), OK(clReleaseProgram(program));
    OK(clEnqueueReadBuffer(q, a, CL_TRUE, 0, sizeof sums, sums, 1, &launched, NULL));
    EACH(i, ITEMS - 1) OK(sums[i] != i + step);
    OK(clReleaseEvent(launched)), OK(clReleaseMemObject(a)), OK(clReleaseCommandQueue(q));
    sem_post(&launches_finished);
}

static void *work(void *number) {
    cl_context own = clCreateContext(NULL, 1, &dev, NULL, NULL, NULL);
    EACH(round, ROUNDS) add_on_own_queue(round % 2 ? own : ctx, (int)(size_t)number * ROUNDS + round);
    OK(clReleaseContext(own));
    return NULL;
}

int main(int argc, char **argv) {
    start(argc - 1, argv);
    sem_init(&launches_finished, 0, 0);
    pthread_t threads[THREADS];
    EACH(i, THREADS) pthread_create(&threads[i], NULL, work, (void *)(size_t)i);
    EACH(i, THREADS) sem_wait(&launches_finished);
    if (!strcmp(argv[2], "exit")) exit(0);
    if (!strcmp(argv[2], "kill")) raise(SIGKILL);
    if (!strcmp(argv[2], "fork")) {
        int status;
        if (fork() == 0) exit(0);
        wait(&status), OK(status);
    }
    EACH(i, THREADS) pthread_join(threads[i], NULL);
    return done();
}
