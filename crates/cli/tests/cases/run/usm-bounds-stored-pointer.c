// A kernel follows a pointer stored in USM and trusts a length that is one too large; good stores the true length.
// expect: out-of-bounds
#include "usm-case.h"

static const char *source =
    "typedef struct { global int *data; int length; } Row;\n"
    "kernel void fill(global Row *row) {\n"
    "    int i = get_global_id(0);\n"
    "    if (i < row->length) row->data[i] = i; /* here */\n"
    "}\n";

int main(int argc, char **argv) {
    start_usm(argc, argv);
    needs("cl2.0");
    cl_command_queue q = queue(0);
    struct { int *data; int length; } *row = shared(sizeof *row);
    row->data = on_device(40), row->length = 40 + bad;
    cl_kernel k = kernel(source, "fill");
    cl_bool yes = CL_TRUE;
    OK(clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof yes, &yes));
    POINTER(k, 0, row);
    launch(q, k, N, 0, NULL, NULL);
    OK(clFinish(q));
    copy(q, got, row->data, 40);
    EACH(i, 40) EXPECT(got[i] == i);
    release(row->data), release(row);
    return done();
}
