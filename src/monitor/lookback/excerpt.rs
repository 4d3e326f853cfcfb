//! What a failure shows of a window: its values, and curves from a little before it to a little after.
//!
//! A curve keeps the lowest and the highest sample of each of a fixed number of stretches, as in
//! Jugel et al., "M4: A Visualization-Oriented Time Series Data Aggregation" (2014). So it stays small,
//! and no peak is lost.

use serde::{Deserialize, Serialize};

use super::backlog::{ABSENT, CONTEXT, Samples};
use super::exhibits::{CurvePlan, Exhibit};
use crate::model::{ConsequenceKind, Scalar, Window};
use crate::monitor::judge::Judge;

/// How many of a rule's failures show their windows, and how many windows each.
const MOST_FAILURES: u64 = 100;
const MOST_WINDOWS: usize = 8;
const MOST_VALUES: usize = 128;
const STRETCHES: i64 = 60;

/// One signal in the window of one function.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Excerpt {
    pub function: String,
    pub signal: String,
    pub unit: Unit,
    pub start_ns: i64,
    pub end_ns: i64,
    /// The time of the event at which the function was worked out.
    pub time_ns: i64,
    pub samples: usize,
    /// Whether the window had earlier samples, which were not kept.
    #[serde(rename = "cut")]
    pub is_cut: bool,
    pub lowest: Option<f64>,
    pub highest: Option<f64>,
    /// The latest of the window's, the oldest first.
    pub values: Vec<f64>,
    pub curves: Vec<Curve>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Curve {
    pub name: String,
    pub unit: Unit,
    /// Whether it has the scale of the curve before it.
    #[serde(rename = "overlaid")]
    pub is_overlaid: bool,
    pub limits: Vec<f64>,
    pub times_ns: Vec<i64>,
    pub values: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unit {
    Number,
    Seconds,
    /// Zero or one.
    Truth,
}

impl Unit {
    fn of(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::Truth,
            Scalar::Duration => Self::Seconds,
            _ => Self::Number,
        }
    }

    pub fn spell(self, value: f64) -> String {
        match self {
            Self::Number if value.fract() == 0.0 && value.abs() < 1e16 => value.to_string(),
            Self::Number => format!("{value:?}"),
            Self::Seconds => crate::syntax::spell_duration((value * 1e9).round() as i64),
            Self::Truth => (value != 0.0).to_string(),
        }
    }
}

/// A word as a number of its [`Unit`].
pub(super) fn number(scalar: Scalar, word: i64) -> f64 {
    match scalar {
        Scalar::Float => f64::from_bits(word as u64),
        Scalar::Duration => word as f64 / 1e9,
        Scalar::Decimal(scale) => word as f64 / 10_f64.powi(scale.into()),
        _ => word as f64,
    }
}

/// Draws one curve.
struct Pen {
    column: usize,
    scalar: Scalar,
    /// The end of the stretch at hand, and how many of its points the curve has.
    end: i64,
    drawn: u8,
}

impl Pen {
    #[inline(always)]
    fn draw(&mut self, curve: &mut Curve, stretch: i64, time: i64, columns: &[i64]) {
        let Some(&word) = columns.get(self.column).filter(|&&word| word != ABSENT) else { return };
        let value = number(self.scalar, word);
        if time >= self.end {
            (self.end, self.drawn) = (time.saturating_add(stretch), 0);
        }
        let (2, [.., first, second], [.., first_time, second_time]) =
            (self.drawn, &mut curve.values[..], &mut curve.times_ns[..])
        else {
            self.drawn += 1;
            curve.values.push(value);
            return curve.times_ns.push(time);
        };
        // Of the three, the one that lies between the others goes.
        let lies_between = |middle: f64, one: f64, other: f64| {
            one <= middle && middle <= other || other <= middle && middle <= one
        };
        if !lies_between(*second, *first, value) {
            if lies_between(value, *first, *second) {
                return;
            }
            (*first, *first_time) = (*second, *second_time);
        }
        (*second, *second_time) = (value, time);
    }
}

/// An excerpt whose curves go on until a sample comes that is too late.
struct Draft {
    finding: u32,
    excerpt: Excerpt,
    pens: Vec<Pen>,
    stretch: i64,
    until: i64,
}

