//! Which factors move a measured result: range analysis, analysis of variance and regression.
//!
//! The model is additive: it has main effects and no interactions.

use std::ops::Range;

use super::best::{self, Extreme};
use super::least_squares::{Fit, chance_above};
use super::{Completer, Level, magnitude};
use crate::model::Factors;

/// A run with a valid level for each factor that has levels.
pub(super) struct Measurement {
    pub levels: Vec<Level>,
    pub value: f64,
}

pub(crate) struct Effects {
    pub runs: usize,
    pub mean: f64,
    /// The factors that take two levels or more in these runs.
    pub factors: Vec<Effect>,
    pub residual_squares: f64,
    pub residual_freedom: usize,
    pub total_squares: f64,
    /// Whether some effects cannot be told from others with these runs.
    pub is_confounded: bool,
    pub regression: Regression,
    pub highest: Option<Extreme>,
    pub lowest: Option<Extreme>,
}

impl Effects {
    /// Whether the factors' sums of squares add up, as they do in an orthogonal design.
    pub fn is_orthogonal(&self) -> bool {
        let explained: f64 = self.factors.iter().map(|effect| effect.squares).sum();
        (explained + self.residual_squares - self.total_squares).abs() <= 1e-9 * self.total_squares
    }
}

pub(crate) struct Effect {
    pub factor: usize,
    /// The levels that were run.
    pub levels: Vec<LevelMean>,
    /// The highest mean less the lowest.
    pub range: f64,
    /// 1 for the widest range.
    pub rank: usize,
    /// Of type II: what the factor explains beyond all the others.
    pub squares: f64,
    pub freedom: usize,
    pub f: Option<f64>,
    pub p: Option<f64>,
}

pub(crate) struct LevelMean {
    pub level: Level,
    pub runs: usize,
    pub mean: f64,
}

/// A factor of numbers has one slope; any other has a term for each level but its first.
pub(crate) struct Regression {
    pub terms: Vec<Coefficient>,
    pub r_squared: Option<f64>,
    pub adjusted_r_squared: Option<f64>,
}

#[derive(Clone, Copy)]
pub(crate) enum Regressor {
    Intercept,
    Slope(usize),
    Indicator(usize, Level),
}

pub(crate) struct Coefficient {
    pub regressor: Regressor,
    /// `None` if the earlier terms determine this one.
    pub estimate: Option<f64>,
    pub error: Option<f64>,
    pub t: Option<f64>,
    pub p: Option<f64>,
}

/// `runs` is not empty.
pub(super) fn effects(block: &Factors, runs: &[Measurement], completer: &mut Completer) -> Effects {
    let mean = runs.iter().map(|run| run.value).sum::<f64>() / runs.len() as f64;
    let total_squares = runs.iter().map(|run| (run.value - mean) * (run.value - mean)).sum();
    let means: Vec<_> =
        (0..block.factors.len()).map(|factor| level_means(block, runs, factor)).collect();
    let model = Model::fit(block, runs, &means, mean, |_| false);

    // Means are misleading where levels do not meet equally often, so the fit is preferred.
    let is_confounded = !model.fit.has_full_rank();
    let scores = means.iter().zip(&model.columns).map(|(levels, columns)| {
        let fitted = [0.0].into_iter().chain(columns.clone().map(|column| model.estimate(column)));
        let score = |(level, fitted): (&LevelMean, f64)| {
            (level.level, if is_confounded { level.mean } else { fitted })
        };
        levels.iter().zip(fitted).map(score).collect()
    });
    let scores: Vec<Vec<_>> = scores.collect();
    let intercept = (!is_confounded).then(|| mean + model.estimate(0));
    let [highest, lowest] =
        [1.0, -1.0].map(|sign| best::extreme(&scores, sign, intercept, completer));

    let regression = regression(block, runs, &means, mean, total_squares);
    let varied = means.into_iter().enumerate().filter(|(_, levels)| levels.len() > 1);
    let mut factors: Vec<_> = varied.map(|(factor, levels)| model.effect(factor, levels)).collect();
    let ranges: Vec<_> = factors.iter().map(|effect| effect.range).collect();
    for effect in &mut factors {
        effect.rank += ranges.iter().filter(|&&range| range > effect.range * (1.0 + 1e-9)).count();
    }
    Effects {
        runs: runs.len(),
        mean,
        factors,
        residual_squares: model.fit.residual_squares,
        residual_freedom: model.fit.residual_freedom,
        total_squares,
        is_confounded,
        regression,
        highest,
        lowest,
    }
}

