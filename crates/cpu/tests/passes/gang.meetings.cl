kernel void k(global int *a, int n) { sub_group_barrier(CLK_LOCAL_MEM_FENCE); }
/* before
function "entry$" internal {
b0:
  meet 1:i32 mask true @3
  return
}
after
function "entry$" internal {
b0:
  v0: bool = xor true, true @3
  v1: bool = and true, v0 @3
  v2: bool = any v1 @3
  v3: i64 = lane @3
  v4: i32 = trunc v3 @3
  v5: i32 = select v1, v4, -1:i32 @3
  v6: i32 = fold sub_group all min_u v5 @3
  check sub_group_incomplete v2, v6 mask true @3
  return
}
*/
