kernel void k(global int *a, int n) { int x = *a; barrier(CLK_GLOBAL_MEM_FENCE); barrier(CLK_GLOBAL_MEM_FENCE); a[get_global_id(0) + 1] = x; }
/* before
function "entry$" internal -> i32 {
b0:
  v0: i32 = restore 0
  arrive false, 2:i32 mask true @5
  save 0 v0
  return 2:i32
}
after
function "entry$" internal -> i32 {
b0:
  v0: i32 = restore 0
  arrive false, 2:i32 mask true @5
  return 2:i32
}
*/
