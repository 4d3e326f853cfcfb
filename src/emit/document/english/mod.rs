//! Conditions, steps and requirements in English, for readers who know no tspec.
//!
//! Where English would leave the grouping of `and` and `or` in doubt, brackets settle it.

mod data;

use crate::model::{
    Arithmetic, Builtin, Comparison, DataOperation, Dialect, Domain, Expression, Logic, Model,
    Place, Printed, Raised, Requirement, RuleId, Scalar, Step, StepKind, Term, Tspec, Type, Value,
};

const SENTENCE: u8 = 0;
const JUNCTION: u8 = 1;
const CLAUSE: u8 = 2;
/// "the length of x", which takes brackets in a sum but not in a comparison.
const PHRASE: u8 = 3;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mood {
    /// "result is Ok"
    Fact,
    /// "result shall be Ok"
    Demand,
}

impl Mood {
    fn be(self, holds: bool) -> &'static str {
        match (self, holds) {
            (Self::Fact, true) => "is",
            (Self::Fact, false) => "is not",
            (Self::Demand, true) => "shall be",
            (Self::Demand, false) => "shall not be",
        }
    }

    /// `verb` is the plain form and the third person: "match", "matches".
    fn conjugate(self, holds: bool, verb: [&str; 2]) -> String {
        match (self, holds) {
            (Self::Fact, true) => verb[1].to_owned(),
            (Self::Fact, false) => format!("does not {}", verb[0]),
            (Self::Demand, true) => format!("shall {}", verb[0]),
            (Self::Demand, false) => format!("shall not {}", verb[0]),
        }
    }
}

/// As a dialect it spells values; [`English::condition`] spells statements.
#[derive(Clone, Copy)]
pub(crate) struct English<'a>(pub &'a Model);

impl Dialect for English<'_> {
    fn print(&mut self, expression: &Expression) -> Printed {
        let operands = match &expression.term {
            Term::Constant(_) | Term::Read(..) => Vec::new(),
            _ if expression.scalar == Scalar::Bool && !data::is_stored(expression) => {
                let clause = self.clause(expression, true, Mood::Fact);
                return Printed::new(format!("whether {}", clause.text), SENTENCE);
            }
            Term::Each(each) => return self.gathered(expression, each),
            Term::If(condition, then, otherwise) => {
                vec![
                    self.clause(condition, true, Mood::Fact),
                    self.print(then),
                    self.print(otherwise),
                ]
            }
            _ => expression.operands().into_iter().map(|operand| self.print(operand)).collect(),
        };
        self.spell(expression, &operands)
    }

    fn spell(&mut self, expression: &Expression, operands: &[Printed]) -> Printed {
        let model = self.0;
        let operand = |index: usize| operands[index].at(Printed::ATOM);
        let phrase = |text| Printed::new(text, PHRASE);
        let worded = |words| phrase(format!("{} {words} {}", operand(0), operand(1)));
        let output = |action, output: usize| {
            let action: &crate::model::Action = &model.actions[action];
            (&action.header.name, &action.outputs[output].header.name)
        };
        match &expression.term {
            Term::Constant(value @ Value::Variant(..)) => Printed::atom(value.cell(model)),
            Term::Read(Place::StepOutput { step, action, output: index }, _) => {
                phrase(format!("the {} from step {}", output(action.0, *index).1, step + 1))
            }
            Term::Read(Place::Held { step, .. }, name) => {
                phrase(format!("the {name} from step {}", step + 1))
            }
            Term::Read(Place::Latest { action, output: index }, _) => {
                let (action, output) = output(action.0, *index);
                phrase(format!("the {output} from the latest {action}"))
            }
            Term::Read(Place::OldObservation(observation), _) => {
                phrase(format!("the previous {}", model[*observation].header.name))
            }
            Term::Read(_, name) => Printed::atom(name.trim_matches('`')),
            Term::If(..) => {
                let [condition, then, otherwise] =
                    [0, 1, 2].map(|index| operands[index].at(JUNCTION));
                Printed::new(format!("{then} if {condition}, otherwise {otherwise}"), SENTENCE)
            }
            Term::Arithmetic(Arithmetic::Remainder, ..) => worded("modulo"),
            Term::Arithmetic(Arithmetic::BitAnd, ..) => worded("bitwise-and"),
            Term::Arithmetic(Arithmetic::BitOr, ..) => worded("bitwise-or"),
            Term::Arithmetic(Arithmetic::BitXor, ..) => worded("bitwise-xor"),
            Term::Arithmetic(Arithmetic::ShiftLeft, ..) => worded("shifted left by"),
            Term::Arithmetic(Arithmetic::ShiftRight, ..) => worded("shifted right by"),
            Term::Builtin(Builtin::Abs, _) => phrase(format!("the magnitude of {}", operand(0))),
            Term::Builtin(Builtin::Sqrt, _) => phrase(format!("the square root of {}", operand(0))),
            Term::Builtin(Builtin::Len, _) => phrase(format!("the length of {}", operand(0))),
            Term::Builtin(builtin @ (Builtin::Min | Builtin::Max), _) => {
                let which = if *builtin == Builtin::Min { "lesser" } else { "greater" };
                phrase(format!("the {which} of {} and {}", operand(0), operand(1)))
            }
            Term::Builtin(Builtin::Join, _) => worded("followed by"),
            Term::Builtin(Builtin::Text, _) => phrase(format!("{} as text", operand(0))),
            Term::Data(operation, written) => {
                self.operation(expression, operation, written, operands)
            }
            Term::Member(name) => Printed::atom(&**name),
            // Numbers and the four operations read as they are written.
            _ => Tspec(model).spell(expression, operands),
        }
    }
}

