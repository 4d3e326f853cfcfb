//! Suspects, further rows and coverage, against enumeration.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{analyze, finding, items};

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];
const SPEC: &str =
    "factors F { factor a: 0..=2 factor b: 0..=2 factor c: 0..=2 factor d: 0..=2 factor e: 0..=2
                                require a != 0 or b != 0 }";

type Row = [u64; 5];
type Combination = Vec<(usize, u64)>;

fn is_legal(row: &Row) -> bool {
    row[0] != 0 || row[1] != 0
}

fn legal_rows() -> Vec<Row> {
    (0..243).map(|code| [81, 27, 9, 3, 1].map(|place| code / place % 3)).filter(is_legal).collect()
}

fn holds(row: &Row, combination: &Combination) -> bool {
    combination.iter().all(|&(factor, level)| row[factor] == level)
}

fn combinations(row: &Row, size: usize) -> impl Iterator<Item = Combination> {
    let masks = (1..32_u32).filter(move |mask| mask.count_ones() as usize == size);
    masks.map(|mask| {
        (0..5)
            .filter(|factor| mask >> factor & 1 == 1)
            .map(|factor| (factor, row[factor]))
            .collect()
    })
}

fn row_of(levels: &Value) -> Row {
    NAMES.map(|name| levels[name].as_u64().unwrap())
}

fn suspects_of(found: &Value) -> Vec<Combination> {
    let combination = |suspect: &Value| {
        (0..5)
            .filter_map(|factor| Some((factor, suspect["combination"][NAMES[factor]].as_u64()?)))
            .collect()
    };
    items(&found["suspects"]).iter().map(combination).collect()
}

fn table(rows: &[Row], fails: impl Fn(&Row) -> bool) -> String {
    let line = |row: &Row| {
        format!(
            "{},{}\n",
            row.map(|level| level.to_string()).join(","),
            if fails(row) { "fail" } else { "pass" }
        )
    };
    format!("a,b,c,d,e,result\n{}", rows.iter().map(line).collect::<String>())
}

fn sample(random: &mut fastrand::Rng, count: usize) -> Vec<Row> {
    let mut rows = legal_rows();
    random.shuffle(&mut rows);
    rows[..count].to_vec()
}

#[test]
fn the_suspects_are_the_minimal_combinations_of_failed_runs_alone() {
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let rows = sample(&mut random, 6 + 3 * seed as usize);
        let (failed, passed) = rows.split_at(random.u32(1..5) as usize);
        let is_suspect =
            |combination: &Combination| !passed.iter().any(|row| holds(row, combination));
        let mut expected = BTreeSet::new();
        for row in failed {
            let mut own: Vec<Combination> = Vec::new();
            for size in 1..=5 {
                let is_minimal = |larger: &Combination| {
                    !own.iter().any(|smaller| smaller.iter().all(|level| larger.contains(level)))
                };
                let found: Vec<_> =
                    combinations(row, size).filter(is_suspect).filter(is_minimal).collect();
                if size <= 2 || own.is_empty() {
                    own.extend(found);
                }
            }
            expected.extend(own);
        }
        let found = finding(&analyze(SPEC, table(&rows, |row| failed.contains(row)), &[]).exits(1));
        let suspects = suspects_of(&found);
        assert_eq!(BTreeSet::from_iter(suspects.clone()), expected, "seed {seed}");

        let explanation = || {
            items(&found["explanation"])
                .iter()
                .map(|index| &suspects[index.as_u64().unwrap() as usize])
        };
        assert!(
            failed.iter().all(|row| explanation().any(|suspect| holds(row, suspect))),
            "seed {seed}"
        );
        for further in items(&found["further_rows"]) {
            let row = row_of(&further["row"]);
            let held: Vec<_> =
                (0..suspects.len()).filter(|&index| holds(&row, &suspects[index])).collect();
            assert!(
                is_legal(&row) && !held.is_empty() && further["suspects"] == json!(held),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn running_the_further_rows_leads_to_the_fault() {
    let suite = crate::support::generate(SPEC, &["--effort", "quick"]);
    let start: Vec<_> = items(&suite[0]["tests"]).iter().map(|test| row_of(&test["row"])).collect();
    for fault in [
        vec![(2, 1)],
        vec![(0, 0), (3, 2)],
        vec![(1, 0), (4, 0)],
        vec![(2, 2), (3, 1)],
        vec![(0, 1), (1, 1)],
    ] {
        let (mut rows, mut found) = (start.clone(), Value::Null);
        for _ in 0..3 {
            found = finding(&analyze(SPEC, table(&rows, |row| holds(row, &fault)), &[]).exits(1));
            rows.extend(
                items(&found["further_rows"]).iter().map(|further| row_of(&further["row"])),
            );
        }
        assert_eq!(found["explanation"], json!([0]));
        assert_eq!(suspects_of(&found)[0], fault);
        assert!(
            items(&found["suspects"])
                .iter()
                .skip(1)
                .all(|other| items(&other["runs"]).len()
                    < items(&found["suspects"][0]["runs"]).len())
        );
    }
}

#[test]
fn coverage_is_counted_and_completed() {
    let pairs =
        |rows: &[Row]| rows.iter().flat_map(|row| combinations(row, 2)).collect::<BTreeSet<_>>();
    let mut rows = sample(&mut fastrand::Rng::with_seed(1), 7);
    let results = table(&[&rows[..], &[[0, 0, 1, 1, 1]]].concat(), |_| false);
    analyze(SPEC, &results, &["--strict"]).exits(1);
    let coverage = analyze(SPEC, &results, &[]).exits(3).json()["analyses"][0]["coverage"].take();
    assert_eq!(coverage["covered"], pairs(&rows).len());
    assert_eq!(
        [&coverage["goals"], &coverage["impossible"], &coverage["illegal_runs"][0]["line"]],
        [90, 1, 9]
    );
    rows.extend(items(&coverage["completing_rows"]).iter().map(row_of));
    assert!(rows.iter().all(is_legal));
    assert_eq!(pairs(&rows), pairs(&legal_rows()));
    analyze(SPEC, table(&rows, |_| false), &["--strict"]).succeeds();
}

#[test]
fn a_row_that_both_passes_and_fails_is_unexplained() {
    let found =
        finding(&analyze(SPEC, "a,b,c,d,e,result\n1,1,1,1,1,pass\n1,1,1,1,1,fail\n", &[]).exits(1));
    assert_eq!(
        [&found["suspects"], &found["unexplained"]],
        [&json!([]), &json!([{"line": 3, "id": null}])]
    );
}

#[test]
fn a_run_that_was_refused_for_an_invalid_level_clears_nothing() {
    let spec = "factors F { factor a: [1, 2] invalid [0] factor b: [1, 2] }";
    let found = finding(
        &analyze(spec, "a,b,result\n1,1,pass\n2,1,pass\n0,2,pass\n1,2,fail\n", &[]).exits(1),
    );
    assert_eq!(found["suspects"][0]["combination"], json!({"b": 2}));
}
