// Small scenes on the order of commands. Run: order bad|good SCENE. The good mode comes as close as it may.
#include "../cases/run/case.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define AT(x, y, z) ((size_t[]){x, y, z})
#define IF(condition, event) !!(condition), (condition) ? (event) : NULL
#define NOW 0, NULL

static const char *source =
    "kernel void set(global int *a, int first, global int *unused) { a[first + get_global_id(0)] = 1; }\n"
    "kernel void count(global int *a, int first, global int *unused) { atomic_inc(a + first); }\n"
    "kernel void paint(write_only image2d_t image) { write_imagei(image, (int2)(get_global_id(0), 0), (int4)1); }\n";

static cl_command_queue q1, q2;
static cl_mem a, b;

static void fill(cl_command_queue q, cl_mem m, int first, int count, cl_uint n, const cl_event *after, cl_event *e) {
    OK(clEnqueueFillBuffer(q, m, zeros, sizeof(int), BYTES(first), BYTES(count), n, after, e));
    OK(clFlush(q));
}

static void run(cl_command_queue q, const char *name, cl_mem m, int first, int count) {
    cl_kernel k = kernel(source, name);
    ARG(k, 0, m), ARG(k, 1, first), ARG(k, 2, b);
    launch(q, k, count, 0, NULL, NULL);
}

static void send(cl_command_queue q, cl_mem m, const int *from, cl_uint n, const cl_event *after, cl_event *e) {
    OK(clEnqueueWriteBuffer(q, m, CL_FALSE, 0, BYTES(N), from, n, after, e));
    OK(clFlush(q));
}

static int *map(cl_mem m, cl_map_flags flags, int first, int count) {
    int *p = clEnqueueMapBuffer(q1, m, CL_TRUE, flags, BYTES(first), BYTES(count), NOW, NULL, &err);
    return OK(err), p;
}

static void unmap(cl_mem m, int *p) { OK(clEnqueueUnmapMemObject(q1, m, p, NOW, NULL)); }

static cl_event *user_event(void) {
    cl_event *e = event();
    return *e = clCreateUserEvent(ctx, &err), OK(err), e;
}

