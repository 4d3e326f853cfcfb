//! The library's public items, as another program uses them.

use tspec::{
    Criterion, Design, Effort, Engine, Limit, Monitor, Options, Search, Severity, Spec, Strength,
    Verdict,
};

use crate::support::root;

const FACTORS: &str = "factors F { factor a: 1..=3  factor b: 1..=3  factor c: 1..=3 }";

fn summary(text: &str, set: impl FnOnce(&mut Options)) -> Result<String, tspec::Problems> {
    let mut options = Options::default();
    set(&mut options);
    Ok(Spec::parse("spec.tspec", text, &options)?.generate(&options)?.summaries().join("\n"))
}

#[test]
fn options_steer_generation() {
    let all = summary(FACTORS, |it| (it.strength, it.jobs) = (Some(Strength::All), 1));
    assert!(all.unwrap().starts_with("F: 27 tests"));
    let array = summary(FACTORS, |it| (it.design, it.seed) = (Some(Design::Orthogonal), 7));
    assert!(array.unwrap().contains("L9"));
    let machine = "machine M { initial state A  state B  A -> B  B -> A }";
    let states = summary(machine, |it| {
        (it.cover, it.search) = (Some(Criterion::States), Search::Firefly);
        (it.engine, it.effort) = (Engine::Interpreter, Effort::Quick);
    });
    assert!(states.unwrap().contains("2 of 2 states"));
}

#[test]
fn options_that_cannot_be_met_are_problems() {
    let refusals: [fn(&mut Options); 2] =
        [|it| it.only = vec!["G".to_owned()], |it| _ = it.limits.insert(Limit::Tuples, 5)];
    for set in refusals {
        let problems = summary(FACTORS, set).unwrap_err();
        assert_eq!(problems.as_slice()[0].severity, Severity::Failure, "{problems}");
    }
}

#[test]
fn a_problem_has_its_code_and_place() {
    let problems = summary("\nconst A = B", |_| {}).unwrap_err();
    let [problem] = problems.as_slice() else { panic!("{problems}") };
    assert_eq!((problem.code, &problem.place), ("E0201", &Some(("spec.tspec".to_owned(), 2))));
    assert!(problems.to_string().contains(&problem.message));
}

#[test]
fn open_goals_leave_suites_incomplete() {
    let text = r#"action f(x: String) -> (y: Bool)
        requirement #R for f { when x matches "^[a-z]+$" and contains(x, "_") then y }"#;
    let options = Options::default();
    let spec = Spec::parse("spec.tspec", text, &options).unwrap();
    assert!(!spec.generate(&options).unwrap().is_complete());
}

#[test]
fn a_monitor_passes_only_what_it_has_seen() {
    let options = Options::default();
    let spec = Spec::load(&[root().join("tests/specs/link.tspec")], &options).unwrap();
    assert!(spec.warnings().as_slice().is_empty() && spec.verify(&options).is_ok());
    let monitor = || Monitor::new(&spec).max_failures(1);
    assert!(monitor().judge(&options).is_err());
    assert!(monitor().file("missing.csv").judge(&options).is_err());
    let log = "ts,type,id\n0,hb,0\n1,req,1\n2,resp,1\nlate,req,2\n100000,hb,0\n";
    let verdict = |skips| monitor().bytes("run.csv", log).skip_malformed(skips).judge(&options);
    assert_eq!(verdict(false).unwrap().verdict, Verdict::Failed);
    let verdicts = verdict(true).unwrap();
    assert_eq!((verdicts.verdict, verdicts.records), (Verdict::Passed, 5));
    assert_eq!((&*verdicts.rules[0].name, verdicts.rules[0].passed), ("answered", 1));
    assert_eq!(verdicts.problems.as_slice()[0].code, "W0724");
}
