// What the host cannot pass.
// profiles: cl1.2-min cl2.0-max
typedef size_t count;
typedef struct { int a; bool b; } flags;
typedef struct { flags inner[2]; } nested;
typedef union { ptrdiff_t d; } offset;
typedef struct { int a; float4 b; } plain;
kernel void a(bool x) {} // expect: kernel-argument-type
kernel void b(global int *out,
              const count n, // expect: kernel-argument-type
              intptr_t i, // expect: kernel-argument-type
              uintptr_t u) // expect: kernel-argument-type
{
    out[n] = i + u;
}
kernel void c(nested x) {} // expect: kernel-argument-type
kernel void d(offset x) {} // expect: kernel-argument-type
kernel void e(event_t x) {} // expect: kernel-argument-type
kernel void f(float *x) { *x = 0; } // expect: kernel-argument-type
kernel void g(private float *x) {} // expect: kernel-argument-type
kernel void h(float x[4]) {} // expect: kernel-argument-type
kernel void i(global int *global *x) {} // expect: kernel-argument-type
kernel void j(plain p, global size_t *sizes, global flags *f, global float x[]) {}
void helper(bool b, size_t n, event_t e, float *p, int **q) {}
void takes_global(global float *p);
kernel void passes_on(float *x) // expect: kernel-argument-type
{
    takes_global(x);
}
