kernel void k(global int *a, int n) { int sum = 0; for (int i = 0; i < n; i++) sum += i; *a = sum; }
/* before
function "k" exported @0 {
  var0 = variable ptr
  var1 = variable i32
  var2 = variable i32
  var3 = variable i32
b0(v0: ptr, v1: i32):
  write var0 v0
  write var1 v1
  write var2 0:i32
  write var3 0:i32
  jump b1
b1:
  v2: i32 = read var3
  v3: i32 = read var1
  v4: bool = lt_s v2, v3
  branch v4, b2, b4 @3
b2:
  v5: i32 = read var3
  v6: i32 = read var2
  v7: i32 = add v6, v5
  write var2 v7
  jump b3
b3:
  v8: i32 = read var3
  v9: i32 = add v8, 1:i32
  write var3 v9
  jump b1
b4:
  v10: i32 = read var2
  v11: ptr = read var0
  store global size 4 align 4 v11, v10 @4
  return
}
after
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  jump b1(0:i32, 0:i32)
b1(v2 "sum": i32, v3 "i": i32):
  v4: bool = lt_s v3, v1
  branch v4, b2, b4 @3
b2:
  v5 "sum": i32 = add v2, v3
  jump b3
b3:
  v6 "i": i32 = add v3, 1:i32
  jump b1(v5, v6)
b4:
  store global size 4 align 4 v0, v2 @4
  return
}
*/
