// Each way for only some work-items to reach a barrier.
// profiles: cl1.0-min cl3.0-max
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
void sync(void) { SYNC; }
void sync_twice(void) { sync(); sync(); }
size_t lane(void) { return get_local_id(0); }
int is_small(size_t n) { if (n < 4) return 1; return 0; }
kernel void branches(global int *data, local int *tile, int n)
{
    int id = get_global_id(0), twice = id * 2, flag = 0;
    if (twice < n)
        SYNC; // expect: divergent-barrier
    else if (n)
        sync_twice(); // expect: divergent-barrier
    if (lane() == 0)
        flag = 1;
    if (flag) SYNC; // expect: divergent-barrier
    if (is_small(id)) SYNC; // expect: divergent-barrier
    if (data[id]) SYNC; // expect: divergent-barrier
    if (min(id, n)) async_work_group_copy(tile, data, 4, 0); // expect: divergent-barrier
    id ? sync() : (void)0; // expect: divergent-barrier
    switch (id) { case 0: SYNC; break; default: break; } // expect: divergent-barrier
    int2 at = (int2)(id, n);
    if (at.x) SYNC; // expect: divergent-barrier
    if (id) goto done;
    SYNC; // expect: divergent-barrier
done:
    SYNC;
}
kernel void loops(int n)
{
    for (int i = get_local_id(0); i < n; i += get_local_size(0))
        SYNC; // expect: divergent-barrier
    for (int i = 0; i < n; i++) {
        SYNC; // expect: divergent-barrier
        if (i == lane()) break;
    }
    for (int i = 0; i < n; i++) {
        SYNC;
        if (i == lane()) continue;
        SYNC; // expect: divergent-barrier
    }
    int count = 0, late = 0, later = 0;
    do
        SYNC; // expect: divergent-barrier
    while (++count < lane());
    if (count) SYNC; // expect: divergent-barrier
    while (n--) {
        if (later) SYNC; // expect: divergent-barrier
        later = late;
        late = lane();
    }
}
kernel void early_return(int n)
{
    SYNC;
    if (get_global_id(0) >= n) return;
    SYNC; // expect: divergent-barrier
    if (n) sync(); // expect: divergent-barrier
}
kernel void return_from_loop(int n)
{
    for (int i = 0; i < n; i++)
        if (i == lane()) return;
    SYNC; // expect: divergent-barrier
}
void in_a_function(void)
{
    if (get_local_id(1)) SYNC; // expect: divergent-barrier
}
kernel void caller(void) { in_a_function(); }
