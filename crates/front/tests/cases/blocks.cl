// Blocks, and kernels that enqueue kernels.
// profiles: cl2.0-min cl3.0-max
// options: -cl-std=CL2.0
typedef int (^unary)(int);
int (^const negate)(int) = ^(int x) { return -x; };
void takes(unary block); // expect: invalid-source

kernel void parent(global int *out, int n)
{
    local int shared[4];
    int list[2] = {n, n};
    unary add = ^int (int x) { int sum = x + n; shared[0] = sum; return sum; };
    float (^half_of)(void) = ^{ return 0.5f * ^{ return n; }(); };
    out[0] = add(negate(1)) + half_of() + (n ^ 3);
    void (^child)(local void *) = ^(local void *scratch) { out[get_global_id(0)] = *(local int *)scratch; };

    queue_t queue = get_default_queue();
    ndrange_t range = ndrange_1D(get_kernel_work_group_size(child));
    clk_event_t done;
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(n), ^{ out[1] = n; });
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, range, 0, NULL, &done, child, 64u);
    release_event(done);

    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, child); // expect: invalid-source
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, add, 4); // expect: invalid-source
    unary unset; // expect: invalid-source
    add = negate; // expect: invalid-source
    add(1, 2); // expect: invalid-source
    ^{ n = 1; }(); // expect: invalid-source
    ^{ return list[0]; }(); // expect: invalid-source
    while (n) ^{ break; }(); // expect: invalid-source
}
