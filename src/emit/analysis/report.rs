//! An analysis for people to read.

use super::{decimals_for, fixed, levels_grid, rounded, value};
use crate::diagnostic::{counted, listed};
use crate::emit::document::page::{Block, Grid};
use crate::emit::document::shown;
use crate::model::Model;
use crate::space::factors::Level;
use crate::stats::{
    Analysis, Combination, Effect, Effects, Extreme, Failures, FindingKind, Regressor,
};

const SUSPECTS_SHOWN: usize = 24;
const ROWS_SHOWN: usize = 50;
const NUMBERS_SHOWN: usize = 8;

pub(super) fn blocks(model: &Model, analysis: &Analysis) -> Vec<Block> {
    let mut report = Report {
        model,
        analysis,
        blocks: vec![Block::Heading(1, analysis.block.header.name.clone())],
    };
    for finding in &analysis.findings {
        let left_out = |why| match finding.left_out {
            0 => String::new(),
            count => format!(" Left out: {} with {why}.", counted(count, "run")),
        };
        match &finding.kind {
            FindingKind::Effects(effects) => {
                report.effects(
                    &finding.name,
                    effects,
                    &left_out("no result, or a level that is unknown or invalid"),
                );
            }
            FindingKind::Failures(failures) => {
                report.failures(&finding.name, failures, &left_out("no result"))
            }
        }
    }
    report.coverage();
    if !analysis.ignored.is_empty() {
        report.say(format!("Columns not analysed: {}.", listed(&analysis.ignored, "and")));
    }
    report.blocks
}

struct Report<'a> {
    model: &'a Model,
    analysis: &'a Analysis<'a>,
    blocks: Vec<Block>,
}

/// "3, 7, 12", cut short if they are many.
fn numbers(all: impl ExactSizeIterator<Item = usize>) -> String {
    let rest = all.len().saturating_sub(NUMBERS_SHOWN);
    let shown: Vec<_> = all.take(NUMBERS_SHOWN).map(|number| number.to_string()).collect();
    shown.join(", ") + &if rest > 0 { format!(" and {rest} more") } else { String::new() }
}

/// Numbers of one kind, with the decimals that show the largest to six digits.
fn aligned(numbers: impl Iterator<Item = Option<f64>> + Clone) -> impl Iterator<Item = String> {
    let decimals =
        decimals_for(numbers.clone().flatten().map(f64::abs).fold(0.0, f64::max) / 100.0);
    numbers.map(move |number| number.map(|number| fixed(number, decimals)).unwrap_or_default())
}

fn significant(number: Option<f64>) -> String {
    match number.map(|number| rounded(number, 5)) {
        Some(number) if number == 0.0 || (1e-4..1e12).contains(&number.abs()) => number.to_string(),
        Some(number) => format!("{number:e}"),
        None => String::new(),
    }
}

fn statistic(number: Option<f64>) -> String {
    number.map(|number| fixed(number, 2)).unwrap_or_default()
}

fn chance(p: Option<f64>) -> String {
    p.map(|p| if p < 0.0001 { "<0.0001".to_owned() } else { fixed(p, 4) }).unwrap_or_default()
}

