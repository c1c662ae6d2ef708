// A fault hides no later one and brings no other.
// profiles: cl1.2-min cl3.0-max
#error stop // expect: invalid-source
#warning no finding
int broken(int x)
{
    int y = x + ; // expect: invalid-source
    unknown_t z = y; // expect: invalid-source
    y = z + missing; // expect: invalid-source
    return broken(x); // expect: recursion
}
kernel void k(global int *out)
{
    if (get_local_id(0) == nothing) // expect: invalid-source
        barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = broken(1, 2); // expect: invalid-source
    local int tile[9000]; // expect: local-memory-limit
}