static void poll_until_complete(cl_event e) {
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE; sched_yield())
        OK(clGetEventInfo(e, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
}

static cl_mem image(void) {
    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    return keep(clCreateImage(ctx, CL_MEM_COPY_HOST_PTR, &format, &shape, zeros, &err));
}

static int *svm(cl_svm_mem_flags flags) {
    int *p = clSVMAlloc(ctx, CL_MEM_READ_WRITE | flags, BYTES(N), 0);
    OK(clEnqueueSVMMemcpy(q1, CL_TRUE, p, zeros, BYTES(N), NOW, NULL));
    return p;
}

static void finish_and_free(int *p) { OK(clFinish(q1)), OK(clFinish(q2)), clSVMFree(ctx, p); }

static void kernels_on_halves(void) {
    run(q1, "set", a, 0, N / 2 + bad);
    run(q2, "set", a, N / 2, N / 2);
}

static void unused_argument(void) {
    run(q1, "set", a, 0, N);
    fill(q2, bad ? a : b, 0, N, NOW, NULL);
}

static void consequences(void) {
    cl_event *last = event();
    fill(q1, b, 0, N, NOW, NULL);
    fill(q1, a, 0, N, NOW, last);
    fetch(q2, a, N, bad ? NULL : last);
    fetch(q2, b, N, NULL);
}

static void marker_is_no_barrier(void) {
    cl_command_queue q = queue(OUT_OF_ORDER);
    fill(q, a, 0, N, NOW, NULL);
    OK(bad ? clEnqueueMarkerWithWaitList(q, NOW, NULL) : clEnqueueBarrierWithWaitList(q, NOW, NULL));
    fetch(q, a, N, NULL);
}

static void user_event_set_later(void) {
    cl_event *gate = user_event();
    fill(q1, a, 0, N, 1, gate, NULL);
    fill(q2, a, 0, N, NOW, NULL);
    if (!bad) OK(clFinish(q2));
    OK(clSetUserEventStatus(*gate, CL_COMPLETE));
}

static void CL_CALLBACK open_gate(cl_event e, cl_int status, void *gate) { clSetUserEventStatus(gate, CL_COMPLETE); }

static void callback_kind(void) {
    cl_event *gate = user_event(), *filled = event();
    fill(q2, a, 0, N, 1, gate, NULL);
    fill(q1, a, 0, N, NOW, filled);
    OK(clSetEventCallback(*filled, bad ? CL_SUBMITTED : CL_COMPLETE, open_gate, *gate));
    OK(clFinish(q2));
}

static void image_columns(void) {
    cl_mem m = image();
    OK(clEnqueueFillImage(q1, m, zeros, AT(0, 0, 0), AT(4 + bad, 8, 1), NOW, NULL));
    OK(clEnqueueReadImage(q2, m, CL_TRUE, AT(4, 0, 0), AT(4, 8, 1), 0, 0, got, NOW, NULL));
}

static void painted_row(void) {
    cl_mem m = image();
    cl_kernel k = kernel(source, "paint");
    ARG(k, 0, m);
    launch(q1, k, 8, 0, NULL, NULL);
    OK(clEnqueueCopyImageToBuffer(q2, m, a, AT(0, !bad, 0), AT(8, 1, 1), 0, NOW, NULL));
}

static void migration(void) {
    OK(clEnqueueMigrateMemObjects(q1, 1, &a, bad ? CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED : 0, NOW, NULL));
    fetch(q2, a, N, NULL);
}

static void parent_and_child(void) {
    cl_mem parent = buffer(0, 2048, zeros), low = sub_buffer(parent, 0, 1024), high = sub_buffer(parent, 1024, 1024);
    fill(q1, high, 0, N, NOW, NULL);
    fill(q2, bad ? parent : low, 0, N, NOW, NULL);
}

static void atomics_on_a_buffer(void) {
    run(q1, "count", a, 0, N);
    run(bad ? q2 : q1, "count", a, 1, N);
}

static void atomics_on_svm(void) {
    int *p = svm(0), first = 0;
    EACH(i, 2) {
        cl_kernel k = kernel(source, bad && i ? "set" : "count");
        OK(clSetKernelArgSVMPointer(k, 0, p)), ARG(k, 1, first), ARG(k, 2, b);
        launch(i ? q2 : q1, k, N, 0, NULL, NULL);
    }
    finish_and_free(p);
}

static void buffer_over_svm(void) {
    int *p = svm(0);
    cl_mem upper_half = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, BYTES(N / 2), p + N / 2, &err);
    OK(err), OK(clEnqueueSVMMemFill(q1, p, zeros, sizeof(int), BYTES(N / 2 + bad), NOW, NULL));
    run(q2, "set", upper_half, 0, N / 2);
    OK(clReleaseMemObject(upper_half));
    finish_and_free(p);
}

static void image_over_svm(void) {
    int *p = svm(0);
    cl_mem upper_half = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, BYTES(N / 2), p + N / 2, &err);
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = N / 2, .buffer = upper_half};
    cl_mem row = clCreateImage(ctx, 0, &(cl_image_format){CL_R, CL_SIGNED_INT32}, &shape, NULL, &err);
    OK(err), OK(clEnqueueSVMMemFill(q1, p, zeros, sizeof(int), BYTES(N / 2 + bad), NOW, NULL));
    OK(clEnqueueReadImage(q2, row, CL_TRUE, AT(0, 0, 0), AT(N / 2, 1, 1), 0, 0, got, NOW, NULL));
    OK(clReleaseMemObject(row)), OK(clReleaseMemObject(upper_half));
    finish_and_free(p);
}

