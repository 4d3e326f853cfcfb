//! `follow`: what a machine or an action's requirements make of a log's calls.

use serde_json::{Value, json};

use crate::support::{Run, Scratch};
use crate::{bag, list, text};

const DOOR: &str = "
action open()
action close()
action ask() -> (is_open: Bool)
observe lamp: Bool
machine Door {
    initial state Shut expect not lamp
    state Open expect lamp
    Shut -> Open on open
    Open -> Shut on close
    Open -> Shut on wait(5s)
    any -> same on ask expect is_open == active(Open)
}
log Events {
    time t in s
    call open when op == \"open\"
    call close when op == \"close\"
    call ask when op == \"ask\"
}
rule conforms { follow Door }
";

fn validate(spec: &str, log: &str, flags: &[&str]) -> Run {
    let scratch = Scratch::with_spec(spec);
    scratch.write("run.log", log);
    scratch.tspec(&[&["validate", "spec.tspec", "run.log"], flags].concat())
}

/// The rule's verdict, on which both engines agree.
#[track_caller]
fn judge(spec: &str, log: &str, status: i32) -> Value {
    let [native, interpreted] = ["jit", "interpreter"].map(|engine| {
        let run = validate(spec, log, &["--emit", "json", "--engine", engine]);
        run.exits(status).json()["rules"][0].take()
    });
    assert_eq!(native, interpreted);
    native
}

fn lines(failures: &Value) -> Vec<u64> {
    list(failures).iter().map(|it| it["line"].as_u64().unwrap()).collect()
}

#[test]
fn each_key_is_judged_apart_until_its_first_failure() {
    let log = "ts,key,command,argument,reply
1,a,sadd,1,1
2,b,sadd,2,1
3,a,sadd,3,1
4,a,spop,,2
5,b,spop,,2
6,a,spop,,4
7,b,spop,,
";
    let verdict = judge(bag::SPEC, log, 1);
    assert_eq!((lines(&verdict["failures"]), &verdict["passed"]), (vec![5], &json!(5)));
    assert_eq!(
        text(&verdict["failures"][0]["message"]),
        "for key \"a\", pop() in Ready (bag = {1, 3}): expected member in [1, 3]; member was 2; \
         1 later call of this key went unjudged"
    );
    let exercised = &verdict["exercised"];
    assert_eq!((&exercised["keys"], &exercised["unjudged"]), (&json!(2), &json!(1)));
    let counts: Vec<_> = list(&exercised["transitions"]).iter().map(|it| &it["count"]).collect();
    assert_eq!(counts, [3, 1, 1]);
    assert_eq!(exercised["unobserved"], json!(["members"]));
}

#[test]
fn a_missing_reply_is_no_pass() {
    let header = "ts,key,command,argument,reply\n";
    for wrong in [
        "1,a,sadd,1,\n",
        "1,a,sadd,1,1\n2,a,spop,,\n",
        "1,a,spop,,1\n",
        "1,a,sadd,1,1\n2,a,spop,,9\n",
    ] {
        let verdict = judge(bag::SPEC, &format!("{header}0,b,sadd,1,1\n{wrong}"), 1);
        assert_eq!(lines(&verdict["failures"]), [2 + wrong.lines().count() as u64], "{wrong}");
    }
}

#[test]
fn an_input_that_the_spec_does_not_know_is_undecided() {
    let verdict = judge(bag::SPEC, "ts,key,command,argument,reply\n1,a,sadd,9,1\n2,a,spop,,1\n", 3);
    assert_eq!((&verdict["verdict"], lines(&verdict["waiting"])), (&json!("pending"), vec![2]));
}

#[test]
fn a_call_with_a_blank_key_is_undecided() {
    let call = |key| {
        format!("{}\n", json!({"ts": 1, "key": key, "command": "sadd", "argument": 1, "reply": 1}))
    };
    let spec = bag::SPEC.replace("member: reply", "member: argument");
    assert_eq!(lines(&judge(&spec, &(call("a") + &call("")), 3)["waiting"]), [2]);
}

