//! The main-effects plot: a panel to a factor, with each level's mean on one scale for all.

use unicode_width::UnicodeWidthStr;

use super::{fixed, value};
use crate::emit::document::page::one_line;
use crate::emit::document::shown;
use crate::model::{Factors, Model};
use crate::stats::{Analysis, Effect, Effects};
use crate::text::xml::escape;

/// Panels move to a new row past this width.
const PAGE_WIDTH: f64 = 1000.0;
const PANEL_HEIGHT: f64 = 190.0;
/// A generous width for one column of text.
const LETTER: f64 = 7.0;
const GAP: f64 = 14.0;
const LONGEST_LABEL: usize = 24;

/// One picture with a plot for each column of numbers, or `None` if no factor varies in any.
pub(crate) fn plot(model: &Model, analyses: &[Analysis]) -> Option<String> {
    let mut canvas = Canvas::default();
    for analysis in analyses {
        for (name, effects) in analysis.effects().filter(|(_, effects)| !effects.factors.is_empty())
        {
            canvas.plot(model, analysis.block, name, effects);
        }
    }
    let Canvas { marks, width, height } = canvas;
    (!marks.is_empty()).then(|| {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" viewBox=\"0 0 {width:.0} {height:.0}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\" fill=\"#1f2933\" role=\"img\">\n\
             <title>Main effects</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n",
            marks.join("\n")
        )
    })
}

/// The vertical axis: round numbers, a step apart, that enclose the means.
struct Scale {
    low: f64,
    step: f64,
    steps: usize,
}

impl Scale {
    fn of(effects: &Effects) -> Self {
        let means =
            || effects.factors.iter().flat_map(|effect| &effect.levels).map(|level| level.mean);
        let (least, most) =
            (means().fold(effects.mean, f64::min), means().fold(effects.mean, f64::max));
        let size = least.abs().max(most.abs());
        let span = if most - least > size * 1e-12 { most - least } else { size.max(1.0) };
        let power = libm::exp10(libm::log10(span / 5.0).floor());
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .find(|multiple| multiple * power * 5.0 >= span)
            .unwrap_or(10.0)
            * power;
        let [first, last] = [(least / step - 0.1).floor(), (most / step + 0.1).ceil()];
        Self { low: first * step, step, steps: ((last - first) as usize).clamp(1, 10) }
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-libm::log10(self.step * 1.001).floor()).max(0.0) as usize;
        let ticks = (0..=self.steps).map(|index| self.low + index as f64 * self.step);
        ticks.map(move |tick| (tick, fixed(tick, decimals)))
    }

    /// How far below a panel's top the number lies.
    fn depth(&self, number: f64) -> f64 {
        PANEL_HEIGHT * (1.0 - (number - self.low) / (self.step * self.steps as f64))
    }
}

struct Panel<'a> {
    effect: &'a Effect,
    title: String,
    labels: Vec<String>,
    width: f64,
    /// Labels too long to stand side by side are slanted.
    is_slanted: bool,
}

fn label(text: &str) -> String {
    let text = one_line(text);
    let mut kept: String = text.chars().take(LONGEST_LABEL).collect();
    if kept.len() < text.len() {
        kept.push('…');
    }
    kept
}

/// XML has no way to write these two.
fn width_of(text: &str) -> f64 {
    text.width() as f64 * LETTER
}

impl<'a> Panel<'a> {
    fn of(model: &Model, block: &Factors, effect: &'a Effect) -> Self {
        let title = label(&block.factors[effect.factor].header.name);
        let labels: Vec<_> = effect
            .levels
            .iter()
            .map(|level| label(&shown(model, value(block, effect.factor, level.level))))
            .collect();
        let level = labels.iter().map(|label| width_of(label) + 10.0).fold(48.0, f64::max);
        let count = labels.len() as f64;
        let is_slanted = level * count > 340.0;
        let width =
            (count * if is_slanted { 34.0 } else { level }).max(width_of(&title) * 1.2 + GAP);
        Self { effect, title, labels, width, is_slanted }
    }

    /// How far a slanted label reaches down, and to the left.
    fn reach(&self) -> f64 {
        let longest = self.labels.iter().map(|label| width_of(label)).fold(0.0, f64::max);
        if self.is_slanted { longest * 0.71 } else { 0.0 }
    }
}

