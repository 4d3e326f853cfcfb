//! Stamps and values that could be read in two ways, or that never come.

use crate::{counts, judge, validate};

fn forbidding(condition: &str) -> String {
    format!(
        "log L {{ time ts in ms  event Any()  event Bad() when {condition} }}
        rule calm {{ then forbid Bad }}"
    )
}

#[test]
fn a_reset_clock_is_not_taken_for_a_roll_over() {
    let (day, year) = ("%T", "%b %e %T");
    for (format, stamps, is_reset) in [
        (day, &["14:00:00", "00:00:03"][..], true),
        (day, &["21:00:00", "21:00:01", "00:00:03"], true),
        (day, &["23:40:00", "00:00:03"], false),
        (day, &["22:00:00", "02:30:00"], false),
        (day, &["08:00:00", "16:00:00", "00:00:00"], false),
        (year, &["Aug 14 11:00:00", "Jan  1 00:00:03"], true),
        (year, &["Jan  1 00:00:03", "Aug 14 11:00:00", "Jan  1 00:00:03"], true),
        (year, &["Dec 10 11:00:00", "Jan  1 00:00:03"], true),
        (year, &["Dec 31 17:00:00", "Jan  1 00:00:03"], false),
        (year, &["Dec 19 17:00:00", "Jan  6 08:00:00"], false),
    ] {
        let spec = format!(
            r#"log L {{ time ts in "{format}"  event A() when m == "a"  event B() when m == "b" }}
            rule answered {{ when A then expect B }}"#
        );
        let (last, earlier) = stamps.split_last().unwrap();
        let rows: String = earlier.iter().map(|stamp| format!("{stamp},a\n")).collect();
        let log = format!("ts,m\n{rows}{last},b\n");
        let run = validate(&spec, &log, &[]).exits(if is_reset { 3 } else { 0 });
        assert_eq!(run.stderr.contains("add `restarts`"), is_reset, "{stamps:?}");
        validate(&spec.replace("time ts", "restarts time ts"), &log, &[]).exits(is_reset.into());
    }
}

#[test]
fn a_few_uneven_stamps_of_candump_may_be_gaps() {
    let spec = "log C { event Frame() } rule any { when Frame then check true }";
    let log = |millis: &[u32]| -> String {
        millis.iter().map(|it| format!(" (000.{it:03}000)  can0  100   [1]  00\n")).collect()
    };
    validate(spec, log(&[0, 500, 505]), &[]).exits(3).says("candump -td");
    for stamps in [&[0, 500][..], &[0, 100, 200], &[0, 500, 505, 600, 610, 900]] {
        validate(spec, log(stamps), &[]).succeeds();
    }
}

