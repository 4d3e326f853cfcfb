//! The signals around a failure, each with its window and its limits.
//!
//! Labels are placed in percentages and only the lines are stretched, so a plot is as legible on a
//! phone as on paper. All is drawn in the text's own colour, and told apart by weight and dashes.

use std::fmt::Write;

use crate::monitor::{Curve, Excerpt, Unit};
use crate::syntax::spell_duration;
use crate::text::xml::escape;

/// How far down the highest and the lowest value are drawn, in percent.
const TOP: f64 = 16.0;
const BOTTOM: f64 = 84.0;

/// With more samples than this, a dot for each would hide the line.
const MOST_DOTS: usize = 40;

/// The name and the attributes of each curve's stroke in a plot.
const STROKES: [(&str, &str); 3] = [
    ("thin line", r#"stroke-width="1.25""#),
    ("thick line", r#"stroke-width="3" opacity=".55""#),
    ("dotted line", r#"stroke-width="2" stroke-dasharray="1 4""#),
];

/// HTML, with all text escaped.
pub(super) fn figures(excerpts: &[Excerpt]) -> String {
    let mut html = String::new();
    for excerpt in excerpts {
        for curves in excerpt.curves.chunk_by(|_, next| next.is_overlaid) {
            html.extend(Plot::new(excerpt, curves).map(|plot| plot.figure()));
        }
    }
    html
}

struct Plot<'a> {
    excerpt: &'a Excerpt,
    curves: &'a [Curve],
    unit: Unit,
    times: [i64; 2],
    values: [f64; 2],
}

impl<'a> Plot<'a> {
    /// `None` if there is no sample to draw.
    fn new(excerpt: &'a Excerpt, curves: &'a [Curve]) -> Option<Self> {
        let times = || curves.iter().flat_map(|curve| curve.times_ns.iter().copied());
        let times = [times().min()?.min(excerpt.start_ns), times().max()?.max(excerpt.time_ns)];
        let values = || curves.iter().flat_map(|it| it.values.iter().chain(&it.limits).copied());
        let values = match curves[0].unit {
            Unit::Truth => [0.0, 1.0],
            _ => [values().reduce(f64::min)?, values().reduce(f64::max)?],
        };
        Some(Self { excerpt, curves, unit: curves[0].unit, times, values })
    }

    fn x(&self, time: i64) -> f64 {
        let [first, last] = self.times;
        let length = last.abs_diff(first) as f64;
        if length == 0.0 { 50.0 } else { 1.0 + 98.0 * time.abs_diff(first) as f64 / length }
    }

    fn y(&self, value: f64) -> f64 {
        // Halves, since the whole range may be wider than a float.
        let [low, high] = self.values.map(|end| end / 2.0);
        let share = if low == high { 0.5 } else { (value / 2.0 - low) / (high - low) };
        BOTTOM - share * (BOTTOM - TOP)
    }

    fn limits(&self) -> impl Iterator<Item = f64> {
        self.curves.iter().flat_map(|curve| curve.limits.iter().copied())
    }

    fn figure(&self) -> String {
        let caption = self.caption();
        format!(
            r#"<figure class="plot" style="max-width:44rem"><svg role="img" aria-label="{caption}" style="display:block;width:100%;height:11rem;font-size:.8rem" fill="currentColor"><svg height="88%">{}{}</svg>{}</svg><figcaption class="faint">{caption}</figcaption></figure>"#,
            self.lines(),
            self.value_labels(),
            self.time_labels(),
        )
    }

    fn caption(&self) -> String {
        let strokes = self.curves.iter().zip(STROKES.iter().cycle());
        let mut parts: Vec<_> =
            strokes.map(|(curve, (stroke, _))| format!("{} ({stroke})", curve.name)).collect();
        parts.extend(
            self.limits().map(|limit| format!("limit {} (dashed)", self.unit.spell(limit))),
        );
        escape(&format!("{}. Shaded: the window of {}.", parts.join(", "), self.excerpt.function))
    }

    fn lines(&self) -> String {
        let Excerpt { start_ns, end_ns, time_ns, .. } = *self.excerpt;
        let [start, end, judged] = [start_ns, end_ns, time_ns].map(|time| self.x(time));
        let mut svg = format!(
            r#"<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="window" d="M{start:.2} 0H{end:.2}V100H{start:.2}Z" opacity=".1"/>"#
        );
        let mut stroke = |class: &str, path: String, attributes: &str| {
            _ = write!(
                svg,
                r#"<path class="{class}" d="{path}" fill="none" stroke="currentColor" stroke-linecap="round" stroke-linejoin="round" vector-effect="non-scaling-stroke" {attributes}/>"#
            );
        };
        stroke("axes", format!("M0 100H100M{judged:.2} 0V100"), r#"opacity=".45""#);
        for limit in self.limits() {
            stroke("limit", format!("M0 {:.2}H100", self.y(limit)), r#"stroke-dasharray="7 5""#);
        }
        for (curve, (_, attributes)) in self.curves.iter().zip(STROKES.iter().cycle()) {
            let points = curve.times_ns.iter().zip(&curve.values);
            let points = || points.clone().map(|(&time, &value)| (self.x(time), self.y(value)));
            // A truth holds until the next sample, and a number is taken to move towards it.
            let path = points().enumerate().map(|(index, (x, y))| match (index, curve.unit) {
                (0, _) => format!("M{x:.2} {y:.2}"),
                (_, Unit::Truth) => format!("H{x:.2}V{y:.2}"),
                _ => format!("L{x:.2} {y:.2}"),
            });
            stroke("curve", path.collect(), attributes);
            if curve.values.len() <= MOST_DOTS && !curve.is_overlaid {
                let dots = points().map(|(x, y)| format!("M{x:.2} {y:.2}h0"));
                stroke("samples", dots.collect(), r#"stroke-width="5""#);
            }
        }
        svg + "</svg>"
    }

    /// The ends of the scale at the left, and the limits at the right.
    fn value_labels(&self) -> String {
        let label = |value: f64, place: &str| {
            let rounded = format!("{value:.5e}").parse().unwrap_or(value);
            let text = escape(&self.unit.spell(rounded));
            format!(r#"<text y="{:.1}%" {place}>{text}</text>"#, self.y(value))
        };
        let [low, high] = self.values;
        let mut labels = label(high, r#"x="2" dy="-.45em""#);
        if low < high {
            labels += &label(low, r#"x="2" dy="1.2em""#);
        }
        labels
            .extend(self.limits().map(|it| label(it, r#"x="99%" dy="-.45em" text-anchor="end""#)));
        labels
    }

    /// Counted from the event at which the function was worked out.
    fn time_labels(&self) -> String {
        let judged = self.excerpt.time_ns;
        let label = |time: i64, anchor: &str| {
            let offset = time.saturating_sub(judged);
            let text = format!("{}{}", if offset > 0 { "+" } else { "" }, spell_duration(offset));
            format!(
                r#"<text x="{:.1}%" y="98%" text-anchor="{anchor}">{text}</text>"#,
                self.x(time)
            )
        };
        let is_apart = |time| (self.x(time) - self.x(judged)).abs() > 18.0;
        let ends = self.times.into_iter().zip(["start", "end"]).filter(|&(time, _)| is_apart(time));
        let anchor = match self.x(judged) {
            ..5.0 => "start",
            95.0.. => "end",
            _ => "middle",
        };
        ends.chain([(judged, anchor)]).map(|(time, anchor)| label(time, anchor)).collect()
    }
}
