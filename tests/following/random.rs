//! On random machines, what a system that obeys one does is accepted, and one wrong reply is not.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Scratch, seeds};
use crate::toy::{System, Toy};
use crate::{list, system};

const LOG: &str = "log Calls {
    time t in ms
    call put when op == \"put\"
    call pick when op == \"pick\"
}
rule conforms per key { follow Toy }
";

#[test]
fn a_log_is_accepted_and_fails_at_exactly_the_line_of_a_forbidden_reply() {
    for seed in seeds(40) {
        let random = &mut Rng::with_seed(seed);
        let (toy, mut systems, mut now) = (Toy::new(random), [None; 3], 0);
        let records = (0..200).map(|_| {
            now += [0, 1, 2, 5, 25][random.usize(..5)];
            let (key, x) = (random.usize(..3), random.bool().then(|| random.i64(0..=5)));
            let system = systems[key].get_or_insert(System::started(now));
            toy.pass_time(system, now);
            toy.call(system, x, now, random).map(|mut record| {
                (record["t"], record["key"], record["x"]) = (json!(now), json!(key), json!(x));
                record["op"] = json!(if x.is_some() { "put" } else { "pick" });
                record
            })
        });
        let records: Vec<_> = records.collect();
        let (scratch, changed) = (Scratch::with_spec(&(toy.machine() + LOG)), random.usize(..200));
        let judge = |wrong: Option<usize>, engine| {
            let lines = records
                .iter()
                .enumerate()
                .map(|(at, it)| format!("{}\n", it[usize::from(wrong == Some(at))]));
            scratch.write("run.jsonl", lines.collect::<String>());
            let run = scratch.tspec(&[
                "validate",
                "spec.tspec",
                "run.jsonl",
                "--emit",
                "json",
                "--engine",
                engine,
            ]);
            assert_eq!(
                run.status,
                i32::from(wrong.is_some()),
                "seed {seed}\n{}{run:?}",
                toy.machine()
            );
            run.json()["rules"][0].take()
        };
        assert_eq!(judge(None, "jit")["passed"], 200, "seed {seed}");
        let verdict = judge(Some(changed), "jit");
        assert_eq!(verdict, judge(Some(changed), "interpreter"), "seed {seed}");
        let key = &records[changed][0]["key"];
        let later = records[changed + 1..].iter().filter(|it| it[0]["key"] == *key).count();
        let found = [&verdict["failures"][0]["line"], &verdict["failed"], &verdict["passed"]];
        assert_eq!(found, [changed + 1, 1, 199 - later], "seed {seed}");
    }
}

#[test]
fn a_live_system_passes_and_one_with_a_wrong_state_fails() {
    for seed in seeds(5) {
        let toy = Toy::new(&mut Rng::with_seed(seed));
        let scratch = Scratch::with_spec(&toy.machine());
        let run = |flags: &[&str], is_faulty: bool| {
            let (mut system, mut now, mut random) = (System::default(), 0, Rng::with_seed(seed));
            let flags = [flags, &["--emit", "json", "--allow", "open"]].concat();
            let run = system::run_afresh(&scratch, &flags, |name, inputs| {
                match name {
                    "start" => (system, now) = Default::default(),
                    "wait" => {
                        now += inputs["nanoseconds"].as_i64().unwrap() / 1_000_000;
                        toy.pass_time(&mut system, now);
                    }
                    "put" | "pick" => {
                        let is_wrong = is_faulty && system.state == 1 && name == "put";
                        let replies = toy.call(&mut system, inputs["x"].as_i64(), now, &mut random);
                        return replies[usize::from(is_wrong)].clone();
                    }
                    _ => {}
                }
                Value::Null
            });
            assert_eq!(run.status, i32::from(is_faulty), "seed {seed}\n{}{run:?}", toy.machine());
            run.json()
        };
        run(&[], false);
        run(&["--shrink", "0"], true);
        assert_eq!(run(&["--explore", "150"], false)["explorations"][0]["outcome"], "passed");
        let found = run(&["--explore", "150"], true);
        assert_eq!(
            list(&found["explorations"][0]["run"]["steps"]).len(),
            2,
            "seed {seed}: {found}"
        );
    }
}
