kernel void k(global int *a, int n) { *a = (n + 1) * (n + 1) + 2 * 3; }
/* before
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: i32 = add v1, 1:i32
  v3: i32 = add v1, 1:i32
  v4: i32 = mul v2, v3
  v5: i32 = mul 2:i32, 3:i32
  v6: i32 = add v4, v5
  store global size 4 align 4 v0, v6 @3
  return
}
after
function "k" exported @0 {
b0(v0 "a": ptr, v1 "n": i32):
  v2: i32 = add v1, 1:i32
  v3: i32 = mul v2, v2
  v4: i32 = add v3, 6:i32
  store global size 4 align 4 v0, v4 @3
  return
}
*/
