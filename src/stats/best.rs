//! The legal row whose levels add up to the most, by branch and bound.

use super::{Completer, Level};

/// Levels tried before the search settles for the best row so far.
const BUDGET: usize = 200_000;

pub(crate) struct Extreme {
    /// Made only of levels that were run.
    pub levels: Vec<Option<Level>>,
    /// `None` where the runs do not determine it.
    pub predicted: Option<f64>,
    /// Whether the search ran to its end.
    pub is_proved: bool,
}

/// The row with the greatest sum of `scores` times `sign`.
pub(super) fn extreme(
    scores: &[Vec<(Level, f64)>],
    sign: f64,
    intercept: Option<f64>,
    completer: &mut Completer,
) -> Option<Extreme> {
    let ranked = scores.iter().enumerate().filter(|(_, levels)| !levels.is_empty()).map(
        |(factor, levels)| {
            let mut levels: Vec<_> =
                levels.iter().map(|&(level, score)| (level, score * sign)).collect();
            levels.sort_by(|left, right| right.1.total_cmp(&left.1));
            (factor, levels)
        },
    );
    let mut choices: Vec<_> = ranked.collect();
    // The factors with most at stake choose first.
    let stake = |levels: &[(Level, f64)]| levels[0].1 - levels[levels.len() - 1].1;
    choices.sort_by(|left, right| stake(&right.1).total_cmp(&stake(&left.1)));
    let ceiling = choices.iter().map(|(_, levels)| levels[0].1).sum::<f64>();
    let mut search =
        Search { completer, row: vec![None; scores.len()], best: None, budget: BUDGET };
    search.descend(&choices, 0.0);
    let (levels, loss) = search.best?;
    let predicted = intercept.map(|intercept| intercept + (ceiling - loss) * sign);
    Some(Extreme { levels, predicted, is_proved: search.budget > 0 })
}

struct Search<'a, 'b> {
    completer: &'a mut Completer<'b>,
    row: Vec<Option<Level>>,
    /// With its loss: how far it falls short of taking each factor's best level.
    best: Option<(Vec<Option<Level>>, f64)>,
    budget: usize,
}

impl Search<'_, '_> {
    fn descend(&mut self, choices: &[(usize, Vec<(Level, f64)>)], loss: f64) {
        let Some(((factor, levels), rest)) = choices.split_first() else {
            self.best = Some((self.row.clone(), loss));
            return;
        };
        for &(level, score) in levels {
            let loss = loss + (levels[0].1 - score);
            if self.budget == 0 || self.best.as_ref().is_some_and(|(_, least)| loss >= *least) {
                break;
            }
            self.budget -= 1;
            self.row[*factor] = Some(level);
            if (self.completer)(&self.row).is_some() {
                self.descend(rest, loss);
            }
        }
        self.row[*factor] = None;
    }
}
