// Parts of C99 and of vendors' dialects that OpenCL C lacks, and the names that it keeps.
// profiles: cl1.2-min cl3.0-max
#include <math.h> // expect: unsupported-c99
#include <stdint.h> // expect: unsupported-c99
#define LOG(...) // expect: variadic-macro
#define NAMED(format, rest...) // expect: variadic-macro
#if 0
#define SKIPPED(...)
#error skipped
#endif
struct bits { int a : 1; }; // expect: unsupported-c99
struct open { int n; int rest[]; }; // expect: unsupported-c99
typedef int (*callback)(int); // expect: unsupported-c99
int sum(int n, ...); // expect: unsupported-c99
int apply(int (*f)(int), int x) // expect: unsupported-c99
{
    return f(x);
}
int twice(int x) { return 2 * x; }
kernel void main(void) {} // expect: unsupported-c99
struct member { int quad; }; // expect: reserved-name
int bool4(void); // expect: reserved-name
typedef struct { float m[16]; } float4x4; // expect: reserved-name
void names(int generic, // expect: reserved-name
           int pipe) // expect: reserved-name
{
    int half = 2; // expect: reserved-name
    int uniform = generic + pipe + half; // expect: reserved-name
    int float2 = 0; // expect: reserved-name
    long long wide = uniform + float2; // expect: reserved-name
    unsigned long long wider; // expect: reserved-name
    float4x4 m;
    int complex_part, halfway, float5;
}
void qualifiers(void)
{
    int local = 1; // expect: reserved-name
    int global = local; // expect: reserved-name
    int kernel = 3; // expect: reserved-name
    float constant = 2; // expect: reserved-name
    local = global + kernel * constant;
}
kernel void k(global int *out, global struct bits *b, global struct open *o)
{
    register int r = b->a + o->rest[0]; // expect: unsupported-c99
    auto int a = sum(1, 2); // expect: unsupported-c99
    callback c;
    c(1);
    int (*f)(int) = twice; // expect: unsupported-c99
    int (*g)(int) = &twice; // expect: unsupported-c99
    out[0] = rand() + r; // expect: unsupported-c99
    out[0] = sqrtf(2.0f); // expect: unsupported-c99
    __asm__ volatile("nop"); // expect: vendor-only
    asm("mov.u32 %0, %%laneid;" : "=r"(r)); // expect: vendor-only
    out[1] = __builtin_popcount(a); // expect: vendor-only
    out[1] = __builtin_amdgcn_readfirstlane(a); // expect: vendor-only
    out[2] = __nv_popc(a); // expect: vendor-only
    __syncthreads(); // expect: vendor-only
    out[3] = __shfl_down_sync(~0u, a, 1); // expect: vendor-only
    out[3] = __popc(a) + __expf(1.0f) + __umul24(1, 2); // expect: vendor-only
    atomicAdd(out, 1); // expect: vendor-only
    out[threadIdx.x] = 0; // expect: vendor-only
    out[4] = amd_bitalign(a, a, a); // expect: missing-extension
    out[4] = intel_sub_group_shuffle(a, 1); // expect: missing-extension
    out[4] = arm_dot((uchar4)0, (uchar4)0); // expect: missing-extension
}