#[test]
fn a_field_that_never_has_a_value_triggers_nothing() {
    let nulls = "{\"ts\":1,\"temp\":null}\n{\"ts\":2,\"temp\":null}\n";
    for log in [nulls, "ts,temp\n1,NA\n2,\n3,-\n"] {
        let run = validate(&forbidding("temp > 100"), log, &[]).exits(3);
        assert!(run.stdout.contains("no record has a value for `temp`"), "{run:?}");
        validate(&forbidding("has(temp) and temp > 100"), log, &[]).succeeds();
    }
    validate(&forbidding("temp > 100"), "ts,temp\n1,NA\n2,5\n", &[]).succeeds();
    // No record gets as far as the field, and an empty cell is a text.
    let log = "ts,type,temp\n1,beat,\n";
    validate(&forbidding(r#"type == "sample" and temp > 100"#), log, &[]).succeeds();
    validate(&forbidding(r#"temp == "hot""#), log, &[]).succeeds();

    let spec = |rule: &str| {
        format!(
            "log L {{ time ts in ms  event Any()  event S(temp: Float?) when live == 1 }} rule r {{ {rule} }}"
        )
    };
    let renamed = "{\"ts\":1,\"live\":1,\"celsius\":200}\n{\"ts\":2,\"live\":0,\"temp\":1}\n";
    for rule in ["then forbid s: S where s.temp > 100", "when s: S then check not (s.temp > 100)"] {
        let run = validate(&spec(rule), renamed, &[]).exits(3);
        assert!(run.stdout.contains("no `S` has a value for `temp`"), "{run:?}");
    }
    validate(&spec("then forbid S where has(temp) and temp > 100"), renamed, &[]).succeeds();
    validate(&spec("then forbid S where temp > 100"), "ts,live,temp\n1,0,\n", &[]).succeeds();
}

#[test]
fn digits_that_may_be_hexadecimal_are_doubted() {
    let table =
        |ids: &[&str]| ids.iter().fold("ts,id\n".to_owned(), |log, id| log + "1," + id + "\n");
    for (condition, ids, status) in [
        ("id == 0x123", &["100", "123"][..], 3),
        ("id == 291", &["00000100", "00000123"], 3),
        ("id >= 0x700", &["0100", "0701"], 3),
        ("hex(id) == 0x123", &["00000123"], 1),
        ("id == 0x123", &["100", "124"], 0),
        ("id == 0x123", &["0x7B"], 0),
        ("id == 291", &["123"], 0),
    ] {
        validate(&forbidding(condition), table(ids), &[]).exits(status);
    }
    let in_rule =
        "log L { time ts in ms  event F(id: Int) } rule r { then forbid F where id == 0x123 }";
    validate(in_rule, table(&["00000123"]), &[]).exits(3).says("`hex(id)`");
    validate(in_rule, r#"{"ts":1,"id":"123"}"#, &[]).exits(3);
    validate(in_rule, r#"{"ts":1,"id":123}"#, &[]).succeeds();
    let counter: Vec<_> = (100..140).map(|id| format!("{id:04}")).collect();
    validate(in_rule, table(&Vec::from_iter(counter.iter().map(String::as_str))), &[]).succeeds();
}

#[test]
fn a_fraction_is_ordered_against_a_whole_constant() {
    let log = "ts,temp\n1,-0.5\n2,99.5\n3,100\n4,100.5\n";
    for (condition, count) in [
        ("temp > 100", 1),
        ("temp >= 100", 2),
        ("temp < 100", 2),
        ("100 >= temp", 3),
        ("temp < 0", 1),
        ("temp in 0..=100", 2),
    ] {
        let spec = forbidding(condition).replace("then forbid Bad", "when Bad then check true");
        assert_eq!(counts(&judge(&spec, log)), [[count, 0, 0]], "{condition}");
    }
    for condition in ["temp == 100", "temp > 100 and temp < 101"] {
        validate(&forbidding(condition), log, &[]).exits(1).says("write `100.0` for `100`");
    }
}

#[test]
fn a_failure_calls_a_constant_by_its_name() {
    let spec = r#"const LIMITS = {"a": 5, "b": 2}
        log L { time ts in ms  event Sample(name: String, value: Int) }
        rule within_limits { when s: Sample then check s.value <= LIMITS[s.name] }"#;
    let run = validate(spec, "ts,name,value\n1,b,3\n", &[]).exits(1);
    assert!(run.stdout.contains("`s.value <= LIMITS[s.name]` is false"), "{run:?}");
}

/// Plain numbers take a short cut, and those with a `+` do not.
#[test]
fn the_short_cut_for_decimals_reads_what_the_general_reader_does() {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut digits =
        |most| (0..random.usize(1..=most)).map(|_| random.digit(10)).collect::<String>();
    let mut log = "t,same_time,plain,negative,signed\n".to_owned();
    for second in 0..3_000 {
        let (time, number) =
            (format!("{second}.{}", digits(11)), format!("{}.{}", digits(12), digits(18)));
        log += &format!("{time},+{time},{number},-{number},+{number}\n");
    }
    let spec = "log L { time t in s event E(same_time: Duration, plain: Float, negative: Float, signed: Float) }
        rule floats { when e: E then check e.plain == e.signed and e.negative == -e.signed }
        rule times { when e: E then check e.time == e.same_time }";
    assert_eq!(counts(&judge(spec, log)), [[3_000, 0, 0]; 2]);
}
