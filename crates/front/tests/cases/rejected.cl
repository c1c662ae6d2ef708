// Type errors: each is reported once, and what depends on it is not reported at all.
// profiles: cl1.2-max cl3.0-max
struct pair { int a, b; };
union clash { int a; };
union clash { int b; }; // expect: invalid-source
struct twice { int a; float a; }; // expect: invalid-source
struct self { struct self inner; }; // expect: invalid-source
struct flexible { int n; int rest[]; }; // expect: unsupported-c99
struct holder { sampler_t sampler; }; // expect: opaque-type-misuse
int helper(int x);
float helper(int x); // expect: invalid-source
int defined_twice(void) { return 1; }
int defined_twice(void) { return 2; } // expect: invalid-source
int silent(void) { return; } // expect: invalid-source
void loud(void) { return 1; } // expect: invalid-source
int (*callback)(int); // expect: unsupported-c99
int sum(int count, ...); // expect: unsupported-c99
kernel int returns(void) { return 0; } // expect: invalid-source
constant int unset; // expect: constant-initializer
constant int late = get_work_dim(); // expect: constant-initializer
constant int divided = 1 / 0; // expect: constant-initializer
constant int outside[2] = {[2] = 1}; // expect: invalid-source
_Static_assert(sizeof(int) == 8, "int"); // expect: invalid-source
void takes(struct pair pair, private int *p);

kernel void faults(global int *out, constant int *in, float4 v, int4 w, read_only image2d_t image)
{
    missing_t unknown = 1; // expect: invalid-source
    unknown.field[2] += sqrt(unknown);
    int n = undeclared + 1; // expect: invalid-source
    int n; // expect: invalid-source
    const int fixed = 1;
    struct pair pair = {1, 2};
    int negative[-1]; // expect: invalid-source
    long float words; // expect: invalid-source
    global int placed; // expect: invalid-source
    fixed++; // expect: invalid-source
    in[0] = 1; // expect: invalid-source
    n + 1 = 2; // expect: invalid-source
    v.xx = 1; // expect: invalid-source
    n = v.s4; // expect: invalid-source
    n = v.xyzwx.x; // expect: invalid-source
    n = *&v.x; // expect: invalid-source
    v = (float4)(1, 2, 3); // expect: invalid-source
    v = w; // expect: vector-conversion
    v = (float4)w; // expect: vector-conversion
    w += 1u; // expect: vector-conversion
    v = fmax(v, w); // expect: vector-conversion
    n = v.x % 2; // expect: invalid-source
    w = 1 << w; // expect: invalid-source
    n = as_int(v); // expect: invalid-source
    if (w) n = 1; // expect: invalid-source
    n = pair.c; // expect: invalid-source
    n = pair + 1; // expect: invalid-source
    n = out[0.5f]; // expect: invalid-source
    n = n(1); // expect: invalid-source
    n = 09 + 1; // expect: invalid-source
    n = out == in; // expect: address-space-mismatch
    takes(pair); // expect: invalid-source
    takes(pair, out); // expect: address-space-mismatch
    atomic_inc(&n); // expect: address-space-mismatch
    write_imagef(image, (int2)0, v); // expect: access-mismatch
    nowhere(n); // expect: unsupported-c99
    global float *wrong = out; // expect: invalid-source
    switch (v.x) { case 1:; } // expect: invalid-source
    switch (n) { case 1: case 2 - 1:; } // expect: invalid-source
    switch (n) { case n:; } // expect: invalid-source
    break; // expect: invalid-source
    goto absent; // expect: invalid-source
}

int jumps_into_expressions(int n) {
    goto inside;
    n += ({ inside: ; 1; }); // expect: invalid-source
    switch (n) ({ case 1: ; }); // expect: invalid-source
    return n;
}
