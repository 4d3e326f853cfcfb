//! Records, collections and joined strings in events and rules.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Run, Scratch};
use crate::{counts, validate};

const SHOP: &str = r#"
record Customer { id: Int, tier: String, vip: Bool, note: String? }
record Item { sku: String, quantity: 1..=99 }
log Shop {
    time ts in ms
    event Order(id: Int, tags: List<String, 3>, customer: Customer, items: List<Item, 2>?) when type == "order"
    event Shipped(id: Int, items: List<Item, 2>) when type == "shipped"
}
"#;

const ORDERS: &str = r#"{"ts":0,"type":"order","id":1,"tags":["gift","rush"],"customer":{"id":7,"tier":"gold","vip":true,"note":"hi"},"items":[{"sku":"a","quantity":2},{"sku":"b","quantity":1}]}
{"ts":10,"type":"order","id":2,"tags":[],"customer":{"id":8,"tier":"new","vip":false}}
{"ts":20,"type":"shipped","id":1,"items":[{"sku":"a","quantity":2},{"sku":"b","quantity":3}]}
{"ts":30,"type":"order","id":3,"tags":["gift"],"customer":{"ID":7,"tier":"gold","vip":true,"Note":"x"},"items":[{"sku":"c","quantity":9}]}
{"ts":40,"type":"shipped","id":3,"items":[{"quantity":9,"sku":"c","bin":4}]}
{"ts":999,"type":"end"}
"#;

/// What both engines say.
#[track_caller]
fn run(spec: &str, log: &str, flags: &[&str]) -> Run {
    let [native, plain] =
        ["jit", "interpreter"].map(|it| validate(spec, log, &[&["--engine", it], flags].concat()));
    assert_eq!((&native.stdout, &native.stderr), (&plain.stdout, &plain.stderr));
    native
}

/// Each rule's body, with how many of its obligations pass and fail.
#[track_caller]
fn assert_counts(declarations: &str, log: &str, rules: &[(&str, [u64; 2])]) {
    let written =
        rules.iter().enumerate().map(|(at, (body, _))| format!("rule r{at} {{ {body} }}\n"));
    let ran =
        run(&(declarations.to_owned() + &written.collect::<String>()), log, &["--emit", "json"]);
    assert!(!ran.stdout.is_empty(), "{}", ran.stderr);
    let found = counts(&ran.json());
    let found: Vec<_> =
        rules.iter().zip(found).map(|(it, [passed, failed, _])| (it.0, [passed, failed])).collect();
    assert_eq!(found, rules);
}

