// What OpenCL C 2.0 allows that earlier versions do not, and what it still forbids.
// profiles: cl2.0-min cl3.0-max
// options: -cl-std=CL2.0 -DSCALE=0.5 -DBAD=global
#define LOG(...) // expect: variadic-macro
int counter;
const float table[2] = { 1, 2 };
global int *global cursor = &counter;
int copy = counter; // expect: constant-initializer
int first(const float *p) { return *p; }
kernel void pointers(global int *global *rows, global float *g, constant float *c, int n)
{
    static int calls = 1;
    static int given = n; // expect: constant-initializer
    static local int kept; // expect: local-variable
    float *any = g;
    g = (global float *)any;
    g = any; // expect: address-space-mismatch
    any = (float *)c; // expect: address-space-mismatch
    first(c); // expect: address-space-mismatch
    first(table) + first(g);
    float **nested = &g; // expect: address-space-mismatch
    *g = SCALE; // expect(cl2.0-min): double-literal
    BAD int x; // expect: invalid-source
    int generic = 1; // expect: reserved-name
}
kernel void plain(float *p) {} // expect: kernel-argument-type
kernel void to_private(int *global *p) {} // expect: kernel-argument-type