static void two_buffers_over_svm(void) {
    int *p = svm(0);
    cl_mem whole = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, BYTES(N), p, NULL);
    cl_mem upper_half = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, BYTES(N / 2), p + N / 2, NULL);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, BYTES(N)}, NULL);
    run(q1, "set", part, 0, N / 2 + bad);
    fetch(q2, upper_half, N / 2, NULL);
    OK(clReleaseMemObject(part)), OK(clReleaseMemObject(whole)), OK(clReleaseMemObject(upper_half));
    finish_and_free(p);
}

// Each fill waits for an event of its own. They are set last first, and the read comes in between.
static void many_user_events(void) {
    cl_event gates[100], *filled = event();
    EACH(i, 100) gates[i] = clCreateUserEvent(ctx, NULL), fill(q1, a, 0, N, 1, gates + i, i == 99 ? filled : NULL);
    OK(clEnqueueReadBuffer(q2, a, CL_FALSE, 0, BYTES(N), got, IF(!bad, filled), NULL));
    EACH(i, 100) OK(clSetUserEventStatus(gates[99 - i], CL_COMPLETE)), OK(clReleaseEvent(gates[99 - i]));
}

static void many_writes(void) {
    EACH(i, 1000) send(q1, a, ramp + i, NOW, NULL);
    ramp[999 + N - bad] = -1;
}

static void program_variable(void) {
    needs("OpenCL C 3.0");
    cl_kernel k = kernel("global int step = 1, cells[64];\n"
                         "kernel void add(int first) { cells[first + get_global_id(0)] += step; }", "add");
    EACH(i, 2) {
        int first = i * (N / 2 - bad);
        ARG(k, 0, first);
        launch(i ? q2 : q1, k, N / 2, 0, NULL, NULL);
    }
}

static void atomics_on_a_variable(void) {
    needs("OpenCL C 3.0");
    cl_kernel k = kernel("global int tickets;\n"
                         "kernel void draw(int plainly) { if (plainly) tickets++; else atomic_inc(&tickets); }", "draw");
    ARG(k, 0, bad);
    EACH(i, 2) launch(i ? q2 : q1, k, 1, 0, NULL, NULL);
}

static void under_read_maps(void) {
    int *p = map(a, CL_MAP_READ, 0, N), *again = map(a, CL_MAP_READ, 0, N);
    OK(clEnqueueCopyBuffer(q1, bad ? b : a, bad ? a : b, 0, 0, BYTES(N), NOW, NULL));
    unmap(a, p), unmap(a, again);
}

static void other_bytes_mapped(void) {
    int *low = map(a, CL_MAP_WRITE, 0, 8), *high = map(a, CL_MAP_WRITE, 8, 8);
    fill(q1, bad ? a : b, 32, 8, NOW, NULL);
    unmap(a, low), unmap(a, high);
}

static void sibling_mapped(void) {
    cl_mem parent = buffer(0, 2048, zeros), low = sub_buffer(parent, 0, 1024), high = sub_buffer(parent, 1024, 1024);
    int *p = map(low, CL_MAP_WRITE, 0, N);
    run(q1, "set", bad ? parent : high, 0, N);
    unmap(low, p);
}

static void unmap_on_another_queue(void) {
    cl_event *unmapped = event();
    OK(clEnqueueUnmapMemObject(q1, a, map(a, CL_MAP_WRITE, 0, N), NOW, unmapped)), OK(clFlush(q1));
    fetch(q2, a, N, bad ? NULL : unmapped);
}

static void map_too_early(void) {
    fill(bad ? q2 : q1, a, 0, N, NOW, NULL);
    unmap(a, map(a, CL_MAP_READ, 0, N));
}

static void pinned_staging(void) {
    int *p = map(b, CL_MAP_WRITE, 0, N);
    send(q1, a, p, NOW, NULL);
    if (bad) p[0] = 7;
    unmap(a, map(a, CL_MAP_READ, 0, N));
    unmap(b, p);
}

