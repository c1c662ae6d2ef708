/*!
[config]
name: simd-inactive-division
kernel_name: run

[test]
name: guarded
dimensions: 1
global_size: 32 0 0
local_size: 16 0 0
arg_in: 0 buffer int[32] repeat 0
arg_out: 0 buffer int[32] 77 30 2271 77 77 10 -1870 339 1600 2200 1430 -2090 4140 480 -2049 989 -1351 -1082 \
    -3210 -530 77 380 -2080 -940 -1230 -1541 391 -3890 77 -360 2410 77
arg_in: 1 buffer int[32] 432 9 455 -2147483648 204 -2 -187 -103 -160 220 -143 -418 -414 48 411 -298 -406 -326 \
    321 53 -2147483648 -114 416 282 -123 -309 118 -389 -227 -72 241 294
arg_in: 2 buffer int[32] 0 3 2 -1 0 -2 1 -3 -1 1 -1 2 -1 1 -2 -3 3 3 -1 -1 -1 -3 -2 -3 1 2 3 1 0 2 1 0
arg_in: 3 int 0

[test]
name: unguarded
kernel_name: unguarded
dimensions: 1
global_size: 32 0 0
local_size: 16 0 0
arg_in: 0 buffer int[32] repeat 0
arg_out: 0 buffer int[32] 77 200 300 -600 77 -300 600 -200 -600 600 -600 300 -600 600 -300 -200 200 200 -600 \
    -600 -600 -200 -300 -200 600 300 200 600 77 300 600 77
arg_in: 1 buffer int[32] 0 3 2 -1 0 -2 1 -3 -1 1 -1 2 -1 1 -2 -3 3 3 -1 -1 -1 -3 -2 -3 1 2 3 1 0 2 1 0
arg_in: 2 buffer int[32] repeat 0
!*/
// expect: division-by-zero

// Work-items that skip a division hold a zero divisor or INT_MIN / -1, and must not
// trap. The second kernel really divides by zero, which OpenCL C says does not trap
// either; it drops those results.

kernel void run(global int *out, global const int *num, global const int *den, int zero)
{
    size_t i = get_global_id(0);
    int a = num[i], b = den[i], r = 77;
    if (b != 0 && !(a == INT_MIN && b == -1))
        r = a / b * 10 + a % b;
    if (b > 1000)
        r += 5000 / zero; // the same for all work-items, and reached by none
    out[i] = r;
}

kernel void unguarded(global int *out, global const int *den, volatile global int *spill)
{
    size_t i = get_global_id(0);
    spill[i] = 600 / den[i];
    out[i] = den[i] ? spill[i] : 77;
}
