// Builds the file that it is given on a thread with 64 KiB of stack, and runs its kernel `k` on the value 1.
// Prints the result, or the build log.
#include "../cases/run/case.h"
#include <pthread.h>

static void *build_and_run(void *path) {
    char *source = NULL;
    size_t room = 0;
    getdelim(&source, &room, 0, fopen(path, "r"));
    cl_program program = clCreateProgramWithSource(ctx, 1, (const char **)&source, NULL, &err);
    if (clBuildProgram(program, 1, &dev, "-I .", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE) {
        OK(clGetProgramBuildInfo(program, dev, CL_PROGRAM_BUILD_LOG, 0, NULL, &room));
        char *log = malloc(room);
        OK(clGetProgramBuildInfo(program, dev, CL_PROGRAM_BUILD_LOG, room, log, NULL));
        fputs(log, stdout);
    } else {
        cl_command_queue q = queue(0);
        cl_mem value = buffer(CL_MEM_READ_WRITE, 1, ramp + 1);
        cl_kernel k = made.kernel[made.kernels++] = clCreateKernel(program, "k", &err);
        ARG(k, 0, value);
        launch(q, k, 1, 0, NULL, NULL);
        fetch(q, value, 1, NULL);
        printf("%d", got[0]);
    }
    OK(clReleaseProgram(program));
    return NULL;
}

int main(int argc, char **argv) {
    start(argc - 1, argv);
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 64 << 10);
    OK(pthread_create(&thread, &small, build_and_run, argv[2]));
    pthread_join(thread, NULL);
    return done();
}
