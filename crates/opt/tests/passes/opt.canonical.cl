kernel void k(global int *a, int n) { if (n) goto inside; while (*a) { a[1] = 1; inside: a[2] = 2; } }
/* before
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: bool = ne v1, 0:i32
  branch v2, b3, b1 @3
b1:
  v3: i32 = load global size 4 align 4 v0 @4
  v4: bool = ne v3, 0:i32
  branch v4, b2, b4 @4
b2:
  v5: ptr = offset 1 v0, 4:i64
  store global size 4 align 4 v5, 1:i32 @5
  jump b3
b3:
  v6: ptr = offset 1 v0, 8:i64
  store global size 4 align 4 v6, 2:i32 @6
  jump b1
b4:
  return
}
after
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: bool = ne v1, 0:i32
  branch v2, b2(0:i32), b1 @3
b1:
  jump b2(1:i32)
b2(v3: i32):
  jump b3(v3)
b3(v4: i32):
  v5: bool = eq v4, 0:i32
  branch v5, b4, b5
b4:
  v6: ptr = offset 1 v0, 8:i64
  store global size 4 align 4 v6, 2:i32 @6
  jump b8(1:i32)
b5:
  jump b6
b6:
  v7: i32 = load global size 4 align 4 v0 @4
  v8: bool = ne v7, 0:i32
  branch v8, b7, b9 @4
b7:
  v9: ptr = offset 1 v0, 4:i64
  store global size 4 align 4 v9, 1:i32 @5
  jump b8(0:i32)
b8(v10: i32):
  jump b3(v10)
b9:
  return
}
*/
