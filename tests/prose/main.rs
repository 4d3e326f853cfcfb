//! `tspec import --from prose`

mod documents;
mod grammar;
mod implied;
mod paper;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;
use support::{Run, Scratch};

fn import(name: &str, text: &str, flags: &[&str]) -> Run {
    let scratch = Scratch::new();
    scratch
        .write(name, text)
        .tspec(&[&["import", name, "--from", "prose"], flags].concat())
        .succeeds()
}

fn sentences(name: &str, text: &str) -> Vec<Value> {
    import(name, text, &["--emit", "json"]).json()["sentences"].as_array().unwrap().clone()
}

/// Lines of `sentence :: reading`.
fn assert_readings(cases: &str) {
    let (texts, expected): (Vec<_>, Vec<_>) =
        cases.lines().map(|line| line.trim().split_once(" :: ").unwrap()).unzip();
    let found = sentences("cases.txt", &texts.join("\n\n"));
    assert_eq!(found.len(), texts.len());
    let wrong: Vec<_> = found
        .iter()
        .map(reading)
        .zip(expected)
        .filter(|(found, expected)| found != expected)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// "[cause] and not [cause] => [effect], not [effect]", or the sentence's kind.
fn reading(sentence: &Value) -> String {
    let Some(mut formula) = sentence["formula"].as_str().map(str::to_owned) else {
        return sentence["kind"].as_str().unwrap().to_owned();
    };
    let list = |key: &str| sentence[key].as_array().unwrap().iter().enumerate();
    for (index, cause) in list("causes") {
        formula = formula.replace(&format!("c{index}"), &format!("[{}]", cause.as_str().unwrap()));
    }
    let effects = list("effects").map(|(index, effect)| {
        let is_negated = list("negated_effects").any(|(_, negated)| negated == index);
        format!("{}[{}]", if is_negated { "not " } else { "" }, effect.as_str().unwrap())
    });
    format!("{formula} => {}", effects.collect::<Vec<_>>().join(", "))
}
