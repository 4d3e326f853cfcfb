//! What neither passes nor fails exits with 3.

use tspec::{Monitor, Options, Spec, Undecided, Verdict};

use crate::{LINK, validate};

const ANSWERED: &str = "ts,type,id\n0,req,1\n5,resp,1\n";
const RARE: &str = "rule rare { when r: Response where r.id == 9 then check false }";

#[test]
fn a_pending_rule_is_undecided() {
    let log = "ts,type,id\n0,req,1\n";
    let run = validate(LINK, log, &[]).exits(3);
    assert!(
        run.stderr.ends_with("1 pending rule; to accept this, pass `--allow pending`\n"),
        "{run:?}"
    );
    validate(LINK, log, &["--strict"]).exits(1);
    validate(LINK, log, &["--allow", "untriggered"]).exits(3);
    validate(LINK, log, &["--allow", "pending"]).succeeds();
    validate(&LINK.replace("rule", "optional rule"), log, &[]).exits(3);
}

#[test]
fn only_an_optional_rule_need_not_be_triggered() {
    validate(&format!("{LINK} {RARE}"), ANSWERED, &[]).exits(3).says("`optional rule`");
    validate(&format!("{LINK} {RARE}"), ANSWERED, &["--allow", "untriggered"]).succeeds();
    let optional = format!("{LINK} optional {RARE}");
    let verdicts = validate(&optional, ANSWERED, &["--strict", "--emit=json"]).succeeds().json();
    assert_eq!(verdicts["verdict"], "passed");
    assert_eq!(verdicts["rules"][1]["verdict"], "not-triggered");
    assert_eq!(verdicts["rules"][1]["optional"], true);
    validate(&optional, format!("{ANSWERED}6,resp,9\n"), &[]).exits(1);
}

#[test]
fn an_optional_key_that_looks_misspelt_is_undecided() {
    let spec = r#"log L { time ts in ms  event Line(levle: String?) }
        rule calm { then forbid Line where levle == "error" }"#;
    validate(spec, r#"{"ts":0,"level":"error"}"#, &[]).exits(3).says("W0723").says("`level`");
    validate(spec, r#"{"ts":0,"text":"fine"}"#, &[]).exits(3).says("1 untriggered rule");
}

#[test]
fn the_library_tells_a_pass_as_the_command_does() {
    let judge = |spec: &str, allowed: &[Undecided]| {
        let mut options = Options::default();
        options.allow = allowed.to_vec();
        let spec = Spec::parse("spec.tspec", spec, &options).unwrap();
        Monitor::new(&spec).bytes("run.csv", ANSWERED).judge(&options).unwrap()
    };
    let verdicts = judge(&format!("{LINK} {RARE}"), &[]);
    assert_eq!((verdicts.is_pass(), verdicts.undecided), (false, vec![Undecided::Untriggered]));
    assert!(judge(&format!("{LINK} {RARE}"), &[Undecided::Untriggered]).is_pass());
    let verdicts = judge(&format!("{LINK} optional {RARE}"), &[]);
    assert_eq!((verdicts.is_pass(), verdicts.verdict), (true, Verdict::Passed));
}
