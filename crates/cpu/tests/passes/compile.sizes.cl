kernel void k(global int *a, int n) { *a = get_max_sub_group_size(); }
/* before
function "get_max_sub_group_size()" internal always_inline -> i32 builtin "get_max_sub_group_size"() -> uint {
b0:
  v0: i64 = query max_sub_group_size 0
  v1: i32 = trunc v0
  return v1
}
after
function "get_max_sub_group_size()" internal always_inline -> i32 builtin "get_max_sub_group_size"() -> uint {
b0:
  v0: i32 = trunc 4:i64
  return v0
}
*/