#[test]
fn rules_read_compare_and_bind_structures() {
    assert_counts(
        SHOP,
        ORDERS,
        &[
            (r#"when o: Order then check "gift" in o.tags"#, [2, 1]),
            ("when Order where customer.id == 7 and len(tags) == 1 then check true", [1, 0]),
            ("when o: Order then check has(o.customer.note)", [2, 1]),
            (
                r#"when o: Order then check o.customer == Customer(id: 8, tier: "new", vip: false)"#,
                [1, 2],
            ),
            ("when o: Order then check sum(i.quantity for i in o.items) < 5", [1, 2]),
            ("when o: Order then expect s: Shipped where s.items == o.items within 100ms", [1, 2]),
            (
                "when s: Shipped then expect earlier o: Order where o.id == s.id then check o.items[0] == s.items[0]",
                [2, 0],
            ),
            (
                "when o: Order then forbid earlier p: Order where p.customer.id == o.customer.id",
                [2, 1],
            ),
            ("when s: Shipped then check s.items == last(Order).items", [1, 1]),
        ],
    );
}

#[test]
fn whatever_compares_an_absent_structure_is_false() {
    assert_counts(
        SHOP,
        ORDERS,
        &[
            ("when o: Order then check has(o.items)", [2, 1]),
            ("when o: Order then check all(i.quantity > 0 for i in o.items)", [2, 1]),
            ("when o: Order then check len(o.items) < 9", [2, 1]),
            ("when o: Order then check o.items != []", [2, 1]),
            ("when o: Order then check o.items[0].quantity > 0", [2, 1]),
            ("when o: Order then check last(Order).customer.vip == false", [1, 2]),
            (
                r#"when o: Order then check last(Order).customer.tier not in [i.sku for i in o.items]"#,
                [1, 2],
            ),
        ],
    );
}

#[test]
fn structures_are_emitted() {
    let declarations = SHOP.to_owned()
        + r#"
event Summary(who: Customer, labels: Set<String, 4>, items: List<Item, 2>?, note: String?)
rule sums_up {
    when o: Order
    then emit Summary(who: o.customer, labels: {t for t in o.tags} + {"o" + text(o.id)}, items: o.items, note: o.customer.note)
}
event Short(tags: List<String, 1>)
rule shortens { when o: Order then emit Short(tags: o.tags) }
rule labelled { when s: Summary then check s.labels == {"rush", "o1", "gift"} }
rule kept { when s: Summary then check s.items == last(Order).items and s.who == last(Order).customer }
rule noted { when s: Summary then check has(s.note) }
"#;
    let verdicts = run(&declarations, ORDERS, &["--emit", "json"]).json();
    assert_eq!(counts(&verdicts), [[3, 0, 0], [2, 1, 0], [1, 2, 0], [2, 1, 0], [2, 1, 0]]);
    let message = r#"`Short.tags` needs a value in List<String, 1>: `o.tags` is ["gift", "rush"]"#;
    assert_eq!(verdicts["rules"][1]["failures"][0]["message"], message);
}

#[test]
fn an_event_s_own_expressions_read_structures() {
    let declarations = r#"
record Customer { id: Int, vip: Bool, note: String? }
log Shop {
    time ts in ms
    event Gift(tags: Set<String, 3>, who: Customer = customer) when type == "order" and "gift" in tags and who.vip
    event Noted(customer: Customer, note: String? = customer.note) when type == "order"
    event Plain(customer: Customer, note: String? = customer.note) when type == "order" and not has(note)
    event Bare(customer: Customer) when type == "order" and customer.note == none
    event Inner(id: Int = customer.id) when type == "order" and customer.tier == "new"
}
"#;
    assert_counts(
        declarations,
        ORDERS,
        &[
            ("when g: Gift then check g.who.id == 7", [2, 0]),
            ("when n: Noted then check has(n.note)", [2, 1]),
            ("when p: Plain then check p.customer.id == 8", [1, 0]),
            ("when b: Bare then check b.customer.id == 8", [1, 0]),
            ("when i: Inner then check i.id == 8", [1, 0]),
        ],
    );
}

#[test]
fn every_format_gives_structures() {
    let fields = "(limits: Map<String, Duration, 2>, data: Bytes<2>?)";
    let rules = [
        (r#"when e: E then check e.limits == {"a": 5ms, "b": 2s}"#, [1, 1]),
        (r#"when e: E then check e.data == b"\x01\xFF""#, [1, 1]),
    ];
    let line = r#"line r"^(?<ts>\d+) (?<limits>\S+) (?<data>.*)$""#;
    for (line, log) in [
        (
            "",
            "{\"ts\":0,\"limits\":{\"b\":\"2s\",\"a\":5},\"data\":[1,255]}\n{\"ts\":1,\"limits\":[],\"data\":null}\n",
        ),
        (
            "",
            "{\"ts\":0,\"limits\":[[\"a\",5],[\"b\",2000]],\"data\":\"[1,255]\"}\n{\"ts\":1,\"limits\":{}}\n",
        ),
        ("", "ts,limits,data\r\n0,\"{\"\"a\"\":5,\"\"b\"\":2000}\",\"[1,255]\"\r\n1,{},\r\n"),
        ("", "ts;limits;data\n0;\"{\"\"a\"\":5,\"\"b\"\":2000}\";[1,255]\n1;{};N/A\n"),
        (line, "0 {\"a\":5,\"b\":2000} [1, 255]\n1 {} -\n"),
    ] {
        assert_counts(
            &format!("log L {{\n{line}\ntime ts in ms\nevent E{fields}\n}}\n"),
            log,
            &rules,
        );
    }
    assert_counts(
        "log Can { event Frame(data: Bytes<2> = [byte(0), byte(1)]) when id == 0x140 }\n",
        "(1.000000) can0 140#01FF\n(2.000000) can0 140#01FE\n",
        &[(r#"when f: Frame then check f.data == b"\x01\xFF""#, [1, 1])],
    );
}

#[test]
fn a_value_that_does_not_fit_makes_its_record_malformed() {
    let spec = SHOP.to_owned() + "rule r { when o: Order then check o.id > 0 }";
    for (from, to, reason) in [
        (r#"["gift","rush"]"#, r#"["a","b","c","d"]"#, "`tags` has 4 members, and at most 3 fit"),
        (
            r#"["gift","rush"]"#,
            r#""gift""#,
            r#"`tags` is "gift", which is no JSON for a `List<String, 3>`"#,
        ),
        (r#"["gift","rush"]"#, "{}", "`tags` is {}, which is no `List<String>`"),
        (r#"["gift","rush"]"#, "[null]", "`tags[0]` is null, which is no `String`"),
        (r#"["gift","rush"]"#, "null", "`tags` is missing, but `Order.tags` needs a value"),
        (
            r#""quantity":1"#,
            r#""quantity":0"#,
            "`items[1].quantity` is 0, which is not in `1..=99`",
        ),
        (r#""id":7,"#, "", "which has no field `id`"),
    ] {
        let ran = run(&spec, &ORDERS.replacen(from, to, 1), &[]).exits(1);
        ran.says("run.log:1: malformed record").says(reason);
    }
    let elsewhere = ORDERS.replace(r#""type":"end""#, r#""type":"end","tags":7"#);
    run(&spec, &elsewhere, &[]).succeeds();
}

#[test]
fn a_structure_needs_a_type_with_a_bound() {
    for (event, message) in [
        ("E(tags: List<String>)", "an event's field needs a bound on `List<String>`"),
        (r#"E() when tags == ["a"]"#, "the type of `tags` is not known here"),
        (r#"E(m: Map<String, Int, 2>) when has(m["a"])"#, "a map is asked `key in map`"),
    ] {
        Scratch::with_spec(&format!("log L {{ event {event} }}"))
            .tspec(&["check", "spec.tspec"])
            .exits(1)
            .says(message);
    }
}

const WEB: &str = r#"
const ALLOWED = {1, 2}
const LIMITS = {"get": 20ms, "put": 50ms}
const BANNED = ["/admin", "/etc"]
log Web {
    time ts in ms
    event Request(id: Int, kind: String, size: Int?) when type == "req"
    event Response(path: String) when type == "resp"
}
"#;

const TRAFFIC: &str = "ts,type,id,kind,size,path\n0,req,1,get,3,\n5,req,2,put,,\n30,resp,,,,/users/1\n40,resp,,,,/users/2\n50,req,3,head,9,\n60,resp,,,,/admin\n999,end,,,,\n";

#[test]
fn rules_read_constant_collections_and_join_strings() {
    assert_counts(
        WEB,
        TRAFFIC,
        &[
            ("when q: Request then check q.id in ALLOWED", [2, 1]),
            (
                r#"when q: Request where q.kind in LIMITS then expect r: Response where r.path == "/users/" + text(q.id) within LIMITS[q.kind]"#,
                [1, 1],
            ),
            (
                r#"when r: Response then expect earlier q: Request where "/users/" + text(q.id) == r.path"#,
                [2, 1],
            ),
            ("when r: Response then check all(not starts_with(r.path, b) for b in BANNED)", [2, 1]),
            (
                "when q: Request where kind in LIMITS and LIMITS[kind] == 50ms then check q.id == 2",
                [1, 0],
            ),
            ("when q: Request then check all(q.size != x for x in ALLOWED)", [2, 1]),
            ("when q: Request then check count(q.size > x for x in ALLOWED) < 3", [2, 1]),
            // These two share their code, and differ in their constants.
            ("when q: Request then check [5, 6, 7, 8][q.id] == 6", [1, 2]),
            ("when q: Request then check [5, 9, 9, 8][q.id] == 9", [2, 1]),
        ],
    );
}

#[test]
fn a_missing_key_or_index_stops_the_run_at_its_line() {
    let (key, index) = ("the map has no such key", "the list has no such index");
    for (rule, message, line) in [
        ("when Request where LIMITS[kind] == 1s then forbid Response", key, 6),
        ("when Request where LIMITS[kind] > 1s then forbid Response", key, 6),
        ("when q: Request then forbid Response within LIMITS[q.kind]", key, 6),
        ("when q: Request then forbid r: Response where r.path == BANNED[q.id]", index, 4),
        ("then forbid q: Request where BANNED[q.id] == q.kind", index, 3),
    ] {
        let ran = run(&format!("{WEB}rule r {{ {rule} }}"), TRAFFIC, &[]).exits(1);
        ran.says(message).says(&format!("run.log:{line} "));
    }
    let in_event = WEB.replace("size: Int?", "limit: Duration = LIMITS[kind]");
    let spec = in_event + "rule r { when q: Request then check q.limit > 0s }";
    run(&spec, TRAFFIC, &[]).exits(1).says(key).says("run.log:6");
}

#[test]
fn a_joined_key_outlives_the_sweeping_of_strings() {
    let prefix = "p".repeat(2000);
    let mut log: String = (0..3000).map(|id| format!("{id},req,{id},get,\n")).collect();
    log += &format!("5000,resp,,get,{prefix}0\n5001,resp,,get,{prefix}1\n");
    let declarations = format!(
        r#"const PREFIX = "{prefix}"
log Web {{
    time ts in ms
    event Request(id: Int, kind: String) when type == "req"
    event Response(kind: String, path: String) when type == "resp"
}}
"#
    );
    let log = format!("ts,type,id,kind,path\n{log}");
    for rule in [
        "when q: Request then forbid r: Response where r.path == PREFIX + text(q.id)",
        "when q: Request then forbid r: Response where r.kind == q.kind and r.path == PREFIX + text(q.id)",
    ] {
        assert_counts(&declarations, &log, &[(rule, [2998, 2])]);
    }
    let earlier = "when r: Response then forbid earlier q: Request where q.kind == r.kind and PREFIX + text(q.id) == r.path";
    assert_counts(&declarations, &log, &[(earlier, [0, 2])]);
}

#[test]
fn another_letter_case_is_noticed_in_structures_too() {
    for (condition, said) in [
        (r#""RUSH" in tags"#, r#"`tags` holds "rush", and the spec says "RUSH""#),
        (r#"customer.tier == "Gold""#, r#"`customer.tier` is "gold""#),
        (r#"customer.note == "HI""#, r#"`customer.note` is "hi""#),
        (r#"any(i.sku == "C" for i in items)"#, r#"run.log:4: `items` holds "c""#),
        (r#"any(t in tags for t in ["x", "Rush"])"#, r#"`tags` holds "rush""#),
        (r#"tags == ["Gift"]"#, r#"`tags` holds "gift""#),
    ] {
        let spec = format!("{SHOP}rule r {{ then forbid Order where {condition} }}");
        validate(&spec, ORDERS, &[]).exits(1).says(said);
    }
    // Only the part that is compared is looked at.
    validate(
        &format!(r#"{SHOP}rule r {{ then forbid Order where customer.note == "Gold" }}"#),
        ORDERS,
        &[],
    )
    .succeeds();
    let joined = r#"rule r { when q: Request then forbid r: Response where r.path == "/Users/" + text(q.id) }"#;
    validate(&(WEB.to_owned() + joined), TRAFFIC, &[]).exits(3).says("nearly matches");
}

#[test]
fn explanations_show_whole_values() {
    let spec = SHOP.to_owned()
        + r#"
rule complete { when o: Order then expect s: Shipped where s.id == o.id and s.items == o.items within 100ms }
rule same { when s: Shipped then expect earlier o: Order where o.id == s.id then check s.items == o.items }
rule small { when o: Order where o.customer.vip then check all(i.quantity < o.customer.id for i in o.items) }
rule returns { when o: Order where id == 2 then expect p: Order where p.customer.id == o.customer.id within 100ms }
"#;
    let verdicts = run(&spec, ORDERS, &["--emit", "json"]).json();
    let rules = verdicts["rules"].as_array().unwrap().iter();
    let messages: Vec<_> =
        rules.map(|rule| rule["failures"][0]["message"].as_str().unwrap()).collect();
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn a_rule_s_fingerprint_covers_the_types_of_its_structures() {
    let spec = SHOP.to_owned() + "rule r { when o: Order then check len(o.tags) < 9 }";
    let fingerprint =
        |spec: &str| crate::judge(spec, ORDERS)["rules"][0]["fingerprint"].to_string();
    let edits =
        [("", ""), ("String, 3", "String, 4"), ("1..=99", "1..=98"), ("List<String", "Set<String")];
    let all = BTreeSet::from_iter(edits.map(|(from, to)| fingerprint(&spec.replacen(from, to, 1))));
    assert_eq!(all.len(), edits.len());
}

#[test]
fn random_collections_are_judged_as_plain_rust_judges_them() {
    struct Sample {
        list: Vec<i64>,
        set: BTreeSet<String>,
        map: BTreeMap<i64, i64>,
    }
    let random = &mut Rng::with_seed(16);
    let mut numbers = || -> Vec<_> { (0..random.usize(0..4)).map(|_| random.i64(0..3)).collect() };
    let sample = |_| Sample {
        list: numbers(),
        set: numbers().iter().map(|it| format!("s{it}")).collect(),
        map: numbers().into_iter().zip(numbers()).collect(),
    };
    let samples: Vec<_> = (0..400).map(sample).collect();
    let line = |(time, it): (usize, &Sample)| {
        let set = Value::from_iter(it.set.iter().rev().cloned());
        format!("{}\n", json!({"ts": time, "list": it.list, "set": set, "map": it.map}))
    };
    let log: String = samples.iter().enumerate().map(line).collect();
    type Holds = fn(&Sample, &Sample) -> bool;
    let conditions: [(&str, Holds); 7] = [
        ("a.list == b.list", |a, b| a.list == b.list),
        ("a.set == b.set", |a, b| a.set == b.set),
        ("a.map == b.map", |a, b| a.map == b.map),
        ("len(a.set & b.set) == 1", |a, b| (&a.set & &b.set).len() == 1),
        (r#"all("s" + text(x) in b.set for x in a.list)"#, |a, b| {
            a.list.iter().all(|x| b.set.contains(&format!("s{x}")))
        }),
        ("any(k in b.map and b.map[k] == a.map[k] for k in a.map)", |a, b| {
            a.map.iter().any(|(k, v)| b.map.get(k) == Some(v))
        }),
        ("sum(x for x in a.list + b.list) > 3", |a, b| {
            a.list.iter().chain(&b.list).sum::<i64>() > 3
        }),
    ];
    let rules = conditions.map(|(condition, holds)| {
        let passed = samples.windows(2).filter(|pair| holds(&pair[0], &pair[1])).count() as u64;
        (
            format!("when a: E then expect b: E within 1s then check {condition}"),
            [passed, 399 - passed],
        )
    });
    let declarations = "log L {\ntime ts in ms\nevent E(list: List<Int, 3>, set: Set<String, 3>, map: Map<0..=2, Int>)\n}\n";
    assert_counts(
        declarations,
        &log,
        &rules.each_ref().map(|(body, counts)| (body.as_str(), *counts)),
    );
}
