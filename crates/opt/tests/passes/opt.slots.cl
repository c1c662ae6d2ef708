kernel void k(global int *a, int n) { int t[2] = {n, 1}; *a = t[0] + t[1]; }
/* before
function "k" exported @0 {
  s0 = slot "t" size 8 align 4 @3
b0(v0 "a": ptr, v1 "n": i32):
  store private size 4 align 4 s0, v1 @3
  v2: ptr = offset 1 s0, 4:i64
  store private size 4 align 4 v2, 1:i32 @3
  v3: i32 = load private size 4 align 4 s0 @4
  v4: i32 = load private size 4 align 4 v2 @5
  v5: i32 = add v3, v4
  store global size 4 align 4 v0, v5 @6
  return
}
after
function "k" exported @0 {
  s0 = slot "t" size 8 align 4 @3
b0(v0 "a": ptr, v1 "n": i32):
  v2: ptr = offset 1 s0, 4:i64
  v3: i32 = add v1, 1:i32
  store global size 4 align 4 v0, v3 @6
  return
}
*/
