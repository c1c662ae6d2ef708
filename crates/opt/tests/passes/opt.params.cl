kernel void k(global int *a, int n) { int x = n; for (int i = 0; i < *a; i++) x = x;
    *a = x; }
/* before
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  jump b1(v1, 0:i32)
b1(v2 "x": i32, v3 "i": i32):
  v4: i32 = load global size 4 align 4 v0 @3
  v5: bool = lt_s v3, v4
  branch v5, b2, b4 @4
b2:
  jump b3
b3:
  v6 "i": i32 = add v3, 1:i32
  jump b1(v2, v6)
b4:
  store global size 4 align 4 v0, v2 @5
  return
}
after
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  jump b1(0:i32)
b1(v2 "i": i32):
  v3: i32 = load global size 4 align 4 v0 @3
  v4: bool = lt_s v2, v3
  branch v4, b2, b4 @4
b2:
  jump b3
b3:
  v5 "i": i32 = add v2, 1:i32
  jump b1(v5)
b4:
  store global size 4 align 4 v0, v1 @5
  return
}
*/
