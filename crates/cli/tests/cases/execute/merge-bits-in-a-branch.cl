/*!
[config]
name: bits are merged under a constant mask, in some work-items only
dimensions: 1
global_size: 16 0 0

[test]
name: masks
kernel_name: masks
arg_in: 0 buffer uint[16] repeat 64 1 65 3
arg_in: 1 buffer uint[16] repeat 4660
arg_out: 0 buffer uint[16] repeat 560 3 563 9

[test]
name: remainders
kernel_name: remainders
arg_in: 0 buffer uint[16] repeat 64 1 65 3
arg_in: 1 buffer uint[16] repeat 4660
arg_out: 0 buffer uint[16] repeat 4656 3 4659 9

[test]
name: hoisted
kernel_name: hoisted
arg_in: 0 buffer uint[16] repeat 64 1 65 3
arg_in: 1 buffer uint[16] repeat 4660
arg_out: 0 buffer uint[16] repeat 894720 3 908675 9
!*/

#define MERGE(name, merged) \
    kernel void name(global uint *values, global const uint *others) { \
        uint x = values[get_global_id(0)] * 3, a = others[get_global_id(0)]; \
        if (x & 64) x = merged; \
        values[get_global_id(0)] = x; \
    }

MERGE(masks, (a & 0xff0) | (x & ~0xff0u))
MERGE(remainders, a - a % 16 + x % 16)
MERGE(hoisted, (x & 31) | (a * x & ~31u))
