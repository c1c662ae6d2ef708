kernel void k(volatile global int *a) { volatile int kept = 1; *a = kept; }
/* before
function "k" exported always_inline @0 {
  s0 = slot "kept" size 4 align 4 @2
b0(v0 "a": ptr):
  store private size 4 align 4 volatile s0, 1:i32 @2
  v1: i32 = load private size 4 align 4 volatile s0 @3
  store global size 4 align 4 volatile v0, v1 @4
  return
}
after
function "k" exported always_inline @0 {
  s0 = slot "kept" size 4 align 4 @2
b0(v0 "a": ptr):
  store private size 4 align 4 s0, 1:i32 @2
  v1: i32 = load private size 4 align 4 s0 @3
  store global size 4 align 4 volatile v0, v1 @4
  return
}
*/
