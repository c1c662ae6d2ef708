// Compiles $KERNEL three times with $OPTIONS, and with $HEADER embedded as "embedded.h". It runs the shell command
// $BETWEEN after each. Exits with 0 whether or not the source compiles.
#include "../cases/run/case.h"

static const char *variable(const char *name) { return getenv(name) ? getenv(name) : " "; }

static cl_program program(const char *source) {
    cl_program made = clCreateProgramWithSource(ctx, 1, &source, NULL, &err);
    return OK(err), made;
}

int main(int argc, char **argv) {
    start(argc, argv);
    const char *name = "embedded.h";
    cl_program header = program(variable("HEADER"));
    EACH(i, 3) {
        cl_program unit = program(variable("KERNEL"));
        clCompileProgram(unit, 0, NULL, variable("OPTIONS"), 1, &header, &name, NULL, NULL);
        OK(clReleaseProgram(unit));
        OK(system(variable("BETWEEN")));
    }
    OK(clReleaseProgram(header));
    return done();
}
