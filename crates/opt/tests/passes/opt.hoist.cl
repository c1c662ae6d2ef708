kernel void k(global int *a, int n) { int sum = 0; do sum += *a; while (sum < n); a[1] = sum; }
/* before
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  jump b1(0:i32)
b1(v2 "sum": i32):
  v3: i32 = load global size 4 align 4 v0 @3
  v4 "sum": i32 = add v3, v2
  v5: bool = lt_s v4, v1
  branch v5, b2(v4), b3(v4) @4
b2(v6: i32):
  jump b1(v6)
b3(v7: i32):
  v8: ptr = offset 1 v0, 4:i64
  store global size 4 align 4 v8, v7 @5
  return
}
after
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: i32 = load global size 4 align 4 v0 @3
  jump b1(0:i32)
b1(v3 "sum": i32):
  v4 "sum": i32 = add v2, v3
  v5: bool = lt_s v4, v1
  branch v5, b2(v4), b3(v4) @4
b2(v6: i32):
  jump b1(v6)
b3(v7: i32):
  v8: ptr = offset 1 v0, 4:i64
  store global size 4 align 4 v8, v7 @5
  return
}
*/
