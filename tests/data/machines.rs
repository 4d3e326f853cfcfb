//! Structures as a machine's variables, inputs and held values.

use std::collections::VecDeque;

use crate::support::{Scratch, root};
use crate::{calls, suite};

#[track_caller]
fn has_configurations(spec: &str, count: &str) {
    for engine in ["jit", "interpreter"] {
        let run =
            Scratch::with_spec(spec).tspec(&["check", "spec.tspec", "--engine", engine]).succeeds();
        assert!((run.stdout + &run.stderr).contains(&format!(" {count} configurations")), "{spec}");
    }
}

#[test]
fn configurations_are_counted_as_combinatorics_does() {
    let machine = |variable: &str, assignment: &str| {
        format!(
            "record Pair {{ left: Bool, right: 1..=5? }} action f(k: 1..=5, b: Bool) action g(k: 1..=5)
            machine M {{ bounded var v: {variable} initial state S S -> same on f do {assignment} }}"
        )
    };
    // 1 + 5 + 25 + 125 lists; 2^5 sets; 1 + 5 + 10 small sets; 3^5 maps; 1 + 5·2 + 10·4 small maps.
    has_configurations(&machine("List<1..=5, 3>", "v += [k]"), "156");
    has_configurations(&machine("Set<1..=5>", "v += {k}"), "32");
    has_configurations(&machine("Set<1..=5, 2>", "v += {k}"), "16");
    has_configurations(&machine("Map<1..=5, Bool>", "v[k] = b"), "243");
    has_configurations(&machine("Map<1..=5, Bool, 2>", "v[k] = b"), "51");
    // The first pair and 2·5 others; no more than two of ten pairs.
    has_configurations(&machine("Pair", "v.left = b, v.right = k"), "11");
    has_configurations(&machine("Set<Pair, 2>", "v += {Pair(left: b, right: k)}"), "56");
}

fn two_phase(managers: usize) -> String {
    let spec = std::fs::read_to_string(root().join("tests/specs/two_phase.tspec")).unwrap();
    spec.replace("MANAGERS = 8", &format!("MANAGERS = {managers}"))
}

#[test]
fn published_models_have_their_published_counts() {
    let cache = std::fs::read_to_string(root().join("examples/cache/cache.tspec")).unwrap();
    has_configurations(&cache, "1,745");
    has_configurations(&two_phase(3), "288");
    for (managers, count) in [(6, " 50,816 "), (8, " 1,745,408 ")] {
        let run = Scratch::with_spec(&two_phase(managers)).tspec(&["check", "spec.tspec"]);
        assert!(run.succeeds().stderr.contains(count));
    }
}

#[test]
fn the_number_of_threads_changes_no_result() {
    let sound = two_phase(6);
    let hasty = sound.replace("len(heard) == MANAGERS", "len(heard) >= MANAGERS - 1");
    for (spec, arguments, status) in [
        (&sound, &["check"][..], 0),
        (&hasty, &["check"], 1),
        (&sound, &["check", "--limit=configurations=30000", "--effort=quick", "--allow=open"], 0),
    ] {
        let scratch = Scratch::with_spec(spec);
        let [one, two, five] = ["1", "2", "5"].map(|jobs| {
            scratch
                .tspec(&[arguments, &["spec.tspec", "--jobs", jobs]].concat())
                .exits(status)
                .stderr
        });
        assert!(one == two && one == five, "{one}\n{two}\n{five}");
    }
}

/// The Dutch flag, sorted by swaps: as many configurations as the word has anagrams.
#[test]
fn parts_are_assigned_in_place() {
    has_configurations(
        r#"action swap(i: 0..=3, j: 0..=3)
        machine M {
            var flag: List<["red", "white", "blue"], 4> = ["red", "red", "white", "blue"]
            var spare: ["red", "white", "blue"]
            initial state S
            S -> same on swap do spare = flag[i], flag[i] = flag[j], flag[j] = spare, spare = "red"
            invariant count(colour == "red" for colour in flag) == 2
        }"#,
        "12",
    );
}

