//! Requirements ontologies. The ontology that `gen` writes is read by an OWL parser in `tests/external`.

use crate::support::{self, Scratch};
use crate::{assert_holds, import};

const UART: &str = include_str!("inputs/uart.ofn");

#[test]
fn classes_become_tags_and_individuals_requirements_and_actions() {
    let run = import("uart.ofn", UART).says("`SRS-441` is imported with no formal part");
    insta::assert_snapshot!("uart_ontology", run.stdout);
}

#[test]
fn a_strategy_works_on_an_ontology() {
    let strategy = "use \"uart.tspec\"
        strategy dead { when r: Requirement where r is deactivateUART when a: Action where a is TransmissionService
                        then after r call a expect result != ok }";
    let scratch = Scratch::with_spec(strategy);
    scratch.write("uart.tspec", import("uart.ofn", UART).stdout);
    let text = scratch.tspec(&["gen", "spec.tspec", "--only", "init"]).succeeds().stdout;
    assert_holds(
        &text,
        &[
            "1. parity = -1",
            "1. parity = 3",
            "1. result is parityError 2. result is one of [parityError, ok]; result is not ok",
        ],
    );
}

#[test]
fn an_ontology_cut_short_anywhere_is_refused() {
    let scratch = Scratch::new();
    for end in (0..UART.len() - 2).step_by(97) {
        scratch.write("cut.ofn", &UART[..end]).tspec(&["import", "cut.ofn"]).exits(1).says("E091");
    }
    scratch
        .write("deep.ofn", "Ontology(".repeat(100_000))
        .tspec(&["import", "deep.ofn"])
        .exits(2)
        .says("nested");
}

#[test]
fn requirements_come_back_from_the_ontology_that_gen_writes() {
    let spec =
        "requirement #A refines #B { \"Say \\\"\\\\\\\" twice.\" } requirement #B { \"Top.\" }
                suite \"S\" { test \"t\" covers #A { wait 1s } }";
    let written =
        Scratch::with_spec(spec).tspec(&["gen", "spec.tspec", "--emit", "owl"]).succeeds();
    assert_holds(
        &import("tests.ofn", written.stdout).stdout,
        &[r#"#A refines #B { "Say \"\\\" twice." }"#],
    );
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn an_ontology_of_something_else_holds_no_requirements() {
    let path = support::data().join("requirements/owl/family.ofn");
    support::tspec(&["import".as_ref(), path.as_os_str()]).exits(1).says("holds no requirements");
}
