//! Swizzles, subscripts and operators on vectors.

use super::holds;

#[test]
fn swizzles_read_and_write() {
    holds(
        "int4 v = (int4)(n, (int2)(1, 2), 3);
        v.wx = v.xw;
        SAME(v, (int4)(3, 1, 2, n));
        v.hi.yx += v.lo;
        SAME(v.wzzx, (int4)(n + 3, 3, 3, 3));
        int16 wide = (int16)(v, v + 10, (int8)(n));
        wide.odd.lo = -v;
        SAME(wide.s1674, (int4)(-3, 13, -n - 3, 13));
        int3 three = v.xyz;
        three.hi = (int2)(7, 8);
        SAME(three, (int3)(3, 1, 7));",
    );
}

#[test]
fn swizzles_in_memory_leave_other_components() {
    holds(
        "global int4 *v = (global int4 *)scratch;
        *v = (int4)(1, 2, 3, 4);
        v->wxy = (int3)(n, 10, 20);
        v->z++;
        SAME(*v, (int4)(10, 20, 4, n));
        SAME(v->wwyx, (int4)(n, n, 20, 10));
        global int3 *three = (global int3 *)scratch;
        three[1] = three[0].zyx;
        CHECK(scratch[4] == 4 && scratch[6] == 10);",
    );
}

#[test]
fn subscripts_choose_components() {
    holds(
        "int4 v = (int4)(10, 11, 12, 13);
        v[n & 3] += 100;
        CHECK(v[n & 3] == 110 + (n & 3) && v.x + v.y + v.z + v.w == 146 && (v + 1)[~n & 3] == 14 - (n & 3));
        global int4 *far = (global int4 *)scratch;
        *far = 0;
        (*far)[n & 3] = 5;
        CHECK(scratch[n & 3] == 5 && scratch[~n & 3] == 0);",
    );
}

#[test]
fn truth_is_all_bits() {
    holds(
        "float2 f = (float2)(n, -1);
        SAME(f >= 0, (int2)(-1, 0));
        SAME((uchar2)(200, n) > (uchar)100, (char2)(-1, 0));
        SAME(!(long2)(0, n + 1), (long2)(-1, 0));
        SAME((int3)(0, 2, n + 1) && (int3)(1, 0, 4), (int3)(0, 0, -1));
        SAME((int2)(1, INT_MIN + n) ? f : (float2)(5), (float2)(5, -1));",
    );
}

#[test]
fn components_are_not_promoted() {
    holds(
        "uchar4 v = (uchar4)(250, 128, n, 0);
        v += (uchar)10;
        SAME(v / (uchar)2, (uchar4)(2, 69, (n + 10) / 2, 5));
        SAME(-(char2)(-128, n) >> (char)1, (char2)(-64, -n >> 1));
        v--;
        SAME(~v, (uchar4)(252, 118, 246 - n, 246));",
    );
}
