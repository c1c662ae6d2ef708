kernel void k(global int *a, int n) { for (int i = 0; i < n; i++) barrier(CLK_LOCAL_MEM_FENCE); }
/* before
function "entry$" internal {
b0:
  v0 "n": i32 = argument 8
  jump b1(0:i32)
b1(v1 "i": i32):
  v2: bool = lt_s v1, v0
  branch v2, b2, b3 @3
b2:
  barrier 1:i32 @4
  v3 "i": i32 = add v1, 1:i32
  jump b1(v3)
b3:
  return
}
after
function "entry$" internal {
b0:
  v0 "n": i32 = argument 8
  jump b1(0:i32, 0:i32)
b1(v1 "i": i32, v2: i32):
  v3: i32 = add v2, 1:i32
  v4: bool = lt_s v1, v0
  branch v4, b2, b3 @3
b2:
  v5: i32 = mul 0:i32, 65539:i32
  v6: i32 = add v5, v3
  v7: i32 = shl v6, 3:i32
  v8: i32 = add v7, 1:i32
  barrier 1:i32, v8 @4
  v9 "i": i32 = add v1, 1:i32
  jump b1(v9, v3)
b3:
  return
}
*/
