// The generic address space, program-scope variables and C11 atomics.
// profiles: cl2.0-max cl3.0-max
// options: -cl-std=CL2.0
int counter = 1, zeroed[4];
global int *global pointer = &zeroed[1];
global atomic_int flag = ATOMIC_VAR_INIT(0);
local int shared; // expect: local-variable

int load(const int *p) { static int calls; return *p + calls++; }

kernel void spaces(global int *g, local int *l, constant int *c, global atomic_uint *total)
{
    int mine = load(g) + load(l) + load(&counter);
    int *any = mine ? &mine : (int *)g;
    g = (global int *)any;
    l = to_local(any);
    mine = any == g;
    float whole, part = fract(1.5f, &whole);
    atomic_fetch_add_explicit(total, 1, memory_order_relaxed, memory_scope_device);
    atomic_store(&flag, 1);
    flag = 1; // expect: invalid-source
    g = any; // expect: address-space-mismatch
    load(c); // expect: address-space-mismatch
    any = (int *)c; // expect: address-space-mismatch
    l = (local int *)g; // expect: address-space-mismatch
}
