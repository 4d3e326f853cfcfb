//! What expressions mean, and what the oracle expects of a call.

use serde_json::{Value, json};

use crate::support::{Scratch, generate};

/// The checks of each step of a spec's last suite's first test.
fn checks(spec: &str) -> Vec<Vec<String>> {
    let suites = generate(spec, &["--only", "S"]);
    let texts = |step: &Value| {
        step["expect"]
            .as_array()
            .unwrap()
            .iter()
            .map(|check| check["text"].as_str().unwrap().to_owned())
            .collect()
    };
    suites[0]["tests"][0]["steps"].as_array().unwrap().iter().map(texts).collect()
}

#[test]
fn constants_have_their_exact_values() {
    for (scalar, written, value) in [
        ("Int", "-7 / 2", "-3"),
        ("Int", "-7 % 2", "-1"),
        ("Int", "1 + 2 * 3 << 1 | 0b1", "15"),
        ("Int", "0xFF & 1_000", "232"),
        ("Float", "1e3", "1000.0"),
        ("Int", "1min / 7s", "8"),
        ("Int", "len(\"한글\\u{1F600}\")", "3"),
        ("Int", "max(1, 5, 3) - abs(-2)", "3"),
        ("Int", "if 1 in [] or 3 not in 1..=2 then 1 else 1 / 0", "1"),
        ("Int", "if false implies false implies false then 1 else 0", "1"),
        ("Int", "bits(0xABCD, 4, 8) + clamp(9, 0, 1)", "189"),
        ("0.0..=9.0 step 0.1", "0.1 + 0.2", "0.3"),
        ("Float", "1 / 4.0", "0.25"),
        ("Duration", "1.5s * 0.5 + 250ms", "1s"),
        ("String", "r#\"a\"\\d\"#", r#""a\"\\d""#),
    ] {
        let spec = format!(
            "use std.ints  action f() -> (y: {scalar})  suite \"S\" {{ test \"t\" {{ call f expect y == ({written}) }} }}"
        );
        assert_eq!(checks(&spec), [[format!("y == {value}")]], "{written}");
    }
}

#[test]
fn keywords_and_any_script_serve_as_names() {
    let spec = "
        action `log in`(type: Bool, state: 0..=1, 입력: [\"가\"]) -> (event: Int, in: Bool, `a-b`: Int)
        suite \"S\" { test \"t\" { call `log in`(state: 1) expect event == state and in and `a-b` > 0 } }";
    assert_eq!(checks(spec), [["event == 1", "in", "`a-b` > 0"]]);
}

const DEVICE: &str = "
    action init(baud: 1..=9 = 5) -> (ok: Bool, handle: Int)
    action write(handle: Int = init.handle, length: 1..=4 = 2) -> (sent: Int, long: Bool = false, alarm: Bool = false)
    requirement #I for init { then ok }
    requirement #B for write { when long then alarm }
    requirement #A for write { when length > 2 then long }
    requirement #C for write { when valid(length) then sent == length else sent == 0 }";

#[test]
fn a_call_gets_its_prerequisite_its_requirements_and_the_defaults_that_remain() {
    let spec = format!(
        "{DEVICE} suite \"S\" {{ test \"t\" {{ call write  call write(length: 3)  call write(length: 9)  call write expect sent > 0 }} }}"
    );
    let expected: [&[&str]; 5] = [
        &["ok"],
        &["sent == 2", "not long", "not alarm"],
        &["long", "alarm", "sent == 3"],
        &["sent == 0"],
        &["sent > 0"],
    ];
    assert_eq!(checks(&spec), expected);
    let steps = &generate(&spec, &["--only", "S"])[0]["tests"][0]["steps"];
    assert_eq!(steps[0]["phase"], "prerequisite");
    assert_eq!(
        steps[2]["inputs"],
        json!({"handle": {"ref": {"step": 0, "output": "handle"}}, "length": 3})
    );
}

#[test]
fn an_id_follows_the_calls_and_not_the_expectations() {
    let id = |step: &str| {
        generate(&format!("{DEVICE} suite \"S\" {{ test \"t\" {{ {step} }} }}"), &["--only", "S"])
            [0]["tests"][0]["id"]
            .take()
    };
    assert_eq!(id("call init expect ok"), id("call init(baud: 5) expect not ok"));
    assert_ne!(id("call init"), id("call init(baud: 6)"));
}

#[test]
fn a_spec_reads_the_same_however_it_was_saved() {
    let spec = "/// Twö\n/// lines.\nfactors F {\n    factor 값: [\"a\nb\", \"c\"] // note\n}\n";
    let expected = generate(spec, &[]);
    let utf16: Vec<u8> =
        format!("\u{feff}{spec}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let decomposed = spec.replace('값', "\u{1100}\u{1161}\u{11b9}");
    for saved in [
        format!("\u{feff}{spec}").into_bytes(),
        spec.replace('\n', "\r\n").into_bytes(),
        utf16,
        decomposed.into_bytes(),
    ] {
        let run = Scratch::new().write("spec.tspec", saved).tspec(&[
            "gen",
            "spec.tspec",
            "--emit",
            "json",
        ]);
        assert_eq!(run.succeeds().json()["suites"], expected);
    }
}