#[derive(Default)]
struct Canvas {
    marks: Vec<String>,
    width: f64,
    height: f64,
}

impl Canvas {
    fn text(&mut self, x: f64, y: f64, attributes: &str, text: &str) {
        self.marks
            .push(format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {attributes}>{}</text>", escape(text)));
    }

    fn rule(&mut self, x: f64, y: f64, width: f64, attributes: &str) {
        self.marks.push(format!("<path d=\"M{x:.1} {y:.1}h{width:.1}\" {attributes}/>"));
    }

    fn plot(&mut self, model: &Model, block: &Factors, name: &str, effects: &Effects) {
        let title = format!("{}: mean {} at each level", label(&block.header.name), label(name));
        let legend = format!("The dashed line is the mean of all {} runs.", effects.runs);
        self.text(GAP, self.height + 26.0, "font-size=\"16\" font-weight=\"bold\"", &title);
        self.text(GAP, self.height + 44.0, "fill=\"#616e7c\"", &legend);
        self.width = self.width.max(2.0 * GAP + width_of(&legend).max(width_of(&title) * 1.4));
        self.height += 52.0;
        let scale = Scale::of(effects);
        let panels: Vec<_> =
            effects.factors.iter().map(|effect| Panel::of(model, block, effect)).collect();
        let axis = scale.ticks().map(|(_, label)| width_of(&label)).fold(0.0, f64::max) + GAP + 8.0;
        let mut rest = panels.as_slice();
        while let Some(first) = rest.first() {
            let (mut x, top, mut below) = (axis.max(first.reach()), self.height + 26.0, 0.0_f64);
            for (tick, label) in scale.ticks() {
                self.text(x - 8.0, top + scale.depth(tick) + 4.0, "text-anchor=\"end\"", &label);
            }
            let start = x;
            while let Some((panel, others)) = rest.split_first()
                && (x == start || x + panel.width <= PAGE_WIDTH)
            {
                self.panel(panel, x, top, &scale, effects.mean);
                (x, below, rest) = (x + panel.width + GAP, below.max(panel.reach()), others);
            }
            self.width = self.width.max(x);
            self.height = top + PANEL_HEIGHT + below + 32.0;
        }
    }

    fn panel(&mut self, panel: &Panel, left: f64, top: f64, scale: &Scale, mean: f64) {
        let (width, bottom) = (panel.width, top + PANEL_HEIGHT);
        self.marks.push(format!("<rect x=\"{left:.1}\" y=\"{top:.1}\" width=\"{width:.1}\" height=\"{PANEL_HEIGHT}\" fill=\"#f5f7fa\"/>"));
        for (tick, _) in scale.ticks() {
            self.rule(left, top + scale.depth(tick), width, "stroke=\"#dde3ea\"");
        }
        self.rule(
            left,
            top + scale.depth(mean),
            width,
            "stroke=\"#616e7c\" stroke-dasharray=\"4 3\"",
        );
        self.text(
            left + width / 2.0,
            top - 8.0,
            "text-anchor=\"middle\" font-weight=\"bold\"",
            &panel.title,
        );
        let levels = &panel.effect.levels;
        let place = |index: usize| {
            (
                left + width * (index as f64 + 0.5) / levels.len() as f64,
                top + scale.depth(levels[index].mean),
            )
        };
        let points: Vec<_> =
            (0..levels.len()).map(place).map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.marks.push(format!(
            "<polyline points=\"{}\" fill=\"none\" stroke=\"#1f6feb\" stroke-width=\"2\"/>",
            points.join(" ")
        ));
        for (index, label) in panel.labels.iter().enumerate() {
            let (x, y) = place(index);
            let tip = escape(&format!("{label}: {}", super::rounded(levels[index].mean, 6)));
            self.marks.push(format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"4\" fill=\"#1f6feb\"><title>{tip}</title></circle>"));
            if panel.is_slanted {
                let slant = format!(
                    "text-anchor=\"end\" transform=\"rotate(-45 {:.1} {:.1})\"",
                    x + 4.0,
                    bottom + 12.0
                );
                self.text(x + 4.0, bottom + 12.0, &slant, label);
            } else {
                self.text(x, bottom + 17.0, "text-anchor=\"middle\"", label);
            }
        }
    }
}