impl Draft {
    /// `last` is the sample at which the function was worked out.
    fn new(finding: u32, exhibit: &Exhibit, samples: Samples, last: usize, now: i64) -> Self {
        let (signal, time) = (&exhibit.curves[0], samples.time(last));
        let window = samples.window(exhibit.extent, last, signal.column);
        let words = window.samples.clone().map(|index| samples.columns(index)[signal.column]);
        let words = words.filter(|&word| word != ABSENT);
        let values: Vec<_> = words.map(|word| number(signal.scalar, word)).collect();
        let lead = time.saturating_sub(window.start) / 2;
        let first = samples.first_from(window.start.saturating_sub(lead));
        let first = first.min(window.samples.start.saturating_sub(CONTEXT));
        let until = now.saturating_add(lead.max(time.saturating_sub(samples.time(first)) / 3));
        let curve = |plan: &CurvePlan| Curve {
            name: plan.name.clone(),
            unit: Unit::of(plan.scalar),
            is_overlaid: plan.is_overlaid,
            limits: plan.limits.clone(),
            times_ns: Vec::new(),
            values: Vec::new(),
        };
        let excerpt = Excerpt {
            function: exhibit.function.to_string(),
            signal: signal.name.clone(),
            unit: Unit::of(signal.scalar),
            start_ns: window.start,
            end_ns: window.end,
            time_ns: time,
            samples: values.len(),
            is_cut: window.is_cut,
            lowest: values.iter().copied().reduce(f64::min),
            highest: values.iter().copied().reduce(f64::max),
            values: values[values.len().saturating_sub(MOST_VALUES)..].to_vec(),
            curves: exhibit.curves.iter().map(curve).collect(),
        };
        let pen = |plan: &CurvePlan| Pen {
            column: plan.column,
            scalar: plan.scalar,
            end: i64::MIN,
            drawn: 0,
        };
        let (pens, stretch) = (
            exhibit.curves.iter().map(pen).collect(),
            until.saturating_sub(samples.time(first)) / STRETCHES,
        );
        let mut draft = Self { finding, excerpt, pens, stretch: stretch.max(1), until };
        for index in first..samples.len() {
            // The sample that was judged has a stretch to itself, so it is always drawn.
            if index == last || index == last + 1 {
                draft.pens.iter_mut().for_each(|pen| pen.end = i64::MIN);
            }
            draft.draw(samples.time(index), samples.columns(index));
        }
        draft.pens.iter_mut().for_each(|pen| pen.end = i64::MIN);
        draft
    }

    fn draw(&mut self, time: i64, columns: &[i64]) {
        for (pen, curve) in self.pens.iter_mut().zip(&mut self.excerpt.curves) {
            pen.draw(curve, self.stretch, time, columns);
        }
    }
}

#[derive(Default)]
pub(in crate::monitor) struct Drafts(Vec<Draft>);

impl Drafts {
    /// Adds a sample to a draft's curves, unless they have ended.
    #[inline(never)]
    pub(super) fn extend(&mut self, draft: usize, time: i64, columns: &[i64]) -> bool {
        let draft = &mut self.0[draft];
        if time <= draft.until {
            draft.draw(time, columns);
        }
        time <= draft.until
    }

    /// The excerpts of each of so many findings.
    pub fn by_finding(self, findings: usize) -> Vec<Vec<Excerpt>> {
        let mut excerpts = vec![Vec::new(); findings];
        self.0.into_iter().for_each(|draft| excerpts[draft.finding as usize].push(draft.excerpt));
        excerpts
    }
}

impl Judge<'_> {
    /// Begins the excerpts of an obligation that has just failed.
    pub(in crate::monitor) fn draft_excerpts(&mut self, id: u32, finding: u32) {
        let (plan, obligation) = (self.plan, self.obligations[id as usize]);
        let rule = obligation.rule as usize;
        if self.findings.counts[rule].failed > MOST_FAILURES {
            return;
        }
        let line = (obligation.step - plan.rules[rule].first_step) as usize;
        let exhibits = plan.stage.exhibits(rule).iter();
        for exhibit in
            exhibits.filter(|it| it.line.is_none_or(|own| own == line)).take(MOST_WINDOWS)
        {
            let Some((key, ordinal)) = self.judged_sample(id, line, exhibit) else { continue };
            let slices = &mut self.slices[exhibit.track];
            let Some(&slice) = slices.by_key.get(&key) else { continue };
            let backlog = &mut slices.all[slice].backlog;
            let samples = backlog.samples(&plan.stage.tracks[exhibit.track].backlog);
            let last = ordinal.map_or(samples.len().checked_sub(1), |it| samples.index_of(it));
            let Some(last) = last else { continue };
            self.drafts.0.push(Draft::new(finding, exhibit, samples, last, self.now.time));
            backlog.drafts.push(self.drafts.0.len() - 1);
        }
    }

    /// The key and the ordinal of the sample at which an exhibit's function mattered. For the pattern
    /// that was being waited for, that is the latest sample, and there is no ordinal.
    fn judged_sample(&self, id: u32, line: usize, exhibit: &Exhibit) -> Option<(i64, Option<i64>)> {
        let (plan, rule) = (self.plan, self.obligations[id as usize].rule as usize);
        let (scope, track) = (plan.scope(self.job.model, rule), &plan.stage.tracks[exhibit.track]);
        let (line, bound) =
            (&scope.rule.consequences[line].kind, &self.bound[id as usize * plan.bound_words..]);
        if line.patterns()[0].is_none_or(|pattern| pattern.binding != exhibit.binding) {
            let row = &bound[scope.offset(exhibit.binding)..];
            return Some((track.key.map_or(0, |word| row[word]), Some(row[track.ordinal])));
        }
        match line {
            // Many earlier samples were tried, and the latest is no better than the others.
            ConsequenceKind::Expect { window: Window::Earlier { .. }, .. }
            | ConsequenceKind::Forbid { window: Window::Earlier { .. }, .. } => None,
            _ => Some((track.key.and(scope.key_word()).map_or(0, |word| bound[word]), None)),
        }
    }
}
