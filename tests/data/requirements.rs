//! The inputs that requirements over structures are tested with, and the mistakes found in them.

use serde_json::{Value as Json, json};

use crate::support::Scratch;
use crate::{calls, list, suite};

const ORDERS: &str = include_str!("orders.tspec");

fn quantities(order: &Json) -> Vec<i64> {
    list(&order["items"]).iter().map(|item| item["quantity"].as_i64().unwrap()).collect()
}

#[test]
fn inputs_take_every_shape() {
    let calls = calls(&suite(ORDERS, "quote"));
    let has = |is_it: &dyn Fn(&Json) -> bool| calls.iter().any(|call| is_it(&call.inputs["order"]));
    for length in [0, 1, 3] {
        assert!(has(&|order| quantities(order).len() == length), "no order of {length} items");
    }
    assert!(has(&|order| list(&order["items"]).windows(2).any(|pair| pair[0] == pair[1])));
    assert!(has(&|order| order["note"].is_null()) && has(&|order| order["note"].is_string()));
}

#[test]
fn the_suite_is_right_and_catches_slips_inside_a_quantifier() {
    let calls = calls(&suite(ORDERS, "quote"));
    let passes = |is_small: &dyn Fn(&[i64]) -> bool| {
        calls.iter().all(|call| {
            let (order, each) = (&call.inputs["order"], quantities(&call.inputs["order"]));
            if each.is_empty() {
                return call.checks == ["raised(EmptyOrder)"];
            }
            let is_express = order["gift"] == true && order["note"].is_string() && is_small(&each);
            call.checks[0] == "not raised()"
                && call.expects(&format!("pieces == {}", each.iter().sum::<i64>()))
                && call.expects(if is_express { "express" } else { "not express" })
        })
    };
    assert!(passes(&|each| each.iter().all(|&it| it <= 10)));
    assert!(!passes(&|each| each.iter().all(|&it| it < 10)));
    assert!(!passes(&|each| each.iter().all(|&it| it <= 11)));
    assert!(!passes(&|each| each.iter().all(|&it| it == 10)));
    assert!(!passes(&|each| each.iter().any(|&it| it <= 10)));
    assert!(!passes(&|each| each[0] <= 10));
    assert!(!passes(&|each| each[each.len() - 1] <= 10));
}

/// Says whether a system with some condition passes the suite for `when condition`.
fn judge(inputs: &str, condition: &str) -> impl Fn(&dyn Fn(&Json) -> bool) -> bool {
    let spec = format!(
        "action f({inputs}) -> (ok: Bool)
        requirement #R for f {{ when {condition} then ok else not ok }}"
    );
    let suite = suite(&spec, "f");
    assert_eq!(list(&suite["coverage"]["impossible"]), [] as [Json; 0], "{condition}");
    let calls = calls(&suite);
    move |system| {
        calls.iter().all(|call| call.expects(if system(&call.inputs) { "ok" } else { "not ok" }))
    }
}

fn numbers(inputs: &Json) -> Vec<i64> {
    list(&inputs["xs"]).iter().map(|it| it.as_i64().unwrap()).collect()
}

#[test]
fn a_system_that_looks_at_one_end_of_a_list_fails() {
    let passes = judge("xs: List<0..=9, 3>", "xs != [] and all(x > 4 for x in xs)");
    assert!(passes(&|it| numbers(it).iter().min() > Some(&4)));
    assert!(!passes(&|it| numbers(it).first() > Some(&4)));
    assert!(!passes(&|it| numbers(it).last() > Some(&4)));
}

#[test]
fn the_conditions_of_count_and_sum_have_boundaries() {
    let counts = judge("xs: List<0..=99, 3>", "count(x >= 50 for x in xs) >= 2");
    let sums = judge("xs: List<0..=99, 3>", "sum(x for x in xs where x >= 50) > 120");
    for least in [1, 49, 50, 51] {
        let large = |it: &Json| numbers(it).into_iter().filter(|&number| number >= least);
        assert_eq!(counts(&|it| large(it).count() >= 2), least == 50);
        assert_eq!(sums(&|it| large(it).sum::<i64>() > 120), least == 50);
    }
}

#[test]
fn an_optional_has_the_boundaries_of_what_it_holds() {
    let passes = judge("x: 0..=9?", "x == 5");
    assert!(passes(&|it| it["x"] == 5));
    assert!(!passes(&|it| it["x"].as_i64() >= Some(5)));
    assert!(!passes(&|it| it["x"].as_i64().is_some_and(|number| number <= 5)));
}

#[test]
fn the_last_member_of_a_long_range_decides() {
    let passes = judge("x: 0..=1000, y: 0..=1000", "any(d == y for d in 0..=x)");
    assert!(passes(&|it| it["y"].as_i64() <= it["x"].as_i64()));
    assert!(!passes(&|it| it["y"].as_i64() < it["x"].as_i64()));
    assert!(!passes(&|it| it["y"] == 0));
}

