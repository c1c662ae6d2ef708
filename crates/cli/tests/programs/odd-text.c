// A kernel whose name, file and source line are full of what could be taken for markup, and which overruns its buffer.
#include "../cases/run/case.h"

static const char *source =
    "#line 7 \"a \\\"b\\\" \033[31m\xff*/.cl\"\n"
    "kernel void \xc3\xa9$k(global int *a) {"
    " a[get_global_id(0) + 1] = printf(\"\\\" %c\\n\\x00\", 'a') + 1; /* \" \033]0;x\a \xff\xc0 @llvm.trap */ }\n";

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(0);
    cl_mem a = buffer(CL_MEM_READ_WRITE, 1, zeros);
    cl_kernel k = kernel(source, "\xc3\xa9$k");
    ARG(k, 0, a);
    launch(q, k, 1, 0, NULL, NULL);
    return done();
}
