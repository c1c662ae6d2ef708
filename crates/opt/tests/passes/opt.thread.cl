kernel void k(global int *a, int n) { if (n > 0 && *a > 0) *a = 1; }
/* before
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: bool = lt_s 0:i32, v1
  branch v2, b1, b2(false) @3
b1:
  v3: i32 = load global size 4 align 4 v0 @4
  v4: bool = lt_s 0:i32, v3
  jump b2(v4)
b2(v5: bool):
  branch v5, b3, b4 @5
b3:
  store global size 4 align 4 v0, 1:i32 @6
  jump b5
b4:
  jump b5
b5:
  return
}
after
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: bool = lt_s 0:i32, v1
  branch v2, b1, b4 @3
b1:
  v3: i32 = load global size 4 align 4 v0 @4
  v4: bool = lt_s 0:i32, v3
  jump b2(v4)
b2(v5: bool):
  branch v5, b3, b4 @5
b3:
  store global size 4 align 4 v0, 1:i32 @6
  jump b4
b4:
  return
}
*/
