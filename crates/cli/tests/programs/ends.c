// Makes a call fail and holds a context, then raises the signal whose number it is given.
#include "../cases/run/case.h"
#include <signal.h>
#include <sys/resource.h>

int main(int argc, char **argv) {
    start(argc - 1, argv);
    clCreateBuffer(ctx, 0, 0, NULL, NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(atoi(argv[2]), SIG_DFL);
    raise(atoi(argv[2]));
}
