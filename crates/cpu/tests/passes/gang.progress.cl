kernel void k(global int *a, int n) { while (atomic_or(a, 0) == get_sub_group_id()); }
/* before
function "entry$" internal {
b0:
  v0 "a": ptr = argument 312
  jump b1(true, undef:bool, false)
b1(v1: bool, v2: bool, v3: bool):
  v4: i32 = atomic or global size 4 align 1 v0, 0:i32, 256:i32, 0:i32 mask v1 @3
  v5: i64 = position 8 @4
  v6: i64 = position 7 @4
  v7: i64 = add v5, v6 @4
  v8: i64 = position 6 @4
  v9: i64 = mul v7, 8:i64 @4
  v10: i64 = add v8, v9 @4
  v11: i64 = shr_u v10, 2:i64 @4
  v12: i32 = trunc v11 @4
  v13: bool = eq v4, v12
  v14: bool = xor v13, true
  v15: bool = and v1, v13
  v16: bool = and v1, v14
  v17: bool = or v3, v16
  jump b2
b2:
  v18: bool = any v15
  branch v18, b3, b4
b3:
  jump b1(v15, v15, v17)
b4:
  return
}
after
function "entry$" internal {
b0:
  v0 "a": ptr = argument 312
  jump b1(true, undef:bool, false, 0:i32)
b1(v1: bool, v2: bool, v3: bool, v4: i32):
  v5: i32 = add v4, 1:i32
  v6: i32 = rem_u v5, 64:i32
  v7: bool = eq v6, 0:i32
  branch v7, b2, b3
b2:
  yield
  jump b3
b3:
  v8: i32 = atomic or global size 4 align 1 v0, 0:i32, 256:i32, 0:i32 mask v1 @3
  v9: i64 = position 8 @4
  v10: i64 = position 7 @4
  v11: i64 = add v9, v10 @4
  v12: i64 = position 6 @4
  v13: i64 = mul v11, 8:i64 @4
  v14: i64 = add v12, v13 @4
  v15: i64 = shr_u v14, 2:i64 @4
  v16: i32 = trunc v15 @4
  v17: bool = eq v8, v16
  v18: bool = xor v17, true
  v19: bool = and v1, v17
  v20: bool = and v1, v18
  v21: bool = or v3, v20
  jump b4
b4:
  v22: bool = any v19
  branch v22, b5, b6
b5:
  jump b1(v19, v19, v21, v5)
b6:
  return
}
*/
