//! The published models. Their constraints are read and solved again here, by other means.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::checker::{Row, Tuple, all_sets, assert_account, cells};
use crate::support::{Run, data, files, tspec};

enum Formula {
    /// A factor, and the levels that meet the term as bits.
    Term(usize, u64),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    /// Its value if each factor has one of the levels in `domains`, or else a term that is undecided.
    fn value(&self, domains: &[u64]) -> Result<bool, (usize, u64)> {
        let (parts, decisive) = match self {
            Self::Term(factor, levels) if domains[*factor] & levels == 0 => return Ok(false),
            Self::Term(factor, levels) if domains[*factor] & !levels == 0 => return Ok(true),
            Self::Term(factor, levels) => return Err((*factor, *levels)),
            Self::All(parts) => (parts, false),
            Self::Any(parts) => (parts, true),
        };
        let mut outcome = Ok(!decisive);
        for part in parts {
            match part.value(domains) {
                Ok(value) if value == decisive => return Ok(decisive),
                value => outcome = outcome.and_then(|so_far| value.map(|_| so_far)),
            }
        }
        outcome
    }
}

/// The part of PICT's syntax that the benchmarks use.
struct Model {
    factors: Vec<(String, Vec<String>)>,
    constraints: Vec<Formula>,
}

impl Model {
    fn read(path: &Path) -> Self {
        let mut model = Self { factors: Vec::new(), constraints: Vec::new() };
        let text = std::fs::read_to_string(path).unwrap();
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
            if let Some((name, values)) = line.split_once(':') {
                let values = values.split(',').map(|value| value.trim().to_owned());
                model.factors.push((format!("[{name}]"), values.collect()));
            } else {
                let spaced = line.replace('(', " ( ").replace(')', " ) ").replace([';', '"'], "");
                let mut words: Vec<_> = spaced.split_whitespace().rev().collect();
                model.constraints.push(model.parse(&mut words, "OR"));
                assert!(words.is_empty(), "{line}");
            }
        }
        model
    }

    fn parse(&self, words: &mut Vec<&str>, joint: &str) -> Formula {
        let mut parts = Vec::new();
        loop {
            parts.push(if joint == "OR" { self.parse(words, "AND") } else { self.term(words) });
            if words.pop_if(|word| *word == joint).is_none() {
                break;
            }
        }
        match parts.len() {
            1 => parts.remove(0),
            _ if joint == "OR" => Formula::Any(parts),
            _ => Formula::All(parts),
        }
    }

    fn term(&self, words: &mut Vec<&str>) -> Formula {
        let name = words.pop().unwrap();
        if name == "(" {
            let inner = self.parse(words, "OR");
            assert_eq!(words.pop(), Some(")"));
            return inner;
        }
        let factor = self.factors.iter().position(|factor| factor.0 == name).expect(name);
        let (operator, constant) = (words.pop().unwrap(), words.pop().unwrap());
        let meets = |value: &String| {
            let order = match (value.parse::<i64>(), constant.parse()) {
                (Ok(value), Ok(constant)) => value.cmp(&constant),
                _ => value.as_str().cmp(constant),
            };
            operator.contains(['<', '=', '>'][(order as i8 + 1) as usize])
        };
        let levels = self.factors[factor].1.iter().enumerate().filter(|(_, value)| meets(value));
        Formula::Term(factor, levels.map(|(level, _)| 1 << level).sum())
    }

    /// Splits domains on undecided terms, first in the constraints that have failed most often.
    fn is_feasible(&self, domains: &mut [u64], failures: &mut [u32]) -> bool {
        let mut split = None;
        for (index, constraint) in self.constraints.iter().enumerate() {
            match constraint.value(domains) {
                Ok(true) => {}
                Ok(false) => {
                    failures[index] += 1;
                    return false;
                }
                Err(term) => split = split.max(Some((failures[index], term))),
            }
        }
        let Some((_, (factor, levels))) = split else { return true };
        let before = domains[factor];
        let is_feasible = [levels, !levels].into_iter().any(|half| {
            domains[factor] = before & half;
            self.is_feasible(domains, failures)
        });
        domains[factor] = before;
        is_feasible
    }

    /// Asserts that every row is legal and every feasible tuple covered, and returns the number of rows.
    fn check(&self, path: &Path, strength: usize, effort: &str) -> usize {
        let flags = ["--strength", &strength.to_string(), "--effort", effort];
        let (suite, context) =
            (&generate(path, &flags).succeeds().json()["suites"][0], path.display());
        let level = |(cell, factor): (&String, &(_, Vec<String>))| {
            factor.1.iter().position(|of| of == cell).unwrap()
        };
        let rows: Vec<Row> = cells(suite)
            .iter()
            .map(|row| row.iter().zip(&self.factors).map(level).collect())
            .collect();
        for row in &rows {
            let domains: Vec<_> = row.iter().map(|level| 1 << level).collect();
            assert!(
                self.constraints.iter().all(|of| of.value(&domains) == Ok(true)),
                "{context}: {row:?}"
            );
        }
        let sizes: Vec<_> = self.factors.iter().map(|factor| factor.1.len()).collect();
        let mut failures = vec![0; self.constraints.len()];
        let mut is_feasible = |tuple: &[(usize, usize)]| {
            let mut domains: Vec<_> = sizes.iter().map(|size| (1 << size) - 1).collect();
            tuple.iter().for_each(|&(factor, level)| domains[factor] = 1 << level);
            self.is_feasible(&mut domains, &mut failures)
        };
        // A tuple that holds a smaller infeasible one needs no search of its own.
        let (mut infeasible, mut goals, mut covered) = (HashSet::<Tuple>::new(), 0, 0);
        for set in (1..=strength).flat_map(|size| all_sets(sizes.len(), size)) {
            let rank = |row: &Row| set.iter().fold(0, |rank, &of| rank * sizes[of] + row[of]);
            let mut is_held = vec![false; set.iter().map(|&of| sizes[of]).product()];
            rows.iter().for_each(|row| is_held[rank(row)] = true);
            if set.len() == strength {
                goals += is_held.len();
                covered += is_held.iter().filter(|&&is_held| is_held).count();
            }
            for mut rank in (0..is_held.len()).filter(|&rank| !is_held[rank]) {
                let mut tuple: Tuple = set.iter().map(|&factor| (factor, 0)).collect();
                for (factor, level) in tuple.iter_mut().rev() {
                    (*level, rank) = (rank % sizes[*factor], rank / sizes[*factor]);
                }
                let without = |at| [&tuple[..at], &tuple[at + 1..]].concat();
                let is_known = (0..tuple.len()).any(|at| infeasible.contains(&without(at)));
                assert!(is_known || !is_feasible(&tuple), "{context} misses {tuple:?}");
                infeasible.extend((set.len() < strength).then_some(tuple));
            }
        }
        assert_account(suite, goals, covered, &context.to_string());
        rows.len()
    }
}