#[test]
fn too_many_keys_are_refused() {
    let log = "ts,key,command,argument,reply\n1,a,sadd,1,1\n2,b,sadd,1,1\n3,c,sadd,1,1\n";
    validate(bag::SPEC, log, &["--limit", "keys=3"]).succeeds();
    validate(bag::SPEC, log, &["--limit", "keys=2"]).exits(2).says("more than 2 keys by line 4");
}

#[test]
fn a_log_with_no_call_is_no_pass() {
    assert_eq!(judge(DOOR, "t,op,is_open\n1,other,\n", 1)["verdict"], "not-triggered");
}

#[test]
fn the_log_s_time_drives_waits() {
    let log = |at, is_open| format!("t,op,is_open\n10,open,\n12,ask,true\n{at},ask,{is_open}\n");
    for (at, is_open) in [("14.999", true), ("15", false), ("9000", false)] {
        judge(DOOR, &log(at, is_open), 0);
        assert_eq!(lines(&judge(DOOR, &log(at, !is_open), 1)["failures"]), [4]);
    }
}

#[test]
fn a_call_with_no_transition_says_what_was_allowed() {
    let run = validate(DOOR, "t,op,is_open\n1,close,\n", &[]).exits(1);
    let wanted = "run.log:2: failed: close() in Shut: no transition takes this call; allowed here: `open` or `ask`";
    assert!(run.stdout.contains(wanted), "{}", run.stdout);
    assert!(run.stdout.contains("never taken: Open -> Shut: wait(5s)"), "{}", run.stdout);
}

#[test]
fn an_observation_is_checked_where_a_record_has_it() {
    let log = |lamp| format!("t,op,is_open,lamp\n1,open,,\n2,ask,true,{lamp}\n");
    assert_eq!(judge(DOOR, &log(true), 0)["exercised"]["unobserved"], json!([]));
    assert_eq!(lines(&judge(DOOR, &log(false), 1)["failures"]), [3]);
}

#[test]
fn an_action_is_judged_by_its_requirements_with_their_memory() {
    let spec = "
        action step(hot: Bool) -> (fan: Bool = old(fan)) every 10ms
        requirement #ON for step { when lasted(hot, 2) then fan }
        requirement #OFF for step { when not hot then not fan }
        log Cycles { time t in ms  call step }
        rule conforms per unit { follow step }";
    let log = |last| {
        format!("t,unit,hot,fan\n1,a,0,0\n1,b,0,0\n2,a,1,0\n2,b,0,0\n3,b,1,0\n3,a,1,{last}\n")
    };
    assert_eq!(judge(spec, &log(1), 0)["exercised"]["came_to"], json!(["ON", "OFF"]));
    let verdict = judge(spec, &log(0), 1);
    assert_eq!(
        (lines(&verdict["failures"]), &verdict["exercised"]["blames"]),
        (vec![7], &json!(["ON"]))
    );
}

#[test]
fn a_default_narrows_a_transition_only_where_a_rival_takes_the_other_values() {
    let spec = |every| {
        format!(
            "action step(key: Bool = false, volts: 0..=9 = 0) -> (is_on: Bool) {every}
            machine Relay {{
                initial state Off
                state Live {{ initial state Charging  state Full }}
                Off -> Live on step when key
                Charging -> Full on step when key and volts > 5
                Live -> Off on step when not key
                always is_on == active(Live)
            }}
            log Cycles {{ time t in ms  call step }}
            rule conforms {{ follow Relay }}"
        )
    };
    let (full, charging) = ("1,1,0,1\n2,1,7,1\n3,0,7,0\n", "1,1,0,1\n2,0,7,0\n");
    for (every, calls) in [("", full), ("every 10ms", full), ("every 10ms", charging)] {
        judge(&spec(every), &format!("t,key,volts,is_on\n{calls}"), 0);
    }
}

#[test]
fn a_rule_cannot_vouch_for_a_requirement_that_no_call_came_to() {
    let log =
        bag::SPEC.split_once("log Trace").unwrap().1.replace("per key", "covers #POP per key");
    let spec = format!("{}log Trace{log}", bag::machine());
    let added = "ts,key,command,argument,reply\n1,a,sadd,1,1\n";
    assert_eq!(judge(&spec, added, 3)["verdict"], "not-triggered");
    judge(&spec, &format!("{added}2,a,spop,,1\n"), 0);
}
