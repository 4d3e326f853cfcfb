//! SCXML's includes, events and timers. tests/external compares whole charts with an interpreter.

use crate::support::Scratch;
use crate::{assert_covered, assert_imports, assert_warns};

#[test]
fn an_included_file_stands_in_its_place() {
    let include = |name: &str| {
        format!(r#"<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{name}"/>"#)
    };
    let scratch = Scratch::new();
    scratch.write(
        "m.scxml",
        format!("<scxml><state id='P'>{}</state></scxml>", include("parts/a.xml")),
    );
    scratch.write("parts/a.xml", format!("<state id='A'>{}</state>", include("go.xml")));
    scratch
        .write("parts/go.xml", "\n<transition event='go' target='P'><log expr='1'/></transition>");
    let run = scratch.tspec(&["import", "m.scxml"]).succeeds().says("go.xml:2:");
    assert!(run.stdout.contains("A -> P on go"), "{}", run.stdout);
    scratch.write("parts/go.xml", format!("<onentry>{}</onentry>", include("go.xml").repeat(2)));
    assert_ne!(scratch.tspec(&["import", "m.scxml"]).status, 0);
}

#[test]
fn an_event_knows_its_own_name() {
    let text = r#"<scxml><state id="A"><transition event="key" cond="_event.name == 'key.up'" target="B">
        <assign location="last" expr="_event.name"/></transition></state><state id="B"/></scxml>"#;
    assert_imports("m.scxml", text, &[r#"A -> B on key_up do last = "key.up" }"#]);
}

#[test]
fn a_raised_event_is_sent_by_a_test_where_nothing_raises_it() {
    let text = r#"<scxml><state id="A"><transition event="go" target="B"><raise event="next"/></transition></state>
        <state id="B"><transition event="next" target="C"/></state>
        <state id="C"><transition event="next" target="A"/></state></scxml>"#;
    assert_imports("m.scxml", text, &["A -> C on go C -> A on next }"]);
    assert_covered("m.scxml", text, 2);
}

#[test]
fn a_call_brings_the_inputs_of_the_eventless_transitions_after_it() {
    let text = r#"<scxml><state id="A"><transition event="go" target="Check"/></state>
        <state id="Check"><transition cond="valid" target="B"/><transition target="A"/></state><state id="B"/></scxml>"#;
    assert_imports("m.scxml", text, &["A -> B on go when valid A -> A on go when not valid }"]);
}

#[test]
fn what_has_no_place_in_a_machine_is_named() {
    let text = r#"<scxml xmlns:my="urn:my"><state id="A">
        <invoke src="x"/>
        <my:behaviour/><my:editorinfo/>
        <transition event="go"><send event="inner" namelist="x"/></transition>
        <transition event="inner"><foreach array="all" item="x"/></transition>
        <transition event="again"><send event="inner" targetexpr="peer"/></transition>
        <transition event="error.*" target="B"/></state>
        <final id="B"><donedata/></final></scxml>"#;
    let named = [
        "<invoke>",
        "<behaviour>",
        "data of this event",
        "<foreach",
        "<send",
        "interpreter",
        "<donedata>",
    ];
    for (line, words) in (2..).zip(named) {
        assert_warns("m.scxml", text, line, words);
    }
}

#[test]
fn a_timer_that_is_cancelled_on_exit_needs_no_warning() {
    let text = r#"<scxml><state id="A"><onentry><send id="t" event="late.one" delayexpr="'2s'"/></onentry>
        <onexit><cancel sendid="t"/></onexit><transition event="stop late" target="B"/></state><state id="B"/></scxml>"#;
    let run =
        Scratch::new().write("m.scxml", text).tspec(&["import", "m.scxml", "--strict"]).succeeds();
    assert!(run.stdout.contains("A -> B on wait(2s)"), "{}", run.stdout);
}
