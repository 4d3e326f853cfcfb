//! Exit status 3, its last line, and how it ranks beside the others.

use serde_json::json;

use crate::support::{Run, Scratch};

const SPEC: &str = r#"
    log Link {
        time ms in ms
        event Ping() when type == "ping"
        event Pong() when type == "pong"
        event Reset() when type == "reset"
    }
    rule answered { when Ping then expect Pong within 50ms }
    rule restarted { when Reset then expect Ping within 50ms }
"#;

/// One obligation is met, the next is pending, and nothing is reset.
const UNDECIDED: &str = "ms,type\n0,ping\n10,pong\n20,ping\n";

fn validate(log: &str, flags: &[&str]) -> Run {
    let scratch = Scratch::with_spec(SPEC);
    scratch.write("run.csv", log).tspec(&[&["validate", "spec.tspec", "run.csv"], flags].concat())
}

fn last_line(run: Run) -> String {
    run.stderr.lines().last().unwrap().to_owned()
}

#[test]
fn the_last_line_says_what_is_undecided_and_how_to_accept_it() {
    let line = last_line(validate(UNDECIDED, &[]).exits(3));
    for part in
        ["1 pending rule", "1 untriggered rule", "`--allow pending,untriggered`", "`optional rule`"]
    {
        assert!(line.starts_with("undecided: ") && line.contains(part), "{line}");
    }
    assert_eq!(
        last_line(validate(UNDECIDED, &["--allow", "untriggered,open"]).exits(3)),
        "undecided: 1 pending rule; to accept this, pass `--allow pending`"
    );
    let accepted = validate(UNDECIDED, &["--allow", "untriggered", "--allow=pending"]).succeeds();
    assert!(last_line(accepted).starts_with("accepted by `--allow`: "));
}

#[test]
fn a_failure_outranks_what_is_undecided_and_is_never_allowed() {
    let all = ["--allow", "pending,untriggered,open,manual,untested"];
    let late = "ms,type\n0,ping\n75,pong\n";
    assert!(!last_line(validate(late, &[]).exits(1)).starts_with("undecided"));
    validate(late, &all).exits(1);
    validate(UNDECIDED, &["-o", "spec.tspec"]).exits(2);
    validate(UNDECIDED, &["--allow", "failed"]).exits(2).says("untriggered");

    validate(UNDECIDED, &["--strict"]).exits(1).says("undecided: ");
    validate(UNDECIDED, &["--strict", all[0], all[1]]).succeeds();
}

#[test]
fn diagnostics_in_json_count_what_is_undecided() {
    let run = validate(UNDECIDED, &["--diagnostics", "json", "--allow", "pending"]).exits(3);
    let document: serde_json::Value = serde_json::from_str(&run.stderr).unwrap();
    assert_eq!(document["undecided"], json!({"untriggered": 1}));
}
