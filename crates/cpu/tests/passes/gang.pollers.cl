__attribute__((noinline)) int poll(global int *a) { return atomic_or(a, 0); }
kernel void k(global int *a, int n) { *a = poll(a) + get_sub_group_id(); }
/* before
fn2 = function "atomic_or(*global int, int)" internal always_inline -> i32 builtin "atomic_or"(*global int, int) -> int {
b0(v0: ptr, v1: i32):
  v2: i32 = atomic or global size 4 align 4 v0, 0:i32, 256:i32, v1
  return v2
}
fn0 = function "poll" exported noinline -> i32 @0 {
b0(v0 "a": ptr):
  v1: i32 = call fn2 v0, 0:i32 @4
  return v1
}
fn3 = function "get_sub_group_id()" internal always_inline -> i32 builtin "get_sub_group_id"() -> uint {
b0:
  v0: i64 = query sub_group_id 0
  v1: i32 = trunc v0
  return v1
}
fn1 = function "k" exported @1 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: i32 = call fn0 v0 @5
  v3: i32 = call fn3 @6
  v4: i32 = add v2, v3
  store global size 4 align 4 v0, v4 @7
  return
}
after
fn2 = function "atomic_or(*global int, int)" internal always_inline -> i32 builtin "atomic_or"(*global int, int) -> int {
b0(v0: ptr, v1: i32):
  v2: i32 = atomic or global size 4 align 4 v0, 0:i32, 256:i32, v1
  return v2
}
fn0 = function "poll" exported always_inline -> i32 @0 {
b0(v0 "a": ptr):
  v1: i32 = call fn2 v0, 0:i32 @4
  return v1
}
fn3 = function "get_sub_group_id()" internal always_inline -> i32 builtin "get_sub_group_id"() -> uint {
b0:
  v0: i64 = query sub_group_id 0
  v1: i32 = trunc v0
  return v1
}
fn1 = function "k" exported always_inline @1 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: i32 = call fn0 v0 @5
  v3: i32 = call fn3 @6
  v4: i32 = add v2, v3
  store global size 4 align 4 v0, v4 @7
  return
}
*/
