//! Analyses in the form that `docs/schemas/analysis.json` describes.

use serde_json::{Map, Value, json};

use super::{rounded, value};
use crate::model::Model;
use crate::space::factors::Level;
use crate::stats::{Analysis, Effects, Extreme, Failures, Finding, FindingKind, Regressor};
use crate::suite::Uncovered;

pub(crate) fn json(model: &Model, analyses: &[Analysis]) -> Value {
    let each = analyses.iter().map(|analysis| Writer { model, analysis }.analysis());
    json!({"format": crate::emit::json::FORMAT, "analyses": each.collect::<Value>()})
}

/// The last digits of a sum are rounding, and would make the output hard to compare.
fn number(number: impl Into<Option<f64>>) -> Value {
    number.into().map(|number| rounded(number, 13)).into()
}

struct Writer<'a> {
    model: &'a Model,
    analysis: &'a Analysis<'a>,
}

impl Writer<'_> {
    fn factor(&self, factor: usize) -> &str {
        &self.analysis.block.factors[factor].header.name
    }

    fn level(&self, factor: usize, level: Level) -> Value {
        crate::emit::json::value(self.model, value(self.analysis.block, factor, level))
    }

    fn levels(&self, levels: impl IntoIterator<Item = (usize, Level)>) -> Map<String, Value> {
        let real = levels
            .into_iter()
            .filter(|&(factor, _)| !self.analysis.block.factors[factor].levels.is_empty());
        real.map(|(factor, level)| (self.factor(factor).to_owned(), self.level(factor, level)))
            .collect()
    }

    fn row(&self, row: &[Level]) -> Value {
        self.levels(row.iter().copied().enumerate()).into()
    }

    fn runs(&self, runs: &[usize]) -> Value {
        let each = runs.iter().map(|&run| &self.analysis.runs[run]);
        each.map(|run| json!({"line": run.line, "id": run.id})).collect()
    }

    fn analysis(&self) -> Value {
        let Analysis { block, runs, completion, findings, ignored, without_result } = self.analysis;
        let coverage = &completion.coverage;
        let count = |goals: &[Uncovered]| goals.iter().map(|goal| goal.count).sum::<usize>();
        json!({
            "name": block.header.name,
            "runs": runs.len(),
            "runs_without_result": without_result,
            "results": findings.iter().map(|finding| self.finding(finding)).collect::<Value>(),
            "ignored_columns": ignored,
            "coverage": {
                "criterion": coverage.criterion,
                "goals": coverage.goals,
                "covered": completion.already_covered,
                "impossible": count(&coverage.impossible),
                "open": count(&coverage.open),
                "illegal_runs": self.runs(&completion.illegal),
                "completing_rows": completion.rows.iter().map(|row| self.row(row)).collect::<Value>(),
            },
        })
    }

    fn finding(&self, finding: &Finding) -> Value {
        let (kind, details) = match &finding.kind {
            FindingKind::Effects(effects) => ("numbers", self.effects(effects)),
            FindingKind::Failures(failures) => ("verdicts", self.failures(failures)),
        };
        let mut all = json!({"name": finding.name, "kind": kind, "left_out": finding.left_out});
        for (key, value) in details.as_object().into_iter().flatten() {
            all[key] = value.clone();
        }
        all
    }

    fn effects(&self, effects: &Effects) -> Value {
        let ranges = effects.factors.iter().map(|effect| {
            let levels = effect.levels.iter().map(|level| {
                json!({"level": self.level(effect.factor, level.level), "runs": level.runs, "mean": number(level.mean)})
            });
            json!({"factor": self.factor(effect.factor), "levels": levels.collect::<Value>(), "range": number(effect.range), "rank": effect.rank})
        });
        let sources = effects.factors.iter().map(|effect| {
            json!({"factor": self.factor(effect.factor), "df": effect.freedom, "sum_of_squares": number(effect.squares), "f": number(effect.f), "p": number(effect.p)})
        });
        let terms = effects.regression.terms.iter().map(|term| {
            let (factor, level) = match term.regressor {
                Regressor::Intercept => (None, None),
                Regressor::Slope(factor) => (Some(self.factor(factor)), None),
                Regressor::Indicator(factor, level) => (Some(self.factor(factor)), Some(self.level(factor, level))),
            };
            json!({"factor": factor, "level": level, "estimate": number(term.estimate), "standard_error": number(term.error), "t": number(term.t), "p": number(term.p)})
        });
        let extreme = |extreme: &Extreme| {
            let levels = extreme
                .levels
                .iter()
                .enumerate()
                .filter_map(|(factor, level)| Some((factor, (*level)?)));
            json!({"row": self.levels(levels), "predicted": number(extreme.predicted), "proved": extreme.is_proved})
        };
        json!({
            "runs": effects.runs,
            "mean": number(effects.mean),
            "ranges": ranges.collect::<Value>(),
            "anova": {
                "factors": sources.collect::<Value>(),
                "residual": {"df": effects.residual_freedom, "sum_of_squares": number(effects.residual_squares)},
                "total": {"df": effects.runs - 1, "sum_of_squares": number(effects.total_squares)},
                "confounded": effects.is_confounded,
            },
            "regression": {
                "terms": terms.collect::<Value>(),
                "r_squared": number(effects.regression.r_squared),
                "adjusted_r_squared": number(effects.regression.adjusted_r_squared),
            },
            "highest": effects.highest.as_ref().map(extreme),
            "lowest": effects.lowest.as_ref().map(extreme),
        })
    }

    fn failures(&self, failures: &Failures) -> Value {
        let suspects = failures.suspects.iter().map(|suspect| {
            json!({"combination": self.levels(suspect.combination.iter().copied()), "runs": self.runs(&suspect.runs)})
        });
        let further = failures
            .further
            .iter()
            .map(|(row, held)| json!({"row": self.row(row), "suspects": held}));
        json!({
            "passed": failures.passed,
            "failed": failures.failed,
            "suspects": suspects.collect::<Value>(),
            "explanation": failures.explanation,
            "unexplained": self.runs(&failures.unexplained),
            "complete": failures.is_complete,
            "further_rows": further.collect::<Value>(),
        })
    }
}
