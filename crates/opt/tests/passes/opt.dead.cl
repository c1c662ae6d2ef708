kernel void k(global int *a, int n) { int unused = n * n; *a = n; }
/* before
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2 "unused": i32 = mul v1, v1
  store global size 4 align 4 v0, v1 @3
  return
}
after
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  store global size 4 align 4 v0, v1 @3
  return
}
*/