fn generate(path: &Path, flags: &[&str]) -> Run {
    tspec(&[&["gen", path.to_str().unwrap(), "--emit", "json"], flags].concat())
}

fn models(folder: &str, extension: &str) -> Vec<PathBuf> {
    let found = files(data().join("factors").join(folder), extension);
    assert!(!found.is_empty(), "no models in {folder}");
    found
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn the_standard_benchmarks_are_covered_in_few_rows() {
    let baseline = std::fs::read_to_string(data().join("factors/baseline.tsv")).unwrap();
    let mut logarithms = Vec::new();
    for line in baseline.lines().map(|line| Vec::from_iter(line.split('\t'))) {
        if matches!(line[..3], ["cohen" | "ibm", _, "2"]) {
            let path = data().join(format!("factors/{}/{}.pict", line[0], line[1]));
            let rows = Model::read(&path).check(&path, 2, "normal");
            assert!(rows <= line[4].parse().unwrap(), "{} has more rows than PICT's", line[1]);
            logarithms.push((rows as f64 / line[15].parse::<f64>().unwrap()).ln());
        }
    }
    assert_eq!(logarithms.len(), 36);
    let mean = (logarithms.iter().sum::<f64>() / 36.0).exp();
    assert!(mean <= 1.01, "{mean}");
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn the_competition_models_are_covered_from_both_forms() {
    for path in models("ctcomp23", "pict") {
        let model = Model::read(&path);
        model.check(&path, 2, "normal");
        model.check(&path.with_extension("acts"), 2, "quick");
    }
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn constrained_models_are_covered_at_strength_3() {
    for name in ["cohen/syn04", "ibm/Services", "ctcomp23/MCAC_0", "ctcomp23/INDUSTRIAL_8"] {
        let path = data().join(format!("factors/{name}.pict"));
        Model::read(&path).check(&path, 3, "quick");
    }
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn the_models_of_picts_users_generate() {
    for path in models("pictreal", "pict") {
        let is_utf8 = str::from_utf8(&std::fs::read(&path).unwrap()).is_ok();
        let encoding = if is_utf8 { "utf-8" } else { "windows-1252" };
        let run = generate(&path, &["--effort", "quick", "--encoding", encoding]);
        assert_eq!(run.status, 0, "{}: {}", path.display(), run.stderr);
    }
}

#[test]
#[ignore = "needs the reference data in TSPEC_DATA"]
fn picts_own_tests_generate_or_get_an_error() {
    let scratch = crate::support::Scratch::new();
    for path in models("syntax", "txt") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let expectations = std::fs::read_to_string(path.with_file_name("EXPECT")).unwrap();
        let lines =
            expectations.lines().filter(|line| line.starts_with(name) && line.contains("SUCCESS"));
        let is_accepted = lines.clone().next().is_some();
        scratch.write("model.pict", std::fs::read(&path).unwrap());
        let run = |flags: &[&str]| {
            generate(&scratch.path("model.pict"), &[flags, &["--effort", "quick"]].concat())
        };
        let plain = run(&[]);
        // PICT skips a constraint that names no parameter, which is one of its traps.
        if plain.status != 0
            && !(is_accepted && plain.stderr.contains("E1102") && name == "cons038.txt")
        {
            assert!(
                !is_accepted && plain.status == 1 && plain.stderr.contains("Help"),
                "{name}: {}",
                plain.stderr
            );
        }
        for seeds in
            lines.filter_map(|line| line.split("%curdir%").nth(1)?.split_whitespace().next())
        {
            run(&["--seed-rows", path.with_file_name(seeds).to_str().unwrap()]).succeeds();
        }
    }
    let trap = |name: &str| generate(&data().join("factors/traps").join(name), &[]);
    trap("typo.pict").exits(1).says("no parameter `Z`");
    trap("latin1.pict").exits(1).says("E0112");
    assert!(
        cells(&trap("not.pict").succeeds().json()["suites"][0]).iter().all(|row| row[0] == "0")
    );
}
