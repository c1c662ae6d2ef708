use clarify_ir::{Module, link, verify};
use expect_test::expect;

use crate::module;

fn returning(linkage: &str, value: &str) -> Module {
    module(&format!("function \"f$(int)\" {linkage} -> {} {{\nb0:\nreturn {value}\n}}", &value[2..]))
}

#[test]
fn definitions_take_the_place_of_declarations() {
    let user = module(
        r#"g0 = global "table" imported constant size 0 align 4
        fn0 = function "missing" imported {
        }
        fn1 = function "address" imported -> ptr {
        }"#,
    );
    let library = module(
        r#"g0 = global "own" internal constant size 8 align 8 pointer 0 g1 4
        g1 = global "table" exported constant size 8 align 4
        fn0 = function "address" exported -> ptr {
        b0:
          call fn1
          return g0
        }
        fn1 = function "missing" internal {
        b0:
          return
        }
        kernel "missing" fn1 {
        }"#,
    );
    let linked = link(vec![user, library]).unwrap();
    verify(&linked).unwrap();
    expect![[r#"
        g0 = global "table" exported constant size 8 align 4
        g1 = global "own" internal constant size 8 align 8 pointer 0 g0 4
        fn0 = function "missing" imported {
        b0:
        }
        fn1 = function "address" exported -> ptr {
        b0:
          call fn2 ; "missing"
          return g1
        }
        fn2 = function "missing" internal {
        b0:
          return
        }
        kernel "missing" fn2 {
        }
    "#]]
    .assert_eq(&linked.to_string());
}

#[test]
fn weak_definitions_give_way() {
    for (first, second, winner) in [("weak", "exported", "2"), ("exported", "weak", "1"), ("weak", "weak", "1")] {
        let linked = link(vec![returning(first, "1:i32"), returning(second, "2:i32")]).unwrap();
        assert_eq!(linked.functions.len(), 1);
        assert!(linked.to_string().contains(&format!("return {winner}:i32")));
    }
}

#[test]
fn a_conflict_names_the_symbol_and_changes_nothing() {
    let mut first = returning("exported", "1:i32");
    let before = first.to_string();
    let mut refusal = |other| first.absorb(other).unwrap_err().to_string();
    assert_eq!(refusal(returning("exported", "2:i32")), "'f' is defined more than once");
    assert_eq!(refusal(returning("weak", "2:i64")), "'f' is declared with different types");
    assert_eq!(first.to_string(), before);
}
