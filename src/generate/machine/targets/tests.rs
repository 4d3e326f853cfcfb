//! Scores of given tests, and a search that runs out of steps. `tests/machines` checks whole suites.

use std::path::PathBuf;

use super::*;
use crate::load::{Buffers, load};
use crate::model::Job;
use crate::options::Options;

const RING: &str = "action next() -> (at: Int)  action peek() -> (at: Int)
    machine Ring { initial state A  state B  state C
        A -> B on next  B -> C on next  C -> A on next
        A -> same on peek expect at == 0
        B -> same on peek expect at == 1
        C -> same on peek expect at == 2 }";

fn with_ring(written: &str, check: impl FnOnce(&Reach, Vec<Test>)) {
    let (path, options) = (PathBuf::from("ring.tspec"), Options::default());
    let text = format!("{RING} suite \"S\" {{ test \"t\" {{ {written} }} }}");
    let (buffers, mut diagnostics) = (Buffers::from([(path.clone(), text)]), Vec::new());
    let loaded = load(&[path], &buffers, &options, &mut diagnostics);
    let model = crate::check::check(&loaded, &options, &mut diagnostics).model;
    let job = Job { model: &model, sources: &loaded.sources, options: &options };
    let Ok(reach) = Reach::new(job, &job.model.machines[0]) else { panic!("the ring is sound") };
    check(
        &reach,
        crate::generate::written::generate(job.model, &job.model.suites[0]).unwrap().tests,
    );
}

fn counts(score: &Score) -> [usize; 3] {
    [score.total(), score.caught, score.catchable()]
}

#[test]
fn a_generated_suite_scores_the_same_when_it_is_given() {
    with_ring("call next", |reach, _| {
        let suite = generate(reach, &[]).unwrap();
        assert_eq!(counts(&suite.score.unwrap()), [12, 12, 0]);
        assert_eq!(counts(&score(reach, &suite.tests)), [12, 12, 0]);
    });
}

#[test]
fn a_written_test_catches_only_what_its_own_checks_see() {
    for (written, caught) in [
        ("call next  call peek", 0),
        ("call next  call peek expect at == 1", 2),
        ("call next  call peek expect at >= 1", 1),
        // The machine itself would fail this one.
        ("call next  call peek expect at == 0", 0),
    ] {
        with_ring(written, |reach, tests| {
            assert_eq!(counts(&score(reach, &tests)), [12, caught, 12 - caught], "{written}");
        });
    }
}

#[test]
fn a_search_that_runs_out_of_steps_leaves_faults_undecided() {
    with_ring("call next", |reach, _| {
        let Ok((study, _)) = Study::new(reach, &[]) else { panic!("the ring is small") };
        let prospects = Prospects::new(&study.table, 0);
        let trial = Trial::new(&study.table, |it| prospects.of(it) == Prospect::Catchable);
        let budget = search::Budget { work: 0, steps: 0, seed: 0 };
        let found = search::walks(&study.table, &prospects, &trial, budget);
        assert!(found.is_cut_short && found.walks.is_empty());
        assert_eq!(study.score(&prospects, &trial, found.is_cut_short).undecided(), 12);
    });
}
