int inner(int x) { return x * x; }
int outer(int x) { return inner(x) + 1; }
kernel void k(global int *a, int n) { *a = outer(n); }
/* before
function "outer" exported -> i32 @1 {
b0(v0 "x": i32):
  v1: i32 = call fn0 v0 @5
  v2: i32 = add v1, 1:i32
  return v2
}
after
function "outer" exported -> i32 @1 {
  c0 = inlined "inner" @5
b0(v0 "x": i32):
  jump b1(v0)
b1(v1 "x": i32):
  v2: i32 = mul v1, v1 @5
  jump b2(v2)
b2(v3: i32):
  v4: i32 = add v3, 1:i32
  return v4
}
*/
