kernel void k(global int *a, int n) { int x = n; if (n > 0) x = n * n; *a = x; }
/* before
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: bool = lt_s 0:i32, v1
  branch v2, b1, b2(v1) @3
b1:
  v3 "x": i32 = mul v1, v1
  jump b2(v3)
b2(v4 "x": i32):
  store global size 4 align 4 v0, v4 @4
  return
}
after
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: bool = lt_s 0:i32, v1
  v3 "x": i32 = mul v1, v1
  v4 "x": i32 = select v2, v3, v1 @3
  store global size 4 align 4 v0, v4 @4
  return
}
*/
