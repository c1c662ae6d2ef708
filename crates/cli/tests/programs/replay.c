// Small scenes for replay. Run: SCENE=NAME replay bad|good. The good mode comes as close as it may.
#include "../cases/run/case.h"

#define NOW 0, NULL

static const char *source =
    "kernel void set(global int *a, global int *unused) { a[get_global_id(0)] = 1; }\n"
    "kernel void signs(global int *out, global const int *a) { if (a[get_global_id(0)] > 0) out[get_global_id(0)] = 1; }\n"
    "kernel void gather(global int *out, global const int *at) { out[at[get_global_id(0)]] = get_global_id(0); }\n"
    "kernel void halves(global int *out, global int *unused) { size_t i = get_global_id(0); out[BAD ? i / 2 : i] = i; }\n"
    "kernel void slots(global int *out, global int *next) { out[atomic_inc(next)] = get_local_id(0); }\n"
    "kernel void places(global int *out, global int *unused) {\n"
    "    size_t in_groups = get_group_id(0) * (BAD ? 64 : get_local_size(0)) + get_local_id(0);\n"
    "    out[get_global_id(0)] = in_groups;\n"
    "}\n"
    "kernel void twice(global float *out, global const int *a) { out[get_global_id(0)] = 2.0f * a[get_global_id(0)]; }\n";

static const char *sums =
    "kernel void sum(global float *out, global const int *a) {\n"
    "    local float parts[64];\n"
    "    float part = sub_group_reduce_add(1.0f / (1 + a[get_global_id(0)]));\n"
    "    if (get_sub_group_local_id() == 0) parts[get_sub_group_id()] = part;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (get_local_id(0) != 0) return;\n"
    "    for (uint i = 1; i < get_num_sub_groups(); i++) part += parts[i];\n"
    "    out[get_group_id(0)] = part;\n"
    "}\n";

static cl_kernel with(const char *text, const char *name, cl_mem first, cl_mem second) {
    cl_kernel k = kernel(text, name);
    return ARG(k, 0, first), ARG(k, 1, second), k;
}

static int is(const char *scene) { return !strcmp(getenv("SCENE"), scene); }

int main(int argc, char **argv) {
    start(argc, argv);
    cl_command_queue q = queue(is("gated") ? OUT_OF_ORDER : 0);
    cl_mem out = buffer(CL_MEM_READ_WRITE, 4096, zeros), in = buffer(CL_MEM_READ_ONLY, 4096, ramp);
    if (is("written-by-turns")) { // by a kernel, a fill and a copy
        cl_mem a = buffer(CL_MEM_HOST_NO_ACCESS, 3 * N, NULL);
        launch(q, with(source, "set", a, out), N, 0, NULL, NULL);
        OK(clEnqueueFillBuffer(q, a, zeros, sizeof(int), BYTES(N), BYTES(N), NOW, NULL));
        OK(clEnqueueCopyBuffer(q, in, a, 0, BYTES(2 * N), BYTES(N - bad), NOW, NULL));
        launch(q, with(source, "signs", out, a), 3 * N, 0, NULL, NULL);
        fetch(q, out, 3 * N, NULL);
        EACH(i, 3 * N) EXPECT(got[i] == (i < N || i > 2 * N));
    } else if (is("gated")) { // the launch's input comes only after the launch was enqueued
        cl_mem at = buffer(CL_MEM_READ_WRITE, N, bad ? ramp : zeros);
        cl_kernel k = with(source, "gather", out, at);
        cl_event *gate = event(), *written = event(), *ran = event();
        *gate = clCreateUserEvent(ctx, &err), OK(err);
        OK(clEnqueueWriteBuffer(q, at, CL_FALSE, 0, BYTES(N), bad ? zeros : ramp, 1, gate, written));
        launch(q, k, N, 0, written, ran);
        OK(clSetUserEventStatus(*gate, CL_COMPLETE));
        fetch(q, out, N, ran);
        EACH(i, N) EXPECT(got[i] == i);
    } else if (is("late")) { // only the 100th of 101 launches has a race
        cl_mem at = buffer(CL_MEM_READ_WRITE, N, ramp);
        cl_kernel k = with(source, "gather", out, at);
        EACH(step, 101) {
            OK(clEnqueueWriteBuffer(q, at, CL_TRUE, 0, BYTES(N), bad && step == 99 ? zeros : ramp, NOW, NULL));
            launch(q, k, N, 0, NULL, NULL);
        }
    } else if (is("huge")) {
        launch(q, with(source, "halves", buffer(CL_MEM_READ_WRITE, 1 << 23, NULL), out), 1 << 23, 256, NULL, NULL);
    } else if (is("local-size")) {
        launch(q, with(source, "places", out, out), 4096, 0, NULL, NULL);
    } else if (is("counter")) {
        launch(q, with(source, "slots", out, buffer(CL_MEM_READ_WRITE, 1, zeros)), 4096, 0, NULL, NULL);
    } else if (is("rounding")) {
        needs("sub-groups");
        launch(q, with(sums, "sum", out, in), 4096, 256, NULL, NULL);
    } else if (is("plain")) {
        launch(q, with(source, "twice", out, in), N, 0, NULL, NULL);
    } else return 2;
    return done();
}
