// Small scenes on handles, errors and leaks. Run: objects bad|good SCENE. The good mode comes as close as it may.
#include "../cases/run/case.h"

#define NOW 0, NULL, NULL
// In the bad mode the call must be refused with this code.
#define REFUSED(code, call) OK((call) != (bad ? (code) : CL_SUCCESS))

static const char *source = "kernel void increment(global int *a) { a[get_global_id(0)] += 1; }";
static const size_t items = N;
static cl_command_queue q;
static cl_mem a;

static cl_mem new_buffer(void) { return clCreateBuffer(ctx, CL_MEM_COPY_HOST_PTR, BYTES(N), ramp, NULL); }

static void released_twice(void) {
    cl_mem m = new_buffer();
    if (!bad) OK(clRetainMemObject(m));
    OK(clReleaseMemObject(m));
    REFUSED(CL_INVALID_MEM_OBJECT, clReleaseMemObject(m));
}

static void released_queue(void) {
    cl_command_queue gone = clCreateCommandQueue(ctx, dev, 0, NULL);
    OK(clReleaseCommandQueue(gone));
    REFUSED(CL_INVALID_COMMAND_QUEUE, clFinish(bad ? gone : q));
}

static void released_event_in_a_list(void) {
    cl_event marked;
    OK(clEnqueueMarkerWithWaitList(q, 0, NULL, &marked));
    if (bad) OK(clReleaseEvent(marked));
    REFUSED(CL_INVALID_EVENT_WAIT_LIST, clEnqueueBarrierWithWaitList(q, 1, &marked, NULL));
    if (!bad) OK(clReleaseEvent(marked));
}

static void released_argument(void) {
    cl_kernel k = kernel(source, "increment");
    cl_mem m = new_buffer();
    ARG(k, 0, m);
    OK(clReleaseMemObject(m));
    if (!bad) ARG(k, 0, a);
    REFUSED(CL_INVALID_KERNEL_ARGS, clEnqueueNDRangeKernel(q, k, 1, NULL, &items, NULL, NOW));
}

static void released_parent(void) {
    cl_mem parent = new_buffer(), child = sub_buffer(parent, 0, 1);
    OK(clReleaseMemObject(parent));
    if (!bad) OK(clGetMemObjectInfo(child, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL));
    REFUSED(CL_INVALID_MEM_OBJECT, clEnqueueReadBuffer(q, parent, CL_TRUE, 0, BYTES(N), got, NOW));
}

static void freed_svm(void) {
    int *p = clSVMAlloc(ctx, CL_MEM_READ_WRITE, BYTES(N), 0);
    if (bad) clSVMFree(ctx, p);
    REFUSED(CL_INVALID_VALUE, clEnqueueSVMMemFill(q, p + 1, zeros, sizeof(int), BYTES(1), NOW));
    OK(clFinish(q));
    if (!bad) clSVMFree(ctx, p);
}

static void freed_svm_copied(void) {
    int *p = clSVMAlloc(ctx, CL_MEM_READ_WRITE, BYTES(N), 0);
    clSVMFree(ctx, p);
    int *own = calloc(N, sizeof(int));
    REFUSED(CL_INVALID_VALUE, clEnqueueSVMMemcpy(q, CL_TRUE, got, bad ? p : own, BYTES(N), NOW));
}

static void freed_svm_listed(void) {
    int *p = clSVMAlloc(ctx, CL_MEM_READ_WRITE, BYTES(N), 0);
    cl_kernel k = kernel("kernel void follow(global ulong *a) { *(global int *)*a = 1; }", "follow");
    cl_mem holder = buffer(0, 2, &p);
    ARG(k, 0, holder), OK(clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof p, &p));
    if (bad) clSVMFree(ctx, p);
    launch(q, k, 1, 0, NULL, NULL), OK(clFinish(q));
    if (!bad) clSVMFree(ctx, p);
}

// Only a sub-buffer or an image is left of a buffer made from SVM.
static void free_svm_under(int is_image, int is_enqueued) {
    int *p = clSVMAlloc(ctx, CL_MEM_READ_WRITE, BYTES(N), 0);
    cl_mem whole = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, BYTES(N), p, NULL);
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = N, .buffer = whole};
    cl_mem view = is_image ? clCreateImage(ctx, 0, &(cl_image_format){CL_R, CL_FLOAT}, &shape, NULL, &err)
                           : clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4}, &err);
    OK(err), OK(clReleaseMemObject(whole));
    if (!bad) OK(clReleaseMemObject(view));
    if (is_enqueued) OK(clEnqueueSVMFree(q, 1, (void *[]){p}, NULL, NULL, NOW)); else clSVMFree(ctx, p);
    if (bad) OK(clReleaseMemObject(view));
}

