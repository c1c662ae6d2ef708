kernel void k(global int *a, int n) { if (1) *a = n; }
/* before
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  jump b1
b1:
  store global size 4 align 4 v0, v1 @3
  jump b2
b2:
  return
}
after
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  store global size 4 align 4 v0, v1 @3
  return
}
*/
