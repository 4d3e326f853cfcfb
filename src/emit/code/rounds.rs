//! A repeat in Gherkin, which has no loops: one step, whose doc string holds the sentences of a round.

use super::gherkin::{Glossary, Line, join};
use crate::emit::document::english::steps_back;
use crate::model::{ActionId, Place, Scalar, Value};
use crate::suite::{Progression, Repeat, Series};
use crate::syntax::identifier;
use crate::text::names::Names;

const VALUES_TO_A_LINE: usize = 5;

/// Where a sentence stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Site<'a> {
    /// The names of an outline's columns, or of the numbers that change in a repeat.
    pub columns: &'a [String],
    /// The repeat that it is in, and its step's offset there.
    pub round: Option<(&'a Repeat, usize)>,
    /// Whether its step has been taken, so that the step has its entry among the outputs.
    pub is_taken: bool,
    /// The action of its step, once that has been taken.
    pub own: Option<ActionId>,
}

impl Site<'_> {
    /// How many steps back a place lies, if it moves on with the rounds.
    pub fn distance(self, place: Place) -> Option<usize> {
        self.round.and_then(|(repeat, offset)| repeat.distance(offset, place))
    }

    /// What a sentence calls `step`, which the place belongs to.
    pub fn step_words(self, place: Place, step: usize) -> String {
        self.distance(place).map_or_else(|| format!("step {}", step + 1), steps_back)
    }

    /// Code for the index of that step.
    pub fn step_code(self, place: Place, step: usize) -> String {
        let back =
            |distance| format!("this.outputs.length - {}", distance + usize::from(self.is_taken));
        self.distance(place).map_or_else(|| step.to_string(), back)
    }
}

impl Glossary<'_> {
    pub(super) fn repeat(&mut self, repeat: &Repeat, spec: &str) -> Line {
        let (model, mut names) = (self.vocabulary.model, Names::default());
        let name = |series| names.fresh(identifier(&repeat.name(series, model), "x"));
        let columns: Vec<_> = repeat.series.iter().map(name).collect();
        let mut lines = Vec::new();
        for (offset, step) in repeat.body.iter().enumerate() {
            let site = Site { columns: &columns, round: Some((repeat, offset)), ..Site::default() };
            lines.extend(self.step(repeat.index(offset), step, site, spec));
        }
        join(&mut lines);
        let mut round: Vec<_> =
            lines.iter().map(|it| format!("{} {}", it.keyword, it.text)).collect();
        for (series, name) in repeat.series.iter().zip(&columns) {
            let each = self.progression(series, repeat.rounds).into_iter();
            round.extend(each.map(|words| format!("Where <{name}> {words}")));
        }
        self.has_repeats = true;
        let steps = repeat.steps();
        Line {
            comment: Some(format!("steps {} to {}", steps.start + 1, steps.end)),
            repeat: round,
            ..Line::new("When", format!("I repeat this {} times:", repeat.rounds))
        }
    }

    fn progression(&self, series: &Series, rounds: usize) -> Vec<String> {
        let Progression::Even { first, stride } = series.progression else {
            let values: Vec<_> = (0..rounds).map(|it| self.value(&series.value(it))).collect();
            let lines = values.chunks(VALUES_TO_A_LINE);
            return lines.map(|values| format!("is in turn {}", values.join(", "))).collect();
        };
        // The two have one unit and as many digits, so that they are added as whole numbers.
        let [first, stride] = [first, stride].map(|word| match series.scalar {
            Scalar::Duration => format!("{word}ns"),
            scalar => self.value(&Value::from_word(scalar, word)),
        });
        vec![format!("starts at {first} and changes by {stride}")]
    }
}
