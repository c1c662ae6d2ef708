use clarify_ir::{Function, Module, verify, verify_function};

fn refusal(text: &str) -> String {
    verify(&text.parse::<Module>().unwrap()).unwrap_err().message
}

fn body_refusal(body: &str) -> String {
    refusal(&format!("function \"f\" internal {{\nb0(vi: i32, vf: f32, vp: ptr, vb: bool):\n{body}\nreturn\n}}"))
}

#[test]
fn operations_refuse_the_wrong_types() {
    for inst in [
        "v: i32 = add vi, 1:i64",
        "v: f32 = add vf, vf",
        "v: bool = add vb, vb",
        "v: i32 = sqrt vi",
        "v: bool = eq vf, vf",
        "v: bool = trunc vi",
        "v: i64 = bitcast vi",
        "v: i32 = select vi, vi, vi",
        "v: ptr = offset 4 vp, vi",
        "v: i64 = query local_id 3",
        "v: bool = load global size 1 align 1 vp",
        "v: i64 = load global size 4 align 4 vp",
        "store global size 8 align 4 vp, vi, vf",
        "v: f32 = atomic add global size 4 align 4 vp, vi, vi, vf",
        "check image_read_outside vb, vp",
        "write var0 vi",
    ] {
        assert!(body_refusal(inst).starts_with("the types do not suit the operation"), "{inst}");
    }
}

#[test]
fn broken_bodies_are_refused() {
    for (body, message) in [
        ("jump b1(vf)\nb1(v: i32):", "the arguments do not match the block's parameters, in b0 at `jump b1(v1)`"),
        ("branch vi, b1, b1\nb1:", "a condition must be a bool"),
        ("branch vb, b0, b1\nb1:", "an edge leads to the entry"),
        ("return vi\nb1:", "the values do not match the function's results"),
        ("branch vb, b1, b2\nb1:\nv: i32 = clz vi\njump b2\nb2:\nbarrier v", "a definition does not dominate its use"),
        ("call fn0 vi", "the call does not match its callee"),
        ("call fn1", "the callee does not exist"),
        ("store private size 4 align 4 s0, vi", "the slot does not exist"),
        ("store global size 4 align 4 g0, vi", "the global does not exist"),
        ("barrier vi guard vi", "a guard must be an i32 on an access"),
        ("barrier vi mask vi", "a mask must be a bool"),
    ] {
        let refusal = body_refusal(body);
        assert!(refusal.starts_with(message), "{body}: {refusal}");
    }
}

#[test]
fn broken_modules_are_refused() {
    for (text, message) in [
        ("g0 = global \"g\" internal constant size 1 align 1 bytes \"0000\"", "the initial value is larger"),
        ("g0 = global \"g\" internal constant size 8 align 8 pointer 4 g0 0", "a pointer lies outside"),
        ("function \"f\" imported builtin \"f\"(int) -> void {\nb0:\n}", "the built-in differs"),
        ("function \"k\" exported {\nb0(v: i32):\nreturn\n}\nkernel \"k\" fn0 {\n}", "the kernel's parameters differ"),
    ] {
        assert!(refusal(text).starts_with(message), "{text}");
    }
}

#[test]
fn an_alias_must_be_resolved() {
    let text = "function \"f\" internal -> i32 {\nb0(v0: i32):\nv1: i32 = clz v0\nreturn v1\n}";
    let mut function: Function = text.parse().unwrap();
    let inst = function.blocks[function.entry].insts.remove(0);
    function.replace(function.insts[inst].results[0], function.params()[0]);
    assert!(verify_function(&function, None).unwrap_err().message.starts_with("an operand is an alias"));
    function.resolve_aliases();
    verify_function(&function, None).unwrap();
}