const QUEUE: &str = "
    record Job { id: 1..=2, urgent: Bool = false }
    action push(job: Job) -> (dropped: Job?)
    action pop() -> (job: Job) raises Empty, Closed
    observe waiting: List<Job>
    machine Queue {
        var queue: List<Job, 2> = []
        initial state Open
        Open -> same on push when len(queue) < 2 do queue += [job] expect dropped == none
        Open -> same on push when len(queue) == 2 and job.urgent
            do queue += [job], queue = drop(queue, 1) expect dropped == old(queue)[0]
        Open -> same on pop when queue != [] do queue = drop(queue, 1) expect job == old(queue)[0]
        Open -> same on pop when queue == [] expect raised(Empty)
        always waiting == queue
        cover pairs
    }";

#[test]
fn a_suite_expects_what_a_plain_queue_does() {
    let suite = suite(QUEUE, "Queue");
    assert_eq!(suite["tests"].as_array().unwrap().len(), 1);
    let (mut queue, mut raised, mut dropped) = (VecDeque::new(), 0, 0);
    for call in calls(&suite) {
        let job = &call.inputs["job"];
        let mut expected = if job.is_object() {
            queue.push_back(format!("Job(id: {}, urgent: {})", job["id"], job["urgent"]));
            let lost = (queue.len() > 2).then(|| queue.pop_front().unwrap());
            dropped += usize::from(lost.is_some());
            vec![format!("dropped == {}", lost.unwrap_or("none".to_owned()))]
        } else if let Some(first) = queue.pop_front() {
            vec!["not raised()".to_owned(), format!("job == {first}")]
        } else {
            raised += 1;
            vec!["raised(Empty)".to_owned()]
        };
        expected.push(format!("waiting == [{}]", Vec::from(queue.clone()).join(", ")));
        assert_eq!(call.checks, expected);
    }
    assert!(raised > 0 && dropped > 0);
}

#[test]
fn a_mistake_comes_with_its_shortest_run() {
    let says = |from: &str, to: &str, message: &str| {
        let run = Scratch::with_spec(&QUEUE.replace(from, to)).tspec(&["check", "spec.tspec"]);
        run.exits(1).says(message)
    };
    says(
        ", queue = drop(queue, 1) expect dropped",
        " expect dropped",
        "`queue` has 3 members, and at most 2 fit",
    )
    .says("3. push(job: Job(id: 1, urgent: true))");
    says(
        "old(queue)[0]\n        Open -> same on pop when queue == []",
        "old(queue)[1]\n Open -> same on pop when queue == []",
        "the index is 1, and the length is 1",
    )
    .says("2. pop");
    says(
        "do queue += [job] expect",
        "do queue += [Job(id: job.id + 1)] expect",
        "`queue[0].id` is 3, which is not in `1..=2`",
    );
    says(
        "cover pairs",
        "invariant not any(job.id == 2 and job.urgent for job in queue)",
        "the shortest run takes 1 step",
    );
}

#[test]
fn the_solver_finds_a_member_that_no_sample_has() {
    let spec = "action add(items: List<0..=100_000, 2>)
        machine M {
            var is_lucky: Bool
            initial state S
            S -> same on add do is_lucky = len(items) == 2 and sum(3 * x for x in items) == 30_003 and items[0] == 2 * items[1] + 2
            invariant not is_lucky
        }";
    Scratch::with_spec(spec)
        .tspec(&["check", "spec.tspec"])
        .exits(1)
        .says("add(items: [6668, 3333])");
}

#[test]
fn a_step_may_allow_an_exception_without_asking_for_it() {
    let spec = r#"action get() -> (value: 1..=9) raises Busy, Gone
        suite "S" { test "t" {
            call get expect raised(Busy) or value > 3
            call get expect not raised(Busy)
            call get expect raised()
        } }"#;
    let calls = calls(&suite(spec, "S"));
    assert_eq!(calls[0].checks, ["not raised(Gone)", "raised(Busy) or value > 3"]);
    assert_eq!(calls[1].checks, ["not raised()", "not raised(Busy)"]);
    assert_eq!(calls[2].checks, ["raised()"]);
}

#[test]
fn an_invariant_over_a_structure_is_proved_for_a_wide_input() {
    let check = |guard: &str| {
        let spec = format!(
            "action put(k: 0..=100000) observe n: Int?
            machine M {{
                var last: 0..=100000? = none
                initial state A
                A -> same on put when {guard} do last = k
                always n == last
                invariant last != 5
            }}"
        );
        Scratch::with_spec(&spec).tspec(&["check", "spec.tspec"])
    };
    assert!(check("k != 5").succeeds().stderr.contains("no problems found"));
    assert!(check("k != 6").exits(1).stderr.contains("put(k: 5)"));
}