static void coarse_svm_mapped(void) {
    int *p = svm(bad ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER);
    OK(clEnqueueSVMMap(q1, CL_TRUE, CL_MAP_WRITE, p, BYTES(N), NOW, NULL));
    OK(clEnqueueSVMMemFill(q1, p, zeros, sizeof(int), BYTES(N), NOW, NULL));
    OK(clEnqueueSVMUnmap(q1, p, NOW, NULL));
    finish_and_free(p);
}

static void staging(void) {
    cl_event *read = event();
    OK(clEnqueueWriteBuffer(q1, a, CL_TRUE, 0, BYTES(N), ramp, NOW, NULL));
    OK(clEnqueueReadBuffer(q1, a, CL_FALSE, 0, BYTES(N), got, NOW, read)), OK(clFlush(q1));
    send(q2, b, got, IF(!bad, read), NULL);
    OK(clEnqueueReadBuffer(q2, buffer(0, N, ramp + 1), CL_TRUE, 0, BYTES(N), got, NOW, NULL));
}

static void between_rows(void) {
    OK(clEnqueueWriteBufferRect(q1, a, CL_FALSE, AT(0, 0, 0), AT(0, 0, 0), AT(BYTES(4), 4, 1), 0, 0, BYTES(8), 0, ramp,
                                NOW, NULL));
    ramp[bad ? 11 : 12] = -1;
}

static void filled_before_the_gate(void) {
    cl_event *gate = user_event();
    send(q1, a, got, 1, gate, NULL);
    if (!bad) got[0] = 1;
    OK(clSetUserEventStatus(*gate, CL_COMPLETE));
    if (bad) got[0] = 1;
}

static void source_polled(void) {
    cl_event *written = event();
    send(q1, a, ramp, NOW, written);
    send(q2, b, ramp + N, NOW, NULL);
    poll_until_complete(*written);
    if (!bad) OK(clWaitForEvents(1, written));
    ramp[0] = -1;
}

static void source_is_a_buffer(void) {
    cl_mem backed = keep(clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, BYTES(N), got, &err));
    send(q1, a, bad ? ramp : got, NOW, NULL);
    run(q1, "set", backed, 0, N);
    ramp[0] = -1;
}

static void three_lent_buffers(void) {
    cl_kernel k = kernel("kernel void sum(global int *a, global int *b, global int *c) { *a = *b + *c; }", "sum");
    EACH(i, 3) {
        cl_mem lent = keep(clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, BYTES(N), got + i * N, &err));
        ARG(k, i, lent);
        got[i * N] = bad;
    }
    launch(q1, k, 1, 0, NULL, NULL);
}

static void lent_and_long_used(void) {
    cl_mem lent = keep(clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, BYTES(N), ramp, &err));
    EACH(i, 100) ramp[0] += bad && i == 90, fetch(q1, lent, N, NULL);
}

// The next four scenes cannot be judged in their bad modes.

static void lent_beyond_the_allowance(void) {
    cl_mem lent = keep(clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, 4 << 20, calloc(4, 1 << 20), &err));
    EACH(i, bad ? 60 : 2) fetch(q1, lent, 1, NULL);
}

static void in_a_sandbox(void) {
    struct sock_filter refusal[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    send(q1, a, ramp, NOW, NULL);
    OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    if (bad) OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, refusal}));
}

static void CL_CALLBACK wake(cl_event e, cl_int status, void *woken) { sem_post(woken); }

static void woken_by_a_callback(void) {
    static sem_t woken;
    cl_event *filled = event();
    sem_init(&woken, 0, 0);
    fill(q1, a, 0, N, NOW, filled);
    OK(clSetEventCallback(*filled, CL_COMPLETE, wake, &woken));
    sem_wait(&woken);
    fetch(q2, a, N, bad ? NULL : filled);
}

