//! Machines without variables, against published optima and the moth-flame paper.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use crate::{assert_complete_and_optimal, size, suite, suite_of, support, tests, text};

/// The paper's graphs: for each state from 1, the states after it. The last state is final.
const STACK: &str = "2 4, 1 2 3, 2 4 5, 5,";
const BRAILLE: &str = "2 11, 3, 4 6, 5 12 15, 17, 7 8 9 10, 3, 3, 3, 3, 17, 13, 14, 4, 16, 5,";
const MICROWAVE: &str = "2, 3 4, 4 5, 3 5, 6 7, 7, 8, 6 9, 10,";
const ATM: &str =
    "4, 8, 2, 5 7, 6 9, 3 5 10 12, 8, 4 18, 8, 13, 8, 11, 9 16, 10 11, 14, 3 15 17, 10,";

fn edges(graph: &str) -> BTreeSet<(usize, usize)> {
    let rows = (1..).zip(graph.split(','));
    rows.flat_map(|(from, row)| row.split_whitespace().map(move |to| (from, to.parse().unwrap())))
        .collect()
}

/// The states are declared in reverse, since their numbers should not depend on it.
fn spec(graph: &str) -> String {
    let last = graph.split(',').count();
    let states: String = (2..last).rev().map(|state| format!("state S{state}\n")).collect();
    let edges: String =
        edges(graph).iter().map(|(from, to)| format!("S{from} -> S{to}\n")).collect();
    format!("machine Graph {{\nfinal state S{last}\n{states}initial state S1\n{edges}}}")
}

/// The states along each test, once it is seen that the tests are whole and cover every edge.
fn paths(graph: &str, suite: &Value) -> BTreeSet<Vec<usize>> {
    let number = |state: &Value| text(state)[1..].parse::<usize>().unwrap();
    let mut taken = BTreeSet::new();
    let paths = tests(suite).into_iter().map(|steps| {
        let mut path = vec![1];
        for step in steps {
            assert_eq!(path.last(), Some(&number(&step["from"])));
            taken.insert((number(&step["from"]), number(&step["to"])));
            path.push(number(&step["to"]));
        }
        assert_eq!(path.last(), Some(&graph.split(',').count()));
        path
    });
    let paths = paths.collect();
    assert_eq!(taken, edges(graph));
    paths
}

const OPTIMA: [(&str, &str, (usize, usize)); 4] = [
    ("stack", STACK, (3, 14)),
    ("braille", BRAILLE, (3, 30)),
    ("microwave", MICROWAVE, (2, 20)),
    ("atm", ATM, (1, 57)),
];

#[test]
fn the_papers_graphs_get_their_optima() {
    for (_, graph, optimum) in OPTIMA {
        let suite = suite(&spec(graph), &["--cover", "transitions"]);
        paths(graph, &suite);
        assert_complete_and_optimal(&suite);
        assert_eq!(size(&suite), optimum);
    }
}

#[test]
fn every_search_covers_every_edge() {
    for (_, graph, optimum) in OPTIMA {
        for search in ["moth-flame", "firefly", "ant-colony"] {
            let suite = suite(&spec(graph), &["--search", search]);
            paths(graph, &suite);
            let steps = size(&suite).1;
            assert_eq!(suite["coverage"]["lower_bound"], optimum.1);
            let redundancy = (steps - edges(graph).len()) as f64 / steps as f64;
            assert!((suite["redundancy"].as_f64().unwrap() - redundancy).abs() < 1e-4);
        }
    }
}

#[test]
fn moth_flame_reproduces_the_stack_example_and_table_2() {
    let found = |graph| paths(graph, &suite(&spec(graph), &["--search", "moth-flame"]));
    let stack = [vec![1, 2, 2, 3, 2, 1, 4, 5], vec![1, 2, 2, 3, 4, 5], vec![1, 2, 2, 3, 5]];
    assert_eq!(found(STACK), stack.into());
    let table_2 = [
        vec![1, 2, 3, 4, 3, 5, 6, 7, 8, 9, 10],
        vec![1, 2, 3, 4, 3, 5, 6, 7, 8, 6, 7, 8, 9, 10],
        vec![1, 2, 3, 4, 5, 6, 7, 8, 9, 10],
        vec![1, 2, 3, 4, 3, 5, 7, 8, 9, 10],
        vec![1, 2, 4, 5, 6, 7, 8, 9, 10],
    ];
    assert_eq!(found(MICROWAVE), table_2.into());
}

