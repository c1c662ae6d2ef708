// Unified shared memory for the run-time cases. Call start_usm() in place of start().
#include "case.h"
#include <CL/cl_ext.h>

static cl_platform_id platform;

#define USM(function) ((function##_fn)clGetExtensionFunctionAddressForPlatform(platform, #function))
#define POINTER(k, index, pointer) OK(USM(clSetKernelArgMemPointerINTEL)(k, index, pointer))

static inline void start_usm(int argc, char **argv) {
    start(argc, argv);
    OK(clGetPlatformIDs(1, &platform, NULL));
}

static inline int *on_device(size_t count) {
    int *pointer = USM(clDeviceMemAllocINTEL)(ctx, dev, NULL, BYTES(count), 0, &err);
    return OK(err), pointer;
}

static inline void *shared(size_t bytes) {
    void *pointer = USM(clSharedMemAllocINTEL)(ctx, dev, NULL, bytes, 0, &err);
    return OK(err), pointer;
}

static inline void copy(cl_command_queue q, void *to, const void *from, size_t count) {
    OK(USM(clEnqueueMemcpyINTEL)(q, CL_TRUE, to, from, BYTES(count), 0, NULL, NULL));
}

static inline void release(void *pointer) { OK(USM(clMemBlockingFreeINTEL)(ctx, pointer)); }
