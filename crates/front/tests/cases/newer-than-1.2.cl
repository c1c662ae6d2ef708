// What OpenCL C 2.0 added is absent by default on every device, and its names are free.
// profiles: cl1.2-min cl1.2-max cl2.0-max cl3.1-max
typedef struct { int head; } queue_t;
enum { memory_order_relaxed };
int work_group_all(int x) { return x; }

kernel void k(global int *p,
              pipe int in, // expect: language-version
              global atomic_int *count) // expect: language-version
{
    queue_t own = {work_group_all(memory_order_relaxed)};
    p[0] = ctz(p[0]); // expect: language-version
    p[1] = work_group_reduce_add(own.head); // expect: language-version
    p[2] = ATOMIC_VAR_INIT(1); // expect: language-version
    p[3] = p == NULL; // expect: language-version
    p[4] = get_local_linear_id(); // expect: language-version
    work_group_barrier(CLK_LOCAL_MEM_FENCE); // expect: language-version
    barrier(CLK_IMAGE_MEM_FENCE); // expect: language-version
    atomic_fetch_add(p, 1); // expect: language-version
    p[5] = ctz(1.0f, 2); // expect: language-version
    generic int *any; // expect: language-version
    p = to_global(p); // expect: language-version
    void (^block)(void) = ^{ p[0] = 1; }; // expect: language-version
    block();
}