impl Report<'_> {
    fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(2, text.into()));
    }

    fn say(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph(text.into()));
    }

    fn factor(&self, factor: usize) -> String {
        self.analysis.block.factors[factor].header.name.clone()
    }

    fn level(&self, factor: usize, level: Level) -> String {
        shown(self.model, value(self.analysis.block, factor, level))
    }

    fn combination(&self, combination: &Combination) -> String {
        let each = combination.iter().map(|&(factor, level)| {
            format!("{} = {}", self.factor(factor), self.level(factor, level))
        });
        each.collect::<Vec<_>>().join(", ")
    }

    fn lines(&self, runs: &[usize]) -> String {
        numbers(runs.iter().map(|&run| self.analysis.runs[run].line))
    }

    fn rows(&self, rows: &[&[Level]]) -> Grid {
        levels_grid(self.analysis.block, rows, |value| shown(self.model, value))
    }

    fn effects(&mut self, name: &str, effects: &Effects, left_out: &str) {
        let spread = (effects.total_squares / effects.runs as f64).sqrt();
        let decimals = decimals_for(if spread > 0.0 { spread * 3.0 } else { effects.mean.abs() });
        self.heading(format!("Range analysis of {name}"));
        self.say(format!(
            "{}, with a mean of {}.{left_out}",
            counted(effects.runs, "run"),
            fixed(effects.mean, decimals)
        ));
        if effects.factors.is_empty() || effects.total_squares == 0.0 {
            return self.say(
                "Either the levels or the results are the same in all of them, so no effect shows.",
            );
        }
        let levels = || {
            effects
                .factors
                .iter()
                .flat_map(|effect| effect.levels.iter().map(move |level| (effect, level)))
        };
        let once = |cell: &dyn Fn(&Effect) -> String| {
            let first = |(effect, level): (&Effect, &_)| {
                if std::ptr::eq(level, &effect.levels[0]) { cell(effect) } else { String::new() }
            };
            levels().map(first).collect::<Vec<_>>()
        };
        let mut grid = Grid::default();
        grid.text("Factor", once(&|effect| self.factor(effect.factor)))
            .text("Level", levels().map(|(effect, level)| self.level(effect.factor, level.level)))
            .numbers("Runs", levels().map(|(_, level)| level.runs))
            .numbers("Mean", levels().map(|(_, level)| fixed(level.mean, decimals)))
            .numbers("Range", once(&|effect| fixed(effect.range, decimals)))
            .numbers("Rank", once(&|effect| effect.rank.to_string()));
        self.blocks.push(Block::Table(grid));
        if !effects.is_orthogonal() {
            self.say("The levels do not meet equally often, so a level's mean also carries other factors' effects. The analysis of variance allows for that.");
        }
        self.variance(name, effects);
        self.regression(name, effects);
        self.heading(format!("Best levels for {name}"));
        let extreme = |extreme: &Option<Extreme>| {
            let Some(extreme) = extreme else {
                return vec!["No legal row of the levels that were run was found.".to_owned()];
            };
            let levels = extreme
                .levels
                .iter()
                .enumerate()
                .filter_map(|(factor, level)| Some((factor, (*level)?)));
            let predicted =
                extreme.predicted.map(|number| format!("predicted {}", fixed(number, decimals)));
            let was_run = self.analysis.runs.iter().any(|run| run.levels == extreme.levels);
            let remarks = [
                Some(predicted.as_deref().unwrap_or("by the levels' means")),
                (!was_run).then_some("not among the runs, so run it to confirm"),
                (!extreme.is_proved).then_some("the best found before the search stopped"),
            ];
            vec![
                self.combination(&levels.collect()),
                remarks.into_iter().flatten().collect::<Vec<_>>().join("; "),
            ]
        };
        let fields = [("Highest", extreme(&effects.highest)), ("Lowest", extreme(&effects.lowest))];
        self.blocks.push(Block::fields(fields));
    }

    fn variance(&mut self, name: &str, effects: &Effects) {
        self.heading(format!("Analysis of variance of {name}"));
        let factors = effects.factors.iter().map(|effect| {
            (self.factor(effect.factor), effect.freedom, effect.squares, effect.f, effect.p)
        });
        let rest = [
            ("Residual".to_owned(), effects.residual_freedom, effects.residual_squares, None, None),
            ("Total".to_owned(), effects.runs - 1, effects.total_squares, None, None),
        ];
        let sources: Vec<_> = factors.chain(rest).collect();
        let means = sources.iter().enumerate().map(|(index, &(_, freedom, squares, ..))| {
            (freedom > 0 && index + 1 < sources.len()).then(|| squares / freedom as f64)
        });
        let mut grid = Grid::default();
        grid.text("Source", sources.iter().map(|(source, ..)| source.clone()))
            .numbers("DF", sources.iter().map(|(_, freedom, ..)| freedom))
            .numbers(
                "Sum of squares",
                aligned(sources.iter().map(|&(_, _, squares, ..)| Some(squares))),
            )
            .numbers(
                "Share",
                sources.iter().map(|(_, _, squares, ..)| {
                    fixed(100.0 * squares / effects.total_squares, 1) + "%"
                }),
            )
            .numbers("Mean square", aligned(means))
            .numbers("F", sources.iter().map(|&(.., f, _)| statistic(f)))
            .numbers("p", sources.iter().map(|&(.., p)| chance(p)));
        // Shares that do not add up to the whole would mislead.
        grid.columns.retain(|column| column.heading != "Share" || effects.is_orthogonal());
        self.blocks.push(Block::Table(grid));
        if effects.is_confounded {
            self.say("These runs cannot tell some factors' effects apart. Each factor is credited only with what no other explains.");
        }
        if effects.residual_freedom == 0 {
            self.say("No run is left over to estimate the error, so there is no F or p. Run some rows again, and add them as rows of their own.");
        } else if effects.residual_squares == 0.0 {
            self.say("The factors explain the results exactly, so there is no F or p.");
        }
    }

    fn regression(&mut self, name: &str, effects: &Effects) {
        self.heading(format!("Regression of {name}"));
        let terms = || effects.regression.terms.iter();
        let names = terms().map(|term| match term.regressor {
            Regressor::Intercept => "Intercept".to_owned(),
            Regressor::Slope(factor) => format!("{}, for each unit", self.factor(factor)),
            Regressor::Indicator(factor, level) => self.combination(&vec![(factor, level)]),
        });
        let mut grid = Grid::default();
        grid.text("Term", names)
            .numbers(
                "Estimate",
                terms().map(|term| {
                    term.estimate.map_or("confounded".to_owned(), |_| significant(term.estimate))
                }),
            )
            .numbers("Std. error", terms().map(|term| significant(term.error)))
            .numbers("t", terms().map(|term| statistic(term.t)))
            .numbers("p", terms().map(|term| chance(term.p)));
        self.blocks.push(Block::Table(grid));
        let fit = [
            ("R² is", effects.regression.r_squared),
            ("adjusted", effects.regression.adjusted_r_squared),
        ];
        let fit: Vec<_> = fit
            .into_iter()
            .filter_map(|(name, share)| Some(format!("{name} {}", fixed(share?, 4))))
            .collect();
        self.say(format!(
            "{}. A level's term is its difference from its factor's first level.",
            fit.join(", ")
        ));
    }

    fn failures(&mut self, name: &str, failures: &Failures, left_out: &str) {
        self.heading(format!("Failures in {name}"));
        self.say(format!(
            "{} passed and {} failed.{left_out}",
            counted(failures.passed, "run"),
            failures.failed
        ));
        if failures.passed == 0 {
            return self.say("With no run that passed, nothing points at any level: look for a cause that all runs share.");
        }
        if !failures.explanation.is_empty() {
            let causes = failures.explanation.iter().take(SUSPECTS_SHOWN).map(|&index| {
                let cause = &failures.suspects[index];
                let equals = failures.suspects.iter().filter(|other| {
                    other.runs == cause.runs && other.combination.len() == cause.combination.len()
                });
                match equals.count() {
                    1 => self.combination(&cause.combination),
                    count => format!(
                        "{} (one of {count} that fit equally well)",
                        self.combination(&cause.combination)
                    ),
                }
            });
            let rest =
                failures.explanation.len().checked_sub(SUSPECTS_SHOWN).filter(|&rest| rest > 0);
            let causes = causes.chain(rest.map(|rest| {
                format!("and {rest} more, which suggests a cause outside these factors")
            }));
            self.blocks.push(Block::fields([("Simplest explanation", causes.collect())]));
            self.suspects(failures);
        }
        if !failures.unexplained.is_empty() {
            let why = if failures.is_complete {
                ": the same levels also passed, so the test is flaky or depends on something else"
            } else {
                ""
            };
            self.say(format!(
                "No combination explains the failures on these lines{why}: {}.",
                self.lines(&failures.unexplained)
            ));
        }
        if !failures.is_complete {
            self.say("The search for suspects stopped at its limit, so there may be others.");
        }
        if !failures.further.is_empty() {
            self.say("These rows tell the suspects apart: one that passes clears those that it holds. Run them, add them to the results, and analyse again.");
            let rows: Vec<_> = failures.further.iter().map(|(row, _)| row.as_slice()).collect();
            let mut grid = self.rows(&rows);
            grid.text(
                "Suspects",
                failures
                    .further
                    .iter()
                    .map(|(_, held)| numbers(held.iter().map(|index| index + 1))),
            );
            self.blocks.push(Block::Table(grid));
        }
    }

    fn suspects(&mut self, failures: &Failures) {
        let all = &failures.suspects;
        let shown = &all[..all.len().min(SUSPECTS_SHOWN)];
        let cut = if shown.len() < all.len() {
            format!(" These are the first {}; `--emit json` has all.", shown.len())
        } else {
            String::new()
        };
        self.say(format!(
            "{}: the smallest combinations that are in a failed run and in none that passed.{cut}",
            counted(all.len(), "suspect")
        ));
        let mut grid = Grid::default();
        grid.numbers("Suspect", 1..=shown.len())
            .text("Combination", shown.iter().map(|suspect| self.combination(&suspect.combination)))
            .numbers("Failures", shown.iter().map(|suspect| suspect.runs.len()))
            .text("Lines", shown.iter().map(|suspect| self.lines(&suspect.runs)));
        self.blocks.push(Block::Table(grid));
    }

    fn coverage(&mut self) {
        let completion = &self.analysis.completion;
        let coverage = &completion.coverage;
        let goals =
            |list: &[crate::suite::Uncovered]| list.iter().map(|goal| goal.count).sum::<usize>();
        let (impossible, open) = (goals(&coverage.impossible), goals(&coverage.open));
        let possible = coverage.goals - impossible;
        // Rounded down, so that 100% means all.
        let share = (completion.already_covered as u64 * 1000)
            .checked_div(possible as u64)
            .unwrap_or(1000) as f64
            / 10.0;
        self.heading("Coverage");
        let mut text = format!(
            "With {}, {} of {} are covered at {} ({share}%).",
            counted(self.analysis.runs.len(), "row"),
            indicatif::HumanCount(completion.already_covered as u64),
            counted(possible, coverage.goal_noun),
            coverage.criterion,
        );
        if impossible > 0 {
            text += &format!(" The constraints rule out {impossible} more.");
        }
        if open > 0 {
            text += &format!(" No legal row was found for {open}.");
        }
        if !completion.filled.is_empty() {
            let rows = counted(completion.filled.len(), "row");
            text +=
                &format!(" Some need values that are no level: `tspec gen` has {rows} for them.");
        }
        self.say(text);
        if !completion.illegal.is_empty() {
            let lines = self.lines(&completion.illegal);
            self.say(format!("The rows on these lines break a constraint or hold two invalid levels, and cover nothing: {lines}."));
        }
        let rows: Vec<_> = completion.rows.iter().take(ROWS_SHOWN).map(Vec::as_slice).collect();
        if !rows.is_empty() {
            let cut = if rows.len() < completion.rows.len() {
                format!(" These are the first {ROWS_SHOWN}; `--emit csv` has all.")
            } else {
                String::new()
            };
            self.say(format!(
                "{} would complete the coverage.{cut}",
                counted(completion.rows.len(), "more row")
            ));
            self.blocks.push(Block::Table(self.rows(&rows)));
        }
    }
}
