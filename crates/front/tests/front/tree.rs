//! What the typed tree tells the later stages.

use clarify_front::tree::{Data, ExprKind, Linkage, Relocation, StmtKind, Storage, Tree, Unroll, VariableId};

use crate::compile_for;

#[track_caller]
fn tree(source: &str) -> Tree {
    let unit = compile_for("cl1.2-max", "", source);
    assert!(!unit.has_errors(), "{:#?}", unit.diagnostics);
    unit.tree
}

fn variable(tree: &Tree, name: &str) -> VariableId {
    tree.variables.iter().find(|(_, variable)| &*variable.name == name).unwrap().0
}

fn data(tree: &Tree, name: &str) -> Data {
    let variable = &tree[variable(tree, name)];
    let Storage::Static { data: Some(mut data), .. } = variable.storage.clone() else { panic!("{variable:?}") };
    data.bytes.resize(tree.types.size(variable.ty) as usize, 0);
    data
}

#[test]
fn static_initialisers_become_bytes() {
    let cases: [(&str, &[u8]); 11] = [
        ("constant char x[] = {1, [3] = 2, 3, [1] = -1};", &[1, 255, 0, 2, 3]),
        ("constant char x[3][2] = {1, 2, {3}, 4};", &[1, 2, 3, 0, 4, 0]),
        ("constant char x[2][2] = {1, 2, 3, 4, [1] = {5}};", &[1, 2, 5, 0]),
        ("constant char x[][2] = {[0 ... 1][1] = 7, 8};", &[0, 7, 0, 7, 8, 0]),
        (
            "constant struct { char a[3]; short b; } x[] = {\"ab\", 258, {.b = 1}};",
            &[97, 98, 0, 0, 2, 1, 0, 0, 0, 0, 1, 0],
        ),
        ("constant struct { union { char a; short b; }; char c; } x = {.b = 257, 5};", &[1, 1, 5, 0]),
        ("constant uchar3 x[] = {1, (uchar3)((uchar2)(2, 3).yx, 4) * (uchar)2};", &[1, 1, 1, 0, 6, 4, 8, 0]),
        ("constant char2 x = (char2)true;", &[255, 255]),
        ("constant float y[] = {1, -2}; constant float x = y[1] / 4;", &(-0.5f32).to_le_bytes()),
        ("constant uchar4 x = as_uchar4(0x04030201).wzyx;", &[4, 3, 2, 1]),
        ("typedef struct { char a, b; } S; constant S x[] = {(S){1, 2}, {3}};", &[1, 2, 3, 0]),
    ];
    for (source, bytes) in cases {
        assert_eq!(data(&tree(source), "x").bytes, bytes, "{source}");
    }
}

#[test]
fn addresses_become_relocations() {
    let tree = tree("constant struct { int a, b[3]; } s[2] = {0}; constant int *constant x[] = {0, &s[1].b[2] - 1};");
    assert_eq!(data(&tree, "x").relocations, [Relocation { offset: 8, target: variable(&tree, "s"), addend: 24 }]);
}

#[test]
fn calls_resolve_to_one_form() {
    let cases = [
        ("max(f, 0)", "max(float, float)"),
        ("max(1, 1u)", "max(uint, uint)"),
        ("sqrt(1)", "sqrt(float)"),
        ("pow(f, 2.0)", "pow(double, double)"),
        ("max((float4)f, 0)", "max(float4, float)"),
        ("min((char)1, 1)", "min(int, int)"),
        ("atomic_add(p, 1)", "atomic_add(volatile global uint *, uint)"),
        ("get_global_id(0)", "get_global_id(uint)"),
    ];
    for (call, form) in cases {
        let tree = tree(&format!("size_t get_global_id(uint); kernel void k(float f, global uint *p) {{ {call}; }}"));
        let called = tree.builtins.values().map(|builtin| tree.types.overload_name(&builtin.name, &builtin.params));
        assert_eq!(called.collect::<Vec<_>>(), [form]);
    }
}

#[test]
fn declarations_of_one_function_merge() {
    let tree = tree(
        "inline int a(void) { return 1; } inline int b(void) { return 1; } int b(); static int c(void); int c(void);
        __attribute__((overloadable)) int d(int); __attribute__((overloadable)) int d(global float2 *);",
    );
    let functions: Vec<_> = tree.functions.values().map(|it| (&*it.link_name, it.linkage, it.body.is_some())).collect();
    let expected = [
        ("a", Linkage::Inline, true),
        ("b", Linkage::External, true),
        ("c", Linkage::Internal, false),
        ("d(int)", Linkage::External, false),
        ("d(global float2 *)", Linkage::External, false),
    ];
    assert_eq!(functions, expected);
}

#[test]
fn kernel_parameters_keep_their_written_type_names() {
    let tree = tree(
        "typedef float real; struct s { int a; }; enum e { E };
        kernel void k(global const unsigned int *a, real b, constant struct s c[], enum e d, write_only image2d_t e) {}",
    );
    let names: Vec<_> = tree.kernels().flat_map(|(_, kernel)| &kernel.params).map(|param| &*param.type_name).collect();
    assert_eq!(names, ["uint*", "real", "struct s*", "enum e", "image2d_t"]);
}

#[test]
fn pragmas_reach_only_what_they_govern() {
    let tree = tree(
        "void f(float x) {
            {
                #pragma OPENCL FP_CONTRACT OFF
                #pragma unroll 4
                while (x * x) while (x);
            }
            __attribute__((opencl_unroll_hint)) do; while (x * x);
        }",
    );
    let contracts = tree.exprs.values().filter_map(|expr| match expr.kind {
        ExprKind::Binary { contract, .. } => Some(contract),
        _ => None,
    });
    assert_eq!(contracts.collect::<Vec<_>>(), [false, true]);
    let hints = tree.stmts.values().filter_map(|stmt| match stmt.kind {
        StmtKind::Loop(repeat) => Some(repeat.unroll),
        _ => None,
    });
    assert_eq!(hints.collect::<Vec<_>>(), [Unroll::Unspecified, Unroll::By(4), Unroll::Full]);
}
