//! Which of a level's spellings each row has. They take turns, unless an `include` names one or the
//! action's `require` forbids one.

use rustc_hash::FxHashMap;

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Factors, Include, Model};
use crate::space::factors::{Level, Values};

const NOT_SPELT: Code = Code::warning("W0504");

pub(super) fn spell(
    model: &Model,
    block: &Factors,
    rows: &[Vec<Level>],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Values> {
    let spellings = |factor: usize, level: Level| {
        block.factors[factor].levels.get(level as usize).map(|level| &level.spellings)
    };
    let mut turns = FxHashMap::<_, usize>::default();
    let mut in_turn = |(factor, &level): (usize, &Level)| match &spellings(factor, level)?[..] {
        [only] => Some(only.clone()),
        all => {
            let turn = turns.entry((factor, level)).or_default();
            Some(all[std::mem::replace(turn, *turn + 1) % all.len()].clone())
        }
    };
    let mut spelt: Vec<Values> =
        rows.iter().map(|row| row.iter().enumerate().map(&mut in_turn).collect()).collect();
    if turns.is_empty() {
        return spelt;
    }
    for (row, values) in rows.iter().zip(&mut spelt).filter(|it| is_forbidden(model, block, it.1)) {
        let first = |(factor, &level): (usize, &Level)| Some(spellings(factor, level)?[0].clone());
        *values = row.iter().enumerate().map(first).collect();
    }
    let mut pinned = FxHashMap::default();
    for include in &block.includes {
        let cells = || include.levels.iter().map(|&(factor, _)| factor).zip(&include.values);
        let mut holders = (0..rows.len()).filter(|&row| holds(&rows[row], include)).peekable();
        if holders.peek().is_none() {
            continue;
        }
        let respelt = holders.find_map(|row| {
            let mut values = spelt[row].clone();
            cells().for_each(|(factor, value)| values[factor] = Some(value.clone()));
            let is_free =
                cells().all(|(at, value)| pinned.get(&(row, at)).is_none_or(|it| *it == value));
            (is_free && !is_forbidden(model, block, &values)).then_some((row, values))
        });
        match respelt {
            Some((row, values)) => {
                spelt[row] = values;
                pinned.extend(cells().map(|(factor, value)| ((row, factor), value)));
            }
            None => diagnostics.push(
                NOT_SPELT
                    .at(include.span, "no row has these levels in this spelling")
                    .note("another `include` has spelt its rows, or the action's `require` forbids it")
                    .hint("make the spelling a level of its own"),
            ),
        }
    }
    spelt
}

fn holds(row: &[Level], include: &Include) -> bool {
    include.levels.iter().all(|&(factor, level)| row[factor] as usize == level)
}

fn is_forbidden(model: &Model, block: &Factors, values: &Values) -> bool {
    let mut requires = block.action.iter().flat_map(|&action| &model[action].requires);
    let values = block.arguments_in(values);
    requires.any(|require| require.truth_for(|input| values[input].clone()) == Some(false))
}