fn level_means(block: &Factors, runs: &[Measurement], factor: usize) -> Vec<LevelMean> {
    let mut sums = vec![(0, 0.0); block.factors[factor].levels.len()];
    for run in runs {
        if let Some((count, sum)) = sums.get_mut(run.levels[factor] as usize) {
            *count += 1;
            *sum += run.value;
        }
    }
    let seen = (0..).zip(sums).filter(|(_, (runs, _))| *runs > 0);
    seen.map(|(level, (runs, sum))| LevelMean { level, runs, mean: sum / runs as f64 }).collect()
}

struct Model {
    regressors: Vec<Regressor>,
    /// Each factor's stretch of the regressors.
    columns: Vec<Range<usize>>,
    /// Of the results less their mean, which keeps the digits that differ.
    fit: Fit,
}

impl Model {
    fn fit(
        block: &Factors,
        runs: &[Measurement],
        means: &[Vec<LevelMean>],
        mean: f64,
        has_slope: impl Fn(usize) -> bool,
    ) -> Self {
        let (mut regressors, mut columns) = (vec![Regressor::Intercept], Vec::new());
        for (factor, levels) in means.iter().enumerate() {
            let start = regressors.len();
            if levels.len() > 1 && has_slope(factor) {
                regressors.push(Regressor::Slope(factor));
            } else {
                regressors.extend(
                    levels.iter().skip(1).map(|level| Regressor::Indicator(factor, level.level)),
                );
            }
            columns.push(start..regressors.len());
        }
        let cell = |regressor, run: &Measurement| match regressor {
            Regressor::Intercept => 1.0,
            Regressor::Indicator(factor, level) => f64::from(u8::from(run.levels[factor] == level)),
            Regressor::Slope(factor) => {
                let level = &block.factors[factor].levels[run.levels[factor] as usize];
                magnitude(&level.spellings[0]).unwrap_or_default()
            }
        };
        let design: Vec<Vec<_>> = regressors
            .iter()
            .map(|&regressor| runs.iter().map(|run| cell(regressor, run)).collect())
            .collect();
        let response: Vec<_> = runs.iter().map(|run| run.value - mean).collect();
        Self { regressors, columns, fit: Fit::new(&design, &response) }
    }

    fn estimate(&self, column: usize) -> f64 {
        self.fit.coefficient(column).map_or(0.0, |(estimate, _)| estimate)
    }

    fn effect(&self, factor: usize, levels: Vec<LevelMean>) -> Effect {
        let means = || levels.iter().map(|level| level.mean);
        let range = means().fold(f64::MIN, f64::max) - means().fold(f64::MAX, f64::min);
        let (squares, freedom) = self.fit.contribution(self.columns[factor].clone());
        let f = self
            .fit
            .variance()
            .filter(|_| freedom > 0)
            .map(|variance| squares / freedom as f64 / variance);
        let p = f.and_then(|f| chance_above(f, freedom, self.fit.residual_freedom));
        Effect { factor, levels, range, rank: 1, squares, freedom, f, p }
    }
}

fn regression(
    block: &Factors,
    runs: &[Measurement],
    means: &[Vec<LevelMean>],
    mean: f64,
    total_squares: f64,
) -> Regression {
    let is_numeric =
        |factor: usize| magnitude(&block.factors[factor].levels[0].spellings[0]).is_some();
    let Model { regressors, fit, .. } = Model::fit(block, runs, means, mean, is_numeric);
    let terms = regressors.into_iter().enumerate().map(|(column, regressor)| {
        let (estimate, error) = fit.coefficient(column).unzip();
        let estimate =
            estimate.map(|estimate| if column == 0 { estimate + mean } else { estimate });
        let error = error.flatten();
        let t = estimate.zip(error).map(|(estimate, error)| estimate / error);
        let p = t.and_then(|t| chance_above(t * t, 1, fit.residual_freedom));
        Coefficient { regressor, estimate, error, t, p }
    });
    let unexplained = (total_squares > 0.0).then(|| fit.residual_squares / total_squares);
    let penalty = (runs.len() - 1) as f64 / fit.residual_freedom as f64;
    Regression {
        terms: terms.collect(),
        r_squared: unexplained.map(|share| 1.0 - share),
        adjusted_r_squared: unexplained
            .filter(|_| fit.residual_freedom > 0)
            .map(|share| 1.0 - share * penalty),
    }
}
