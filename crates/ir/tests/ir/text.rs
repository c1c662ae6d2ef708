use clarify_ir::{Function, Module};

use crate::module;

const EVERY_FORM: &str = r#"g0 = global "ta\"ble\n} ; é" internal constant size 16 align 8 bytes "01ff" pointer 8 g0 -1 @9
g1 = global "tile" internal local size 64 align 4
fn0 = function "fetch" imported -> f32, f32 builtin "fetch"(read_only image2d_t, sampler_t, *global void, event_t) -> float2 {
b0(v0: ptr, v1: i32, v2: i32, v3: ptr, v4: i64):
}
fn1 = function "k" exported noinline @0 {
  s0 = slot "copy" size 4 align 4 @1
  var0 = variable i32
b0(v0: ptr, v1: i32, v2: i32, v3: ptr, v4: i8, v5: i8, v6: ptr):
  v7: i64 = query global_id 2
  v8: ptr = offset 4 v3, v7
  v9: f32, v10: f32 = load global size 8 align 8 volatile trusted v8 guard 1:i32 mask true @2
  v11: bool = flt v9, -1.5e-20:f32
  write var0 unwritten@4:i32
  branch v11, b1, b2(0x7fc00001:f32) @3
b1:
  v12: f32, v13: f32 = call fn0 v0, v1, v2, g1, undef:i64 @5 ; "fetch"
  v14: f32 = mul_add v12, inf:f32, -0.0:f32
  jump b2(v14)
b2(v15: f32): unroll 4
  store private size 4 align 4 s0, v15
  v16: i32 = read var0
  v17: i32 = atomic compare_exchange local size 4 align 4 g1, 0:i32, 1:i32, v16, -7:i32
  v18: f64 = float_resize 0x3c00:f16
  v19: bool = entered
  v20: bool = any v19
  check rule 0 0 v20 @6
  save 3 v17
  barrier 1:i32
  branch v20, b2(v15), b3
b3:
  return
}
kernel "k" fn1 required_size 8 1 1 attributes "reqd_work_group_size(8,1,1)" @0 {
  param "picture" "image2d_t" image image2d_t read_only @7
  param "sampler" "sampler_t" sampler
  param "data" "float*" pointer global 4 const restrict volatile
  param "pair" "char2" numbers i8 2 size 2
  param "options" "struct options" aggregate size 12 align 4
}
"#;

#[test]
fn every_form_reads_back() {
    assert_eq!(module(EVERY_FORM).to_string(), EVERY_FORM);
}

#[test]
fn printing_renumbers_and_drops_unreachable_blocks() {
    let text = "function \"f\" internal -> i32 {\nbegin(vx: i32):\n jump by\nbx:\n return 0:i32\nby:\n return vx\n}";
    let printed = "function \"f\" internal -> i32 {\nb0(v0: i32):\n  jump b1\nb1:\n  return v0\n}\n";
    assert_eq!(text.parse::<Function>().unwrap().to_string(), printed);
}

#[test]
fn bad_text_is_refused_with_its_line() {
    for (body, message) in [
        ("b0:\n return v1\n}", "line 3: `v1` is not defined above"),
        ("b0:\n jump b1\n}", "line 1: the block `b1` is never defined"),
        ("b0:\n v0: i32 = sum 1:i32\n}", "line 3: `sum` is no operation"),
        ("b0(v0: i32, v0: i32):\n}", "line 2: `v0` is defined twice"),
        ("b0:\n return 1.5:i32\n}", "line 3: `1.5` is no i32"),
        ("b0:\n}", "line 1: the last block has no terminator"),
        ("b0:\n return", "line 3: the text ends too soon"),
    ] {
        let error = format!("function \"f\" internal {{\n{body}").parse::<Module>().err().unwrap();
        assert_eq!(error.to_string(), message);
    }
}