impl English<'_> {
    pub fn value(mut self, expression: &Expression) -> String {
        self.print(expression).at(PHRASE)
    }

    pub fn condition(self, expression: &Expression) -> String {
        self.clause(expression, true, Mood::Fact).text
    }

    /// The statement that `expression` holds, or that it does not.
    fn clause(self, expression: &Expression, holds: bool, mood: Mood) -> Printed {
        let clause = |text| Printed::new(text, CLAUSE);
        let fact = |expression| self.clause(expression, true, Mood::Fact).at(JUNCTION);
        let is = |subject, holds, complement: &str| {
            clause(format!("{} {} {complement}", self.value(subject), mood.be(holds)))
        };
        let does = |subject, verb, object: String| {
            clause(format!("{} {} {object}", self.value(subject), mood.conjugate(holds, verb)))
        };
        match &expression.term {
            _ if let Some(Raised { exception, holds: raises }) = expression.raised(self.0) => {
                let verb = mood.conjugate(holds == raises, ["raise", "raises"]);
                let name = exception.map_or("an exception".to_owned(), |it| it.cell(self.0));
                clause(format!("the call {verb} {name}"))
            }
            Term::Not(inner) => self.clause(inner, !holds, mood),
            Term::Logic(Logic::Implies, premise, consequence) if holds => {
                let consequence = self.clause(consequence, true, mood).at(JUNCTION);
                Printed::new(format!("if {}, then {consequence}", fact(premise)), SENTENCE)
            }
            Term::Logic(Logic::Implies, premise, consequence) => {
                let sides = [(premise, true), (consequence, false)];
                let sides = sides.map(|(side, holds)| self.clause(side, holds, mood).at(CLAUSE));
                Printed::new(sides.join(" and "), JUNCTION)
            }
            Term::Logic(logic, ..) => self.junction(expression, *logic, holds, mood),
            Term::If(condition, then, otherwise) => {
                let [then, otherwise] =
                    [then, otherwise].map(|side| self.clause(side, holds, mood).at(JUNCTION));
                let text = format!("if {}, then {then}, and if not, {otherwise}", fact(condition));
                Printed::new(text, SENTENCE)
            }
            Term::Compare(comparison, left, right) if left.scalar == Scalar::Bool => {
                self.equivalence(left, right, holds == (*comparison == Comparison::Equal), mood)
            }
            Term::Compare(comparison, left, right)
                if let Some(state) = right.value().and_then(data::emptiness) =>
            {
                is(left, holds == (*comparison == Comparison::Equal), state)
            }
            Term::Compare(comparison, left, right) => {
                let (holds, words) = relation(*comparison, holds);
                // "count is limit" would read as if limit were a value.
                let words =
                    if words.is_empty() && right.value().is_none() { "equal to " } else { words };
                is(left, holds, &format!("{words}{}", self.value(right)))
            }
            Term::InList { value, list, negated } => {
                let list: Vec<_> = list.iter().map(|item| self.value(item)).collect();
                is(value, holds != *negated, &format!("one of [{}]", list.join(", ")))
            }
            Term::InRange { value, low, high, negated } => {
                let range = format!("in the range {} to {}", self.value(low), self.value(high));
                is(value, holds != *negated, &range)
            }
            Term::Valid(value, declared) => is(value, holds, &self.validity(declared)),
            Term::Has(value) => is(value, holds, "present"),
            Term::Data(DataOperation::IsPresent, only) => is(&only[0], holds, "present"),
            Term::Data(DataOperation::In, sides) => {
                let place = format!("{} {}", data::membership(&sides[1]), self.value(&sides[1]));
                is(&sides[0], holds, &place)
            }
            Term::Each(each) => self.quantified(each, holds, mood),
            Term::Matches(text, pattern) => {
                does(text, ["match", "matches"], format!("the pattern /{}/", pattern.0.as_str()))
            }
            Term::Builtin(builtin, arguments) => {
                let verb = match builtin {
                    Builtin::StartsWith => ["start with", "starts with"],
                    Builtin::EndsWith => ["end with", "ends with"],
                    _ => ["contain", "contains"],
                };
                does(&arguments[0], verb, self.value(&arguments[1]))
            }
            Term::Constant(value) => {
                let is_met = (*value == Value::Bool(true)) == holds;
                clause(if is_met { "anything goes" } else { "the impossible happens" }.to_owned())
            }
            _ if data::is_stored(expression) => is(expression, true, &holds.to_string()),
            _ => clause(format!("{} {} {holds}", expression.spell(self.0), mood.be(true))),
        }
    }

    /// A chain of one connective. A denial is carried inward, by De Morgan's laws.
    fn junction(self, chain: &Expression, logic: Logic, holds: bool, mood: Mood) -> Printed {
        let (mut parts, mut pending) = (Vec::new(), vec![chain]);
        while let Some(next) = pending.pop() {
            match &next.term {
                Term::Logic(inner, left, right) if *inner == logic => {
                    pending.extend([&**right, left])
                }
                _ => parts.push(self.clause(next, holds, mood).at(CLAUSE)),
            }
        }
        Printed::new(
            parts.join(if (logic == Logic::And) == holds { " and " } else { " or " }),
            JUNCTION,
        )
    }

    fn equivalence(
        self,
        left: &Expression,
        right: &Expression,
        agree: bool,
        mood: Mood,
    ) -> Printed {
        match (left.value(), right.value()) {
            (_, Some(value)) => self.clause(left, (*value == Value::Bool(true)) == agree, mood),
            (Some(value), _) => self.clause(right, (*value == Value::Bool(true)) == agree, mood),
            (None, None) => {
                let left = self.clause(left, agree, mood).at(CLAUSE);
                let right = self.clause(right, true, Mood::Fact).at(CLAUSE);
                Printed::new(format!("{left} exactly when {right}"), SENTENCE)
            }
        }
    }

    fn validity(self, declared: &Type) -> String {
        let spelt = declared.spell(self.0);
        let spell = |word| Value::from_word(declared.scalar, word).spell(self.0);
        match declared.domain {
            _ if declared.is_whole(self.0) => format!("a valid {spelt}"),
            Domain::Data(_) => format!("a valid {spelt}"),
            Domain::All | Domain::List(_) => format!("valid (one of {spelt})"),
            Domain::Interval { low, high } => format!("valid ({low:?} to {high:?})"),
            Domain::Range { low, high, step: 1 }
                if !matches!(declared.scalar, Scalar::Decimal(_)) =>
            {
                format!("valid ({} to {})", spell(low), spell(high))
            }
            Domain::Range { low, high, step } => {
                format!("valid ({} to {} in steps of {})", spell(low), spell(high), spell(step))
            }
        }
    }

    /// The formal part as one sentence, if the requirement has one.
    pub fn requirement(self, requirement: &Requirement) -> Option<String> {
        let action = &self.0[requirement.action?].header.name;
        let demands = |conditions: &[Expression]| {
            let binding = if conditions.len() == 1 { SENTENCE } else { CLAUSE };
            let each =
                conditions.iter().map(|each| self.clause(each, true, Mood::Demand).at(binding));
            each.collect::<Vec<_>>().join(" and ")
        };
        let given: Vec<_> = requirement.given.iter().map(|step| self.given(step)).collect();
        let mut sentence = match given.as_slice() {
            [] if requirement.when.is_none() && requirement.then.is_empty() => return None,
            [] => format!("When {action} is called"),
            steps => format!("After {}, when {action} is called", steps.join(" and then ")),
        };
        if let Some(when) = &requirement.when {
            let binding =
                if matches!(when.term, Term::Logic(Logic::And, ..)) { JUNCTION } else { CLAUSE };
            sentence += &format!(" and {}", self.clause(when, true, Mood::Fact).at(binding));
        }
        match requirement.then.as_slice() {
            [] => sentence += ", nothing is required",
            then => sentence += &format!(", {}", demands(then)),
        }
        if !requirement.otherwise.is_empty() {
            sentence += &format!("; otherwise {}", demands(&requirement.otherwise));
        }
        Some(sentence + ".")
    }

    fn given(self, step: &Step) -> String {
        let done = match &step.kind {
            StepKind::Call(call) => {
                let action = &self.0[call.action];
                let given = action.inputs.iter().zip(&call.arguments);
                let arguments = given.filter_map(|(input, argument)| {
                    Some(format!("{} = {}", input.header.name, self.value(argument.as_ref()?)))
                });
                with(format!("calling {}", action.header.name), &arguments.collect::<Vec<_>>())
            }
            StepKind::Confirm(question) => format!("the operator confirms \"{question}\""),
            StepKind::Wait(time) => format!("waiting {}", Value::Duration(*time).spell(self.0)),
            StepKind::Check(rules) => format!("checking the log against {}", self.rules(rules)),
        };
        match &step.expect {
            Some(expected) => format!("{done} (so that {})", self.condition(expected)),
            None => done,
        }
    }

    pub fn rules(self, rules: &[RuleId]) -> String {
        let names: Vec<_> = rules.iter().map(|&rule| self.0[rule].header.name.as_str()).collect();
        format!("the rule{} {}", if names.len() == 1 { "" } else { "s" }, names.join(", "))
    }
}

/// The words of a comparison, and whether its verb is affirmed: "is not greater" is "is at most".
fn relation(comparison: Comparison, holds: bool) -> (bool, &'static str) {
    use Comparison::*;
    match (comparison, holds) {
        (Equal, _) => (holds, ""),
        (NotEqual, _) => (!holds, ""),
        (Less, true) | (GreaterOrEqual, false) => (true, "less than "),
        (LessOrEqual, true) | (Greater, false) => (true, "at most "),
        (Greater, true) | (LessOrEqual, false) => (true, "greater than "),
        (GreaterOrEqual, true) | (Less, false) => (true, "at least "),
    }
}

/// A step of a repeat, as another one so many steps later speaks of it.
pub(crate) fn steps_back(distance: usize) -> String {
    match distance {
        0 => "this step".to_owned(),
        1 => "the step before".to_owned(),
        _ => format!("{distance} steps before"),
    }
}

/// "Call init with baud = 9600"
pub(super) fn with(call: String, inputs: &[String]) -> String {
    if inputs.is_empty() { call } else { format!("{call} with {}", inputs.join(", ")) }
}