#[test]
fn each_condition_in_a_filtered_any_decides() {
    let spec = "record Alarm { level: 0..=9, is_muted: Bool }
        action ring(alarms: Set<Alarm, 3>) -> (rings: Bool)
        requirement #R for ring { when any(a.level > 6 for a in alarms where not a.is_muted) then rings else not rings }";
    let calls = calls(&suite(spec, "ring"));
    let passes = |rings: &dyn Fn(&[Json]) -> bool| {
        calls.iter().all(|call| {
            call.expects(if rings(list(&call.inputs["alarms"])) { "rings" } else { "not rings" })
        })
    };
    let is_loud = |alarm: &Json| alarm["level"].as_i64() > Some(6) && alarm["is_muted"] == false;
    assert!(passes(&|alarms| alarms.iter().any(is_loud)));
    assert!(!passes(&|alarms| alarms.iter().any(|alarm| alarm["level"].as_i64() > Some(6))));
    assert!(!passes(&|alarms| alarms.iter().any(|alarm| alarm["is_muted"] == false)));
    assert!(!passes(&|alarms| alarms.first().is_some_and(is_loud)));
    assert!(calls.iter().any(|call| list(&call.inputs["alarms"]).len() == 3));
}

#[test]
fn valid_asks_for_bad_members_and_one_too_many() {
    let spec = "action send(bytes: List<0..=7, 2>, retries: 0..=3?) -> (sent: Int) raises Refused
        requirement #V for send { when valid(bytes) and valid(retries) then sent == len(bytes) else raised(Refused) }";
    let calls = calls(&suite(spec, "send"));
    let refused: Vec<_> =
        calls.iter().filter(|call| call.expects("raised(Refused)")).map(|it| &it.inputs).collect();
    assert!(refused.iter().any(|inputs| list(&inputs["bytes"]).len() == 3));
    for bad in [-1, 8] {
        assert!(refused.iter().any(|inputs| inputs["bytes"][0] == bad));
    }
    assert!(refused.iter().any(|inputs| inputs["retries"] == 4));
    for call in &calls {
        let bytes = list(&call.inputs["bytes"]);
        let is_valid = bytes.len() <= 2
            && bytes.iter().all(|it| (0..=7).contains(&it.as_i64().unwrap()))
            && call.inputs["retries"].as_i64().is_none_or(|it| (0..=3).contains(&it));
        assert_eq!(call.expects("raised(Refused)"), !is_valid, "{}", call.inputs);
    }
}

#[test]
fn a_result_is_held_to_its_type_and_an_earlier_one_is_passed_on_whole() {
    let spec = "record Session { id: 1..=9, roles: Set<String, 2> }
        action login() -> (session: Session)
        action count(session: Session = login.session, extra: Bool) -> (found: List<1..=3, 2>)
        requirement #C for count { when extra then len(found) > 0 else found == [] }";
    let suite = suite(spec, "count");
    assert_eq!(list(&suite["tests"]).len(), 2);
    let calls = calls(&suite);
    let is_held = |call: &crate::Call| {
        call.expects("len(found) <= 2") && call.expects("all(x in 1..=3 for x in found)")
    };
    assert!(calls.iter().any(is_held));
    assert!(calls.iter().all(|call| call.inputs["session"]["roles"] != json!([])));
}

#[test]
fn contradictions_are_found_in_parts_and_never_made_up() {
    let check = |first: &str, second: &str| {
        let spec = format!(
            "record Reply {{ status: Int, lines: List<Int> }}
            action f(items: List<0..=9, 3>) -> (reply: Reply, few: List<Int, 4>) raises Refused
            requirement #A for f {{ {first} }} requirement #B for f {{ {second} }}"
        );
        Scratch::with_spec(&spec).tspec(&["check", "spec.tspec"])
    };
    check("then reply.status == 200", "when 7 in items then reply.status == 400")
        .exits(1)
        .says("E0601");
    check("then reply.lines == items", "then len(reply.lines) < 3").exits(1).says("E0601");
    check("then few == items + items", "then reply.status == 1")
        .exits(1)
        .says("no result can meet `#A`");
    check("when items == [] then raised(Refused)", "then few == []")
        .exits(1)
        .says("asks for `not raised()`");
    check(
        "then reply.lines == items + items",
        "then len(reply.lines) <= 6 and reply.status == len(items)",
    )
    .succeeds();
    // The search gives `lines` fewer cells than this, which proves nothing.
    check("then len(reply.lines) > 500", "then len(reply.lines) < 600").exits(3).says("W0605");
}

#[test]
fn a_given_may_make_a_call_raise_in_place_of_its_outputs() {
    let spec = "action close() action read() -> (size: Int, eof: Bool = false) raises Closed
        requirement #R for read { then size == 4 }
        requirement #C for read { given call close() then raised(Closed) }";
    let checks: Vec<_> = calls(&suite(spec, "read")).into_iter().map(|call| call.checks).collect();
    assert_eq!(
        checks,
        [vec!["not raised()", "size == 4", "not eof"], vec![], vec!["raised(Closed)"]]
    );
}

#[test]
fn a_long_payload_is_drawn_full() {
    let spec = r#"action send(data: Bytes<1500>, name: String) -> (zeros: Int, greeting: String)
        requirement #S for send { then zeros == count(b == 0 for b in data) and greeting == "Hello, " + name }"#;
    let calls = calls(&suite(spec, "send"));
    assert!(calls.iter().any(|call| list(&call.inputs["data"]).len() == 1500));
    for call in calls {
        let zeros = list(&call.inputs["data"]).iter().filter(|&byte| byte == 0).count();
        assert!(call.expects(&format!("zeros == {zeros}")));
    }
}
