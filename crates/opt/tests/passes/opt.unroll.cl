kernel void k(global int *a, int n) { int t[2]; for (int i = 0; i < 2; i++) t[i] = a[i]; *a = t[0] * t[1]; }
/* before
function "k" exported @0 {
  s0 = slot "t" size 8 align 4 @3
b0(v0 "a": ptr, v1 "n": i32):
  observe declare 0 s0
  jump b1(0:i32)
b1(v2 "i": i32):
  v3: bool = lt_s v2, 2:i32
  branch v3, b2, b3 @4
b2:
  v4: i64 = sext v2
  v5: ptr = offset 4 v0, v4
  v6: i32 = load global size 4 align 4 v5 @5
  v7: ptr = offset 4 s0, v4
  store private size 4 align 4 v7, v6 @6
  v8 "i": i32 = add v2, 1:i32
  jump b1(v8)
b3:
  v9: i32 = load private size 4 align 4 s0 @7
  v10: ptr = offset 1 s0, 4:i64
  v11: i32 = load private size 4 align 4 v10 @8
  v12: i32 = mul v9, v11
  store global size 4 align 4 v0, v12 @9
  return
}
after
function "k" exported @0 {
  s0 = slot "t" size 8 align 4 @3
b0(v0 "a": ptr, v1 "n": i32):
  observe declare 0 s0
  jump b1(0:i32)
b1(v2 "i": i32):
  jump b2(v2)
b2(v3 "i": i32):
  v4: bool = lt_s v3, 2:i32
  branch v4, b3, b10 @4
b3:
  v5: i64 = sext v3
  v6: ptr = offset 4 v0, v5
  v7: i32 = load global size 4 align 4 v6 @5
  v8: ptr = offset 4 s0, v5
  store private size 4 align 4 v8, v7 @6
  v9 "i": i32 = add v3, 1:i32
  jump b4(v9)
b4(v10 "i": i32):
  v11: bool = lt_s v10, 2:i32
  branch v11, b5, b10 @4
b5:
  v12: i64 = sext v10
  v13: ptr = offset 4 v0, v12
  v14: i32 = load global size 4 align 4 v13 @5
  v15: ptr = offset 4 s0, v12
  store private size 4 align 4 v15, v14 @6
  v16 "i": i32 = add v10, 1:i32
  jump b6(v16)
b6(v17 "i": i32):
  v18: bool = lt_s v17, 2:i32
  branch v18, b7, b10 @4
b7:
  v19: i64 = sext v17
  v20: ptr = offset 4 v0, v19
  v21: i32 = load global size 4 align 4 v20 @5
  v22: ptr = offset 4 s0, v19
  store private size 4 align 4 v22, v21 @6
  v23 "i": i32 = add v17, 1:i32
  jump b8(v23)
b8(v24 "i": i32): unroll never
  v25: bool = lt_s v24, 2:i32
  branch v25, b9, b10 @4
b9:
  v26: i64 = sext v24
  v27: ptr = offset 4 v0, v26
  v28: i32 = load global size 4 align 4 v27 @5
  v29: ptr = offset 4 s0, v26
  store private size 4 align 4 v29, v28 @6
  v30 "i": i32 = add v24, 1:i32
  jump b8(v30)
b10:
  v31: i32 = load private size 4 align 4 s0 @7
  v32: ptr = offset 1 s0, 4:i64
  v33: i32 = load private size 4 align 4 v32 @8
  v34: i32 = mul v31, v33
  store global size 4 align 4 v0, v34 @9
  return
}
*/
