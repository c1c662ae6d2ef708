// Plays the script in the file $SCRIPT: a line is a word and its numbers. Ranges count ints.
//   graph KINDS              four new queues, out of order where KINDS has a bit, and three new buffers
//   user E | set E | wait E | finish Q
//   COMMAND Q E COUNT LIST... and what the command takes, where E is its event and LIST its wait list
#include "../cases/host/host.h"

enum { QUEUES = 4, BUFFERS = 3, EVENTS = 256 };
static cl_command_queue queues[QUEUES];
static cl_mem buffers[BUFFERS];
static cl_event events[EVENTS];
static cl_kernel gather;
static FILE *script;

static int next(void) {
    int number;
    return OK(fscanf(script, "%d", &number) != 1), number;
}

static void end_graph(void) {
    EACH(i, QUEUES) if (queues[i]) OK(clFinish(queues[i])), OK(clReleaseCommandQueue(queues[i]));
    EACH(i, BUFFERS) if (buffers[i]) OK(clReleaseMemObject(buffers[i]));
    EACH(i, EVENTS) if (events[i]) OK(clReleaseEvent(events[i])), events[i] = NULL;
}

static void begin_graph(int kinds) {
    EACH(i, QUEUES) queues[i] = clCreateCommandQueue(ctx, dev, kinds >> i & 1 ? OUT_OF_ORDER : 0, &err), OK(err);
    EACH(i, BUFFERS) buffers[i] = clCreateBuffer(ctx, CL_MEM_COPY_HOST_PTR, BYTES(N), zeros, &err), OK(err);
}

static void command(const char *name) {
    cl_command_queue q = queues[next()];
    cl_event *signal = &events[next()], list[8];
    int waits = next();
    EACH(i, waits) list[i] = events[next()];
#define ORDER waits, waits ? list : NULL, signal
    if (!strcmp(name, "marker")) OK(clEnqueueMarkerWithWaitList(q, ORDER));
    else if (!strcmp(name, "barrier")) OK(clEnqueueBarrierWithWaitList(q, ORDER));
    else {
        size_t count = next();
        int step = next(), from = next(), from_first = next(), to = next(), to_first = next();
        if (!strcmp(name, "fill"))
            OK(clEnqueueFillBuffer(q, buffers[to], zeros, BYTES(1), BYTES(to_first), BYTES(count), ORDER));
        else if (!strcmp(name, "read"))
            OK(clEnqueueReadBuffer(q, buffers[from], CL_TRUE, BYTES(from_first), BYTES(count), got, ORDER));
        else if (!strcmp(name, "copy"))
            OK(clEnqueueCopyBufferRect(q, buffers[from], buffers[to], (size_t[]){BYTES(from_first), 0, 0},
                                       (size_t[]){BYTES(to_first), 0, 0}, (size_t[]){BYTES(1), count, 1}, BYTES(step), 0,
                                       BYTES(step), 0, ORDER));
        else {
            ARG(gather, 0, buffers[from]), ARG(gather, 1, from_first), ARG(gather, 2, buffers[to]);
            ARG(gather, 3, to_first), ARG(gather, 4, step);
            OK(clEnqueueNDRangeKernel(q, gather, 1, NULL, &count, (size_t[]){1}, ORDER));
        }
    }
    OK(clFlush(q));
}

int main(int argc, char **argv) {
    start(argc, argv);
    script = fopen(getenv("SCRIPT"), "r");
    gather = kernel("kernel void gather(global int *from, int from_first, global int *to, int to_first, int step) {\n"
                    "    to[to_first + step * get_global_id(0)] = from[from_first + step * get_global_id(0)];\n"
                    "}\n", "gather");
    for (char word[16]; fscanf(script, "%15s", word) == 1;) {
        if (!strcmp(word, "graph")) end_graph(), begin_graph(next());
        else if (!strcmp(word, "user")) events[next()] = clCreateUserEvent(ctx, NULL);
        else if (!strcmp(word, "set")) OK(clSetUserEventStatus(events[next()], CL_COMPLETE));
        else if (!strcmp(word, "wait")) OK(clWaitForEvents(1, &events[next()]));
        else if (!strcmp(word, "finish")) OK(clFinish(queues[next()]));
        else command(word);
    }
    end_graph();
    return done();
}
