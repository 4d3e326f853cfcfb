//! `use`, and several files in one run.

use crate::support::Scratch;

#[test]
fn names_pass_through_use_and_a_shared_file_loads_once() {
    let scratch = Scratch::new();
    scratch.write(
        "lib/base.tspec",
        "use std.ints  action f(x: U8) -> (y: Int)  factors Shared for f {}",
    );
    scratch.write(
        "a.tspec",
        "use \"lib/base.tspec\"  requirement #A for f { when x > 9 then y == 1 }  type Byte = U8",
    );
    scratch.write("b.tspec", "use \"./lib/../lib/base.tspec\"  requirement #B for f { when x <= 9 then y == 2 }  type Byte = Bool");
    let suites = scratch.tspec(&["gen", ".", "--emit", "json"]).succeeds().json()["suites"].take();
    let names: Vec<_> =
        suites.as_array().unwrap().iter().map(|suite| suite["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["Shared", "f"]);
    for test in suites[0]["tests"].as_array().unwrap() {
        let expected = if test["row"]["x"].as_i64() > Some(9) { "y == 1" } else { "y == 2" };
        assert_eq!(test["steps"][0]["expect"][0]["text"], expected);
    }
}

#[test]
fn a_file_does_not_see_what_it_does_not_use() {
    let scratch = Scratch::new();
    scratch
        .write("a.tspec", "const N = 1")
        .write("b.tspec", "use std.ints.U8  const M: U8 = N  type T = U16");
    scratch
        .tspec(&["check", "."])
        .exits(1)
        .says("unknown name `N`")
        .says("unknown type `U16`")
        .says("2 errors");
}

#[test]
fn a_name_that_two_used_files_declare_is_ambiguous() {
    let scratch = Scratch::with_spec("use \"a.tspec\"  use \"b.tspec\"  const M = N");
    scratch.write("a.tspec", "const N = 1").write("b.tspec", "const N = 2");
    scratch.tspec(&["check", "spec.tspec"]).exits(1).says("E0203");
}
