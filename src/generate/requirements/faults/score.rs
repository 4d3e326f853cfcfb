//! Scores calls that were not chosen for the faults: a suite for MC/DC, a lock's, or written steps.

use super::calls::{Palette, words};
use super::survey::Survey;
use super::{Faults, Verdict};
use crate::generate::requirements::kept::{KeptCalls, Standing};
use crate::generate::requirements::plan::BATCH;
use crate::space::requirements::{Behaviour, Claim, Exposer, Row, Subject};
use crate::suite::Score;

/// For each call of a written test, the checks of every step that makes it.
pub(in crate::generate::requirements) type Written = Vec<Vec<Claim>>;

/// Of calls whose checks are what the requirements expect.
pub(in crate::generate::requirements) fn score_calls(
    subject: &Subject,
    calls: &KeptCalls,
) -> Score {
    score(subject, calls, None)
}

pub(in crate::generate::requirements) fn score_written(
    subject: &Subject,
    calls: &KeptCalls,
    checks: &Written,
) -> Score {
    score(subject, calls, Some(checks))
}

fn score(subject: &Subject, calls: &KeptCalls, checks: Option<&Written>) -> Score {
    let faults = Faults::of(subject);
    let owners = subject.decisions().filter(|&at| subject.has_given(at)).map(Some);
    let mut batches = Vec::new();
    for own in [None].into_iter().chain(owners) {
        for component in &subject.components {
            let decisions =
                component.decisions.iter().filter(|&&at| subject.is_in_scenario(at, own));
            let decisions: Vec<_> = decisions.copied().collect();
            batches.extend(decisions.chunks(BATCH).map(|batch| (own, batch.to_vec())));
        }
    }
    let verdicts = subject.job.options.in_parallel(batches, |(own, batch)| {
        let component = subject.component_of[batch[0]];
        let mut behaviour = Behaviour::new(subject, [component], own);
        let exposed = faults.expose(&mut behaviour, &batch);
        if exposed.is_empty() || subject.job.options.is_cancelled() {
            return Vec::new();
        }
        behaviour.widen();
        let counts =
            |standing: &Standing| [Standing::Valid, Standing::Bad(component)].contains(standing);
        let made =
            calls.iter().enumerate().filter(|(_, (call, (_, it)))| call.own == own && counts(it));
        let row = |words: &[i64]| {
            behaviour.call(behaviour.inputs.iter().map(|(&at, &slot)| (slot, words[at])))
        };
        let (positions, mut rows): (Vec<_>, Vec<Row>) =
            made.map(|(at, (_, (words, _)))| (at, row(words))).unzip();
        let seeds: Vec<_> = rows.iter().map(|row| words(&behaviour, row)).collect();
        let survey = Survey::of(&behaviour, &exposed, &Palette::new(&behaviour, &batch), &seeds);
        let Some(checks) = checks else { return survey.verdicts(&exposed, &rows) };

        let mut verdicts = survey.verdicts(&exposed, &[]);
        let mut exposer = Exposer::new(&mut behaviour);
        for (each, (fault, verdict)) in exposed.iter().zip(&mut verdicts) {
            let (holders, shows) = (faults.holders(*fault, subject, component), &each.exposure);
            let catches = |(row, &call): (&mut Row, &usize)| {
                [shows.caught, shows.unseen, shows.unsure].into_iter().find(|&it| row.has(it))?;
                let own = exposer.expose(faults.change(*fault), &holders, Some(&checks[call]))?;
                exposer.behaviour.signals.complete(row);
                row.has(own.caught).then_some(Verdict::Caught { is_shared: false, call })
            };
            rows.iter_mut()
                .zip(&positions)
                .find_map(catches)
                .into_iter()
                .for_each(|it| *verdict = it);
        }
        verdicts
    });
    faults.score(&Faults::settle(verdicts.into_iter().flatten().collect()))
}