static void many_sub_buffers(void) {
    cl_mem parent = buffer(0, 200 * N, NULL);
    EACH(i, 200) {
        cl_buffer_region region = {BYTES(i * N), BYTES(N)};
        cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
        fill(bad && i == 199 ? q2 : q1, part, 0, N, NOW, NULL);
        OK(clReleaseMemObject(part));
    }
}

static void svm_freed_early(void) {
    int *p = svm(0);
    OK(clEnqueueSVMMemFill(q1, p, zeros, sizeof(int), BYTES(N), NOW, NULL));
    OK(clEnqueueSVMFree(bad ? q2 : q1, 1, (void *[]){p}, NULL, NULL, NOW, NULL));
}

// The launch's footprint arrives when the program has already given the allocation up.
static void svm_freed_behind_a_launch(void) {
    int *p = svm(0);
    cl_event *gate = user_event(), *filled = event();
    cl_kernel k = kernel(source, "set");
    int first = 0;
    OK(clSetKernelArgSVMPointer(k, 0, p)), ARG(k, 1, first), ARG(k, 2, b);
    OK(clEnqueueSVMMemFill(q2, p + (bad ? 0 : 1), zeros, sizeof(int), BYTES(1), NOW, filled)), OK(clFlush(q2));
    OK(clEnqueueNDRangeKernel(q1, k, 1, NULL, AT(1, 1, 1), NULL, 1, gate, NULL));
    OK(clEnqueueSVMFree(q1, 1, (void *[]){p}, NULL, NULL, 1, filled, NULL));
    OK(clSetUserEventStatus(*gate, CL_COMPLETE));
}

static void svm_freed_after_a_poll(void) {
    int *p = svm(0);
    cl_event *filled = event();
    OK(clEnqueueSVMMemFill(q1, p, zeros, sizeof(int), BYTES(N), NOW, filled)), OK(clFlush(q1));
    if (bad) poll_until_complete(*filled); else OK(clWaitForEvents(1, filled));
    clSVMFree(ctx, p);
}

#define SCENE(name) {#name, name}
static const struct { const char *name; void (*play)(void); } scenes[] = {
    SCENE(kernels_on_halves), SCENE(unused_argument), SCENE(consequences), SCENE(marker_is_no_barrier),
    SCENE(user_event_set_later), SCENE(callback_kind), SCENE(image_columns), SCENE(painted_row), SCENE(migration),
    SCENE(parent_and_child), SCENE(atomics_on_a_buffer), SCENE(atomics_on_svm), SCENE(under_read_maps),
    SCENE(other_bytes_mapped), SCENE(sibling_mapped), SCENE(unmap_on_another_queue), SCENE(map_too_early),
    SCENE(pinned_staging), SCENE(coarse_svm_mapped), SCENE(staging), SCENE(between_rows),
    SCENE(filled_before_the_gate), SCENE(source_polled), SCENE(source_is_a_buffer), SCENE(svm_freed_early),
    SCENE(svm_freed_after_a_poll), SCENE(buffer_over_svm), SCENE(program_variable), SCENE(image_over_svm),
    SCENE(two_buffers_over_svm), SCENE(many_user_events), SCENE(many_writes), SCENE(three_lent_buffers),
    SCENE(lent_and_long_used), SCENE(lent_beyond_the_allowance), SCENE(in_a_sandbox), SCENE(woken_by_a_callback),
    SCENE(many_sub_buffers), SCENE(atomics_on_a_variable), SCENE(svm_freed_behind_a_launch),
};

int main(int argc, char **argv) {
    start(argc - 1, argv);
    q1 = queue(0), q2 = queue(0), a = buffer(0, N, zeros), b = buffer(0, N, zeros);
    EACH(i, sizeof scenes / sizeof *scenes) if (!strcmp(scenes[i].name, argv[2])) return scenes[i].play(), done();
    return 2;
}