#[test]
fn the_other_criteria_are_proved_optimal_on_the_papers_graphs() {
    for graph in [STACK, BRAILLE, MICROWAVE, ATM] {
        for criterion in ["states", "pairs", "paths"] {
            assert_complete_and_optimal(&suite(&spec(graph), &["--cover", criterion]));
        }
    }
}

/// A Mealy machine, read from DOT without tspec: from a state and an input to an output and a state.
#[derive(Clone)]
pub struct Mealy {
    pub initial: usize,
    pub states: usize,
    pub table: HashMap<(usize, String), (String, usize)>,
}

impl Mealy {
    pub fn read(file: &str, initial: &str) -> Self {
        let edge = regex::Regex::new(
            r#"(?m)^\s*"?(\w+)"?\s*->\s*"?(\w+)"?\s*\[.*?label\s*=\s*"([^"/]*)/([^"]*)""#,
        );
        let dot = std::fs::read_to_string(support::data().join("machines").join(file)).unwrap();
        // Some labels are tables of HTML, with the input, a slash and the output in their cells.
        let dot = regex::Regex::new("<<table[^>]*><tr><td>|</td></tr></table>>")
            .unwrap()
            .replace_all(&dot, "\"");
        let dot = dot.replace("</td><td>", "");
        let mut states = indexmap::IndexSet::from([initial.to_owned()]);
        let mut table = HashMap::new();
        for found in edge.unwrap().captures_iter(&dot) {
            let [from, to] = [1, 2].map(|group| states.insert_full(found[group].to_owned()).0);
            table.insert((from, found[3].trim().to_owned()), (found[4].trim().to_owned(), to));
        }
        Self { initial: 0, states: states.len(), table }
    }

    /// The transitions that a suite takes, or `None` if some output is not the one expected.
    pub fn run(&self, tests: &[Vec<(String, String)>]) -> Option<HashSet<(usize, String)>> {
        let mut taken = HashSet::new();
        for steps in tests {
            steps.iter().try_fold(self.initial, |state, (input, expected)| {
                let key = (state, input.clone());
                let (output, next) = self.table.get(&key)?;
                taken.insert(key);
                (output == expected).then_some(*next)
            })?;
        }
        Some(taken)
    }
}

/// Each step's action and the one output that it expects.
pub fn exchanges(suite: &Value) -> Vec<Vec<(String, String)>> {
    let exchange = |step: &Value| {
        let output = &step["expect"][0]["expr"]["args"][1]["value"];
        (text(&step["action"]).to_owned(), text(output).to_owned())
    };
    tests(suite).into_iter().map(|steps| steps.iter().map(exchange).collect()).collect()
}

/// The rows of `optimum.tsv`, each from a column's name to its cell.
pub fn optima() -> Vec<HashMap<String, String>> {
    let path = support::data().join("machines/optimum.tsv");
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn every_learned_protocol_gets_its_optimum() {
    let rows = optima();
    assert_eq!(rows.len(), 23);
    for row in rows {
        let (file, count) = (&row["file"], |column: &str| row[column].parse::<usize>().unwrap());
        let suite =
            suite_of(&support::data().join("machines").join(file), &["--cover", "transitions"]);
        assert_complete_and_optimal(&suite);
        assert_eq!(size(&suite), (count("opt_tests"), count("opt_steps")), "{file}");
        let taken = Mealy::read(file, &row["initial"]).run(&exchanges(&suite));
        assert_eq!(taken.map(|taken| taken.len()), Some(count("transitions")), "{file}");
    }
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn the_papers_files_give_its_optima_and_its_suites() {
    let folder = support::data().join("machines/paper");
    let printed = std::fs::read_to_string(folder.join("paper_suites.tsv")).unwrap();
    for (name, graph, optimum) in OPTIMA {
        let file = folder.join(format!("{name}.dot"));
        let suite = suite_of(&file, &["--cover", "transitions"]);
        paths(graph, &suite);
        assert_eq!(size(&suite), optimum);
        if ["stack", "microwave"].contains(&name) {
            let rows =
                printed.lines().filter_map(|line| line.strip_prefix(&format!("{name}\tMFO\t")));
            let rows =
                rows.map(|row| row.split_whitespace().map(|it| it[1..].parse().unwrap()).collect());
            assert_eq!(paths(graph, &suite_of(&file, &["--search", "moth-flame"])), rows.collect());
        }
    }
}