static void svm_under_sub_buffer(void) { free_svm_under(0, 0); }

static void svm_under_image(void) { free_svm_under(1, 1); }

static void foreign_handle(void) { REFUSED(CL_INVALID_COMMAND_QUEUE, clFlush(bad ? (cl_command_queue)0x1230 : q)); }

static void wrong_kind(void) { REFUSED(CL_INVALID_COMMAND_QUEUE, clFlush(bad ? (cl_command_queue)a : q)); }

static void host_pointer_as_buffer(void) {
    void *value = bad ? (void *)ramp : a;
    REFUSED(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel(source, "increment"), 0, sizeof value, &value));
}

static void read_past_the_end(void) { clEnqueueReadBuffer(q, a, CL_TRUE, bad * 4, BYTES(N), got, NOW); }

static void failed_build_and_its_consequences(void) {
    const char *text = bad ? "kernel void k(void) { undeclared = 1; }" : "kernel void k(void) {}";
    cl_program p = clCreateProgramWithSource(ctx, 1, &text, NULL, NULL);
    clBuildProgram(p, 0, NULL, NULL, NULL, NULL);
    cl_kernel k = clCreateKernel(p, "k", NULL);
    clEnqueueNDRangeKernel(q, k, 1, NULL, &items, NULL, NOW);
    clReleaseKernel(k), clReleaseProgram(p);
}

static void probes(void) {
    char name[256];
    cl_uint count;
    OK(clGetDeviceInfo(dev, 0x7777, sizeof name, name, NULL) != CL_INVALID_VALUE);
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CUSTOM, 0, NULL, &count) > 0);
    clGetDeviceInfo(dev, CL_DEVICE_NAME, bad ? 2 : sizeof name, name, NULL);
}

static void device_type(void) {
    cl_uint count;
    int all = (int)CL_DEVICE_TYPE_ALL;
    REFUSED(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(NULL, bad ? 0 : all, 0, NULL, &count));
}

static void stale_binary(void) {
    const unsigned char *bytes = (const unsigned char *)"stale";
    cl_program p = clCreateProgramWithBinary(ctx, 1, &dev, (size_t[]){5}, &bytes, NULL, NULL);
    if (!bad && !p) p = clCreateProgramWithSource(ctx, 1, &source, NULL, NULL);
    clBuildProgram(p, 0, NULL, NULL, NULL, NULL), clReleaseProgram(p);
}

static void cancelled_command(void) {
    cl_event *gate = event(), *marked = event();
    *gate = clCreateUserEvent(ctx, NULL);
    OK(clEnqueueMarkerWithWaitList(queue(0), 1, gate, marked));
    OK(clSetUserEventStatus(*gate, -1));
    OK(clWaitForEvents(1, marked) != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    if (bad) clSetUserEventStatus(*gate, CL_COMPLETE);
}

static void leaked_child(void) {
    cl_program p = clCreateProgramWithSource(ctx, 1, &source, NULL, NULL);
    OK(clBuildProgram(p, 0, NULL, NULL, NULL, NULL));
    cl_kernel k = clCreateKernel(p, "increment", NULL);
    OK(clReleaseProgram(p));
    if (!bad) OK(clReleaseKernel(k));
}

static void leaked_mapping(void) {
    void *p = clEnqueueMapBuffer(q, a, CL_TRUE, CL_MAP_READ, 0, BYTES(N), NOW, NULL);
    if (!bad) OK(clEnqueueUnmapMemObject(q, a, p, NOW));
}

static cl_mem kept;
static void release_kept(void) { OK(clReleaseMemObject(kept)); }

static void exit_handler(void) {
    kept = new_buffer();
    if (!bad) atexit(release_kept);
}

#define SCENE(name) {#name, name}
static const struct { const char *name; void (*play)(void); } scenes[] = {
    SCENE(released_twice), SCENE(released_queue), SCENE(released_event_in_a_list), SCENE(released_argument),
    SCENE(released_parent), SCENE(freed_svm), SCENE(foreign_handle), SCENE(wrong_kind), SCENE(read_past_the_end),
    SCENE(failed_build_and_its_consequences), SCENE(probes), SCENE(cancelled_command), SCENE(leaked_child),
    SCENE(leaked_mapping), SCENE(exit_handler), SCENE(host_pointer_as_buffer), SCENE(freed_svm_copied),
    SCENE(freed_svm_listed), SCENE(svm_under_sub_buffer), SCENE(svm_under_image), SCENE(stale_binary),
    SCENE(device_type),
};

int main(int argc, char **argv) {
    start(argc - 1, argv);
    q = queue(0), a = buffer(0, N, zeros);
    EACH(i, sizeof scenes / sizeof *scenes) if (!strcmp(scenes[i].name, argv[2])) return scenes[i].play(), done();
    return 2;
}
