//! Records, optionals, collections and quantifiers in English.

use super::{CLAUSE, English, JUNCTION, Mood, PHRASE, SENTENCE};
use crate::model::{
    DataOperation, Dialect, Each, Expression, Gathering, Printed, Shape, Term, Tspec, Value,
};

/// What a collection is called, and what its members are.
fn nouns(collection: &Expression) -> [&'static str; 2] {
    match collection.scalar.shape() {
        Some(Shape::Set(_)) => ["set", "members"],
        Some(Shape::Map { .. }) => ["map", "entries"],
        _ => ["list", "items"],
    }
}

fn is_map(expression: &Expression) -> bool {
    matches!(expression.scalar.shape(), Some(Shape::Map { .. }))
}

/// "absent" for `none`, and "empty" for a collection with no members.
pub(super) fn emptiness(value: &Value) -> Option<&'static str> {
    let data = value.data().filter(|data| data.members().is_empty())?;
    Some(if matches!(data.shape, Shape::Optional(_)) { "absent" } else { "empty" })
}

/// What comes between "is" and the collection that something is in.
pub(super) fn membership(collection: &Expression) -> &'static str {
    if is_map(collection) { "a key of" } else { "in" }
}

/// Whether it is a condition only because it holds a truth value, as a `Bool` field does.
pub(super) fn is_stored(expression: &Expression) -> bool {
    use DataOperation::{Field, Index, Leaf, Unwrap};
    matches!(
        expression.term,
        Term::Read(..) | Term::Member(_) | Term::Data(Field(_) | Index | Unwrap | Leaf(..), _)
    )
}

impl English<'_> {
    pub(super) fn operation(
        self,
        expression: &Expression,
        operation: &DataOperation,
        written: &[Expression],
        operands: &[Printed],
    ) -> Printed {
        let operand = |index: usize| operands[index].at(Printed::ATOM);
        let is_set = matches!(expression.scalar.shape(), Some(Shape::Set(_)));
        let text = match operation {
            DataOperation::Field(field) if operands[0].binding != Printed::ATOM => {
                format!("the {} of {}", written[0].field(*field, self.0).header.name, operand(0))
            }
            DataOperation::Field(field) => {
                let name = &written[0].field(*field, self.0).header.name;
                return Printed::atom(format!("{}.{name}", operand(0)));
            }
            DataOperation::Index if is_map(&written[0]) => {
                format!("the value for {} in {}", operand(1), operand(0))
            }
            DataOperation::Index => format!("the item at index {} of {}", operand(1), operand(0)),
            DataOperation::Length => {
                format!("the number of {} in {}", nouns(&written[0])[1], operand(0))
            }
            DataOperation::Join if is_set => {
                format!("the union of {} and {}", operand(0), operand(1))
            }
            DataOperation::Join if is_map(expression) => {
                format!("{} updated with {}", operand(0), operand(1))
            }
            DataOperation::Join => format!("{} followed by {}", operand(0), operand(1)),
            DataOperation::Without => {
                let noun = if is_map(expression) { "keys" } else { nouns(expression)[1] };
                format!("{} without the {noun} in {}", operand(0), operand(1))
            }
            DataOperation::Common => {
                format!("the intersection of {} and {}", operand(0), operand(1))
            }
            DataOperation::Take => {
                format!("{} cut to a length of at most {}", operand(0), operand(1))
            }
            DataOperation::Drop => format!("{} from index {} on", operand(0), operand(1)),
            DataOperation::Keys => format!("the set of keys of {}", operand(0)),
            DataOperation::Replace => {
                format!("{} with {} at index {}", operand(0), operand(2), operand(1))
            }
            DataOperation::Range => format!("the range {} to {}", operand(0), operand(1)),
            DataOperation::Build => {
                // Inside a literal, a comma in a member would be taken for its end.
                let members = operands.iter().map(|it| match it.binding {
                    ..PHRASE => Printed::atom(it.at(PHRASE)),
                    _ => it.clone(),
                });
                return Tspec(self.0).spell(expression, &members.collect::<Vec<_>>());
            }
            DataOperation::Unwrap
            | DataOperation::IsPresent
            | DataOperation::In
            | DataOperation::Assemble(..)
            | DataOperation::Leaf(..) => return Tspec(self.0).spell(expression, operands),
        };
        Printed::new(text, PHRASE)
    }

    /// "item in order.items where item.quantity is 1"
    fn generator(self, each: &Each) -> String {
        let filter = each.filter.as_ref().map(|filter| self.clause(filter, true, Mood::Fact));
        let filter = filter.map(|it| format!(" where {}", it.at(CLAUSE))).unwrap_or_default();
        let among = if is_map(&each.source) { "among the keys of" } else { "in" };
        format!("{} {among} {}{filter}", each.name, self.value(&each.source))
    }

    /// A comprehension, a `count` or a `sum`.
    pub(super) fn gathered(self, expression: &Expression, each: &Each) -> Printed {
        let (generator, yielded) = (self.generator(each), |at: usize| self.value(&each.yields[at]));
        let text = match each.gathering {
            Gathering::Sum => format!("the sum of {} for each {generator}", yielded(0)),
            Gathering::Collect if is_map(expression) => {
                format!("the map from {} to {} for each {generator}", yielded(0), yielded(1))
            }
            Gathering::Collect => {
                format!("the {} of {} for each {generator}", nouns(expression)[0], yielded(0))
            }
            Gathering::Count | Gathering::All | Gathering::Any => {
                let joint = if each.filter.is_some() { "and" } else { "where" };
                let condition = self.clause(&each.yields[0], true, Mood::Fact).at(CLAUSE);
                format!("the number of {generator} {joint} {condition}")
            }
        };
        Printed::new(text, SENTENCE)
    }

    /// `all` or `any`. A denial is carried inward, where it turns one into the other.
    pub(super) fn quantified(self, each: &Each, holds: bool, mood: Mood) -> Printed {
        let is_universal = (each.gathering == Gathering::All) == holds;
        let quantifier = if is_universal { "every" } else { "at least one" };
        let body = self.clause(&each.yields[0], holds, mood).at(JUNCTION);
        Printed::new(format!("for {quantifier} {}, {body}", self.generator(each)), SENTENCE)
    }
}
