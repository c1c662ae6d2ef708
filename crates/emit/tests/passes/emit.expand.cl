kernel void k(global int *a, int n) { vstore2((int2)n, atomic_inc(a), a); }
/* before
fn2 = function "atomic_inc(*global int)" imported -> i32 builtin "atomic_inc"(*global int) -> int {
b0(v0: ptr):
}
fn1 = function "vstore2(int2, ulong, *global int)" imported builtin "vstore2"(int2, ulong, *global int) -> void {
b0(v0: i32, v1: i32, v2: i64, v3: ptr):
}
fn3 = function "entry$" internal {
b0:
  v0 "a": ptr = argument 0
  v1 "n": i32 = argument 1048576
  v2: i32 = call fn2 v0 @3
  v3: i64 = sext v2
  call fn1 v1, v1, v3, v0 @4
  return
}
after
fn2 = function "atomic_inc(*global int)" imported -> i32 builtin "atomic_inc"(*global int) -> int {
b0(v0: ptr):
}
fn3 = function "entry$" internal {
b0:
  v0 "a": ptr = argument 0
  v1 "n": i32 = argument 1048576
  v2: i32 = atomic_call fn2 exchange global size 4 align 4 v0 @3
  v3: i64 = sext v2
  v4: ptr = offset 8 v0, v3 @4
  store global size 8 align 4 v4, v1, v1 @4
  return
}
*/
