//! The goals in a step's conditions, wherever they stand: each true and false where it decides the
//! result (masking MC/DC, as in Chilenski, "An investigation of three forms of the modified condition
//! decision coverage criterion", 2001), and each comparison on and beside its boundary.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::diagnostic::Span;
use crate::engine::machine::{Owner, Site, Stage, common_divisor};
use crate::ir::Node;
use crate::model::{
    Arithmetic, Builtin, Comparison, DataOperation, Domain, Each, Expression, Gathering, Logic,
    Place, Scalar, SignalOrigin, Term, Type, Value,
};
use crate::space::machine::simulation::{Aim, Event, Simulation};

/// A computed float is tried between these shares of its limit away from it. Any nearer, and a system
/// that rounds otherwise would fail.
const NEAREST_FLOAT: f64 = 1e-5;
const FLOAT_WINDOWS: [f64; 2] = [1e-3, 3e-2];
/// A longer `in` list has goals for only so many of its members.
const MOST_MEMBERS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A requirement's `when` holds, or with an `else` does not.
    Outcome,
    Truth,
    /// It is no goal if it cannot occur.
    Boundary,
    /// It is tried for, but is no goal.
    Wish,
}

pub(super) struct Condition {
    pub owner: Owner,
    pub kind: Kind,
    /// "`temp` is 39"
    pub text: String,
    pub span: Span,
    pub aim: Aim,
}

/// What surrounds a part of an expression.
#[derive(Clone)]
enum Context {
    /// This must hold for the part to decide the whole.
    Holds(Expression),
    /// It is worked out for each member of a collection.
    Within(Arc<str>, Expression),
}

struct Finder<'f> {
    stage: Stage<'f>,
    site: &'f Site,
    context: Vec<Context>,
    /// Where the part at hand was written.
    span: Span,
    found: Vec<(Kind, String, Span, Expression)>,
}

/// `is_own` picks the parts of the spec to look in.
pub(super) fn conditions(
    simulation: &Simulation,
    is_own: impl Fn(&Site) -> bool,
) -> Vec<Condition> {
    let (stage, mut texts) = (simulation.stage, simulation.automaton.texts.clone());
    let mut all = IndexMap::<_, Condition>::new();
    for (spot, routine) in simulation.routines() {
        for site in routine.sites.iter().filter(|site| is_own(site)) {
            let mut finder = Finder {
                stage,
                site,
                context: Vec::new(),
                span: site.expression.span,
                found: Vec::new(),
            };
            finder.outcomes();
            finder.visit(&site.expression);
            for (kind, text, span, goal) in finder.found {
                let holds =
                    Node::all([site.is_reached.clone(), site.holds(stage, &goal, &mut texts)]);
                let (owner, aim) =
                    (site.owner, Aim { events: Vec::new(), is_wish: kind == Kind::Wish });
                let entry = all.entry((owner, text.clone(), span)).or_insert(Condition {
                    owner,
                    kind,
                    text,
                    span,
                    aim,
                });
                entry
                    .aim
                    .events
                    .extend((holds != Node::FALSE).then_some((spot, Event::Meets(holds))));
            }
        }
    }
    all.into_values().collect()
}

/// Whether it can lack a value where a condition before it would have stopped the evaluation.
fn is_partial(condition: &Expression) -> bool {
    condition.walk().any(|part| match &part.term {
        Term::Data(operation, _) => {
            matches!(operation, DataOperation::Index | DataOperation::Unwrap)
        }
        Term::Arithmetic(Arithmetic::Divide | Arithmetic::Remainder, _, right) => {
            right.value().is_none()
        }
        _ => matches!(part.term, Term::Builtin(Builtin::Sqrt, _)),
    })
}

fn with_truth(condition: &Expression, truth: bool) -> Expression {
    if truth { condition.clone() } else { condition.clone().negated() }
}

fn reckon(operator: Arithmetic, left: &Expression, right: &Expression) -> Expression {
    Expression::new(
        Term::Arithmetic(operator, left.clone().into(), right.clone().into()),
        left.scalar,
        left.span,
    )
}

impl Finder<'_> {
    fn knows(&self, part: &Expression) -> bool {
        self.site.scene.may_know(self.stage, part)
    }

    fn spell(&self, part: &Expression) -> String {
        part.spell(self.stage.model)
    }

    fn add(&mut self, kind: Kind, text: String, goal: Expression) {
        // What the system chooses is not for a test to set.
        if self.site.scene.action.is_some_and(|it| self.stage.model[it].replies.are_read_by(&goal))
        {
            return;
        }
        let whole = self.context.iter().rfold(goal, |goal, context| match context.clone() {
            Context::Holds(condition) => Expression::logic(Logic::And, condition, goal),
            Context::Within(name, source) => {
                let each = Each {
                    gathering: Gathering::Any,
                    name,
                    source,
                    filter: None,
                    yields: vec![goal],
                };
                Expression::new(Term::Each(each.into()), Scalar::Bool, self.span)
            }
        });
        self.found.push((kind, text, self.span, whole));
    }

    fn outcomes(&mut self) {
        let (Owner::When(id), when) = (self.site.owner, &self.site.expression) else { return };
        if self.knows(when) {
            self.add(Kind::Outcome, "its `when` holds".to_owned(), when.clone());
            if !self.stage.model[id].otherwise.is_empty() {
                self.add(
                    Kind::Outcome,
                    "its `when` does not hold".to_owned(),
                    with_truth(when, false),
                );
            }
        }
    }

    /// Visits a part under a condition. What only the running test can tell is taken to hold.
    fn visit_if(&mut self, condition: Expression, part: &Expression) {
        let depth = self.context.len();
        self.context.extend(self.knows(&condition).then_some(Context::Holds(condition)));
        self.visit(part);
        self.context.truncate(depth);
    }

    fn visit(&mut self, part: &Expression) {
        let outer = self.span;
        let question = part.place().and_then(|place| match place {
            Place::Signal(id) => Some(&self.stage.model[id]),
            _ => None,
        });
        let question = question
            .filter(|it| matches!(it.origin, SignalOrigin::Edge | SignalOrigin::Timed { .. }));
        self.span = if part.span == Span::default() { outer } else { part.span };
        match &part.term {
            _ if let Some(signal) = question => self.visit(&signal.value),
            Term::Constant(_) => {}
            Term::Not(operand) => self.visit(operand),
            Term::Logic(logic, left, right) => {
                let goes_on = with_truth(left, *logic != Logic::Or);
                let mut lets_decide = with_truth(right, *logic == Logic::And);
                if is_partial(right) && self.knows(left) {
                    lets_decide = Expression::logic(Logic::Implies, goes_on.clone(), lets_decide);
                }
                self.visit_if(lets_decide, left);
                self.visit_if(goes_on, right);
            }
            Term::If(test, then, otherwise) => {
                self.visit(test);
                self.visit_if(with_truth(test, true), then);
                self.visit_if(with_truth(test, false), otherwise);
            }
            Term::Compare(_, left, right) if left.scalar == Scalar::Bool => {
                [left, right].into_iter().for_each(|side| self.visit(side));
            }
            Term::Builtin(builtin @ (Builtin::Min | Builtin::Max), both) if self.knows(part) => {
                let comparison =
                    if *builtin == Builtin::Min { Comparison::Less } else { Comparison::Greater };
                for (one, other) in [(&both[0], &both[1]), (&both[1], &both[0])] {
                    let wins = Expression::compare(comparison, one.clone(), other.clone());
                    let text = format!("`{}` takes `{}`", builtin_name(*builtin), self.spell(one));
                    self.add(Kind::Boundary, text, wins.clone());
                    self.visit_if(wins, one);
                }
                self.boundary(&both[0], &both[1]);
            }
            Term::Each(each) if self.knows(&each.source) => {
                self.truths(part);
                self.visit(&each.source);
                self.context.push(Context::Within(each.name.clone(), each.source.clone()));
                each.filter.iter().for_each(|filter| self.visit(filter));
                let passes = each
                    .filter
                    .clone()
                    .unwrap_or(Expression::constant(Value::Bool(true), part.span));
                each.yields.iter().for_each(|yielded| self.visit_if(passes.clone(), yielded));
                self.context.pop();
            }
            Term::Each(_) | Term::Valid(..) => {}
            _ => {
                self.truths(part);
                self.values(part);
                part.operands().into_iter().for_each(|operand| self.visit(operand));
            }
        }
        self.span = outer;
    }

    fn truths(&mut self, part: &Expression) {
        if part.scalar == Scalar::Bool && self.knows(part) {
            for truth in [true, false] {
                self.add(
                    Kind::Truth,
                    format!("`{}` is {truth}", self.spell(part)),
                    with_truth(part, truth),
                );
            }
        }
    }

    /// The values that matter to a comparison.
    fn values(&mut self, part: &Expression) {
        match &part.term {
            _ if !self.knows(part) => {}
            Term::Compare(_, left, right) => self.boundary(left, right),
            Term::InRange { value, low, high, .. } => {
                [low, high].into_iter().for_each(|end| self.boundary(value, end))
            }
            Term::InList { value, list, .. } => {
                for member in list.iter().take(MOST_MEMBERS) {
                    let text = format!("`{}` is {}", self.spell(value), self.spell(member));
                    self.add(
                        Kind::Truth,
                        text,
                        Expression::compare(Comparison::Equal, (**value).clone(), member.clone()),
                    );
                }
            }
            Term::Builtin(Builtin::Abs, only) => {
                self.boundary(
                    &only[0],
                    &Expression::constant(Value::from_word(part.scalar, 0), part.span),
                );
            }
            _ => {}
        }
    }

    fn boundary(&mut self, left: &Expression, right: &Expression) {
        let (left, right) = if left.value().is_some() { (right, left) } else { (left, right) };
        match left.scalar {
            Scalar::Float => self.float_boundary(left, right),
            Scalar::Int | Scalar::Decimal(_) | Scalar::Duration => self.exact_boundary(left, right),
            _ => return,
        }
        // A system that computes in too few bits goes wrong far from the boundary.
        let inputs = [left, right].into_iter().flat_map(Expression::walk);
        for read in inputs.filter(|it| matches!(it.place(), Some(Place::Input(_)))) {
            let ends = self.declared(read).and_then(|declared| declared.ends());
            for end in ends.into_iter().flat_map(<[_; 2]>::from) {
                let text = format!("`{}` is {}", self.spell(read), end.spell(self.stage.model));
                self.add(
                    Kind::Wish,
                    text,
                    Expression::compare(
                        Comparison::Equal,
                        read.clone(),
                        Expression::constant(end, read.span),
                    ),
                );
            }
        }
    }

    fn exact_boundary(&mut self, left: &Expression, right: &Expression) {
        let Some((stride, offset)) = self.grid(&reckon(Arithmetic::Subtract, left, right)) else {
            return;
        };
        let (stride, name) = (stride.max(1), self.spell(left));
        let offset = offset.rem_euclid(stride);
        let differences =
            if offset == 0 { vec![-stride, 0, stride] } else { vec![offset - stride, offset] };
        for difference in differences {
            let constant =
                |word| Expression::constant(Value::from_word(left.scalar, word), left.span);
            let Ok(value) = reckon(Arithmetic::Add, right, &constant(difference)).fold() else {
                continue;
            };
            let text = match (value.value(), difference) {
                (Some(_), _) => format!("`{name}` is {}", self.spell(&value)),
                (None, 0) => format!("`{name}` equals `{}`", self.spell(right)),
                (None, _) => {
                    let (size, side) = (
                        constant(difference.abs()),
                        if difference < 0 { "below" } else { "above" },
                    );
                    format!("`{name}` is {} {side} `{}`", self.spell(&size), self.spell(right))
                }
            };
            self.add(
                Kind::Boundary,
                text,
                Expression::compare(Comparison::Equal, left.clone(), value),
            );
        }
    }

    fn float_boundary(&mut self, left: &Expression, right: &Expression) {
        let float = |number: f64| Expression::constant(Value::float(number), left.span);
        let builtin = |builtin, operands| {
            Expression::new(Term::Builtin(builtin, operands), Scalar::Float, left.span)
        };
        let size =
            builtin(Builtin::Max, vec![builtin(Builtin::Abs, vec![right.clone()]), float(0.01)]);
        let (name, limit) = (self.spell(left), self.spell(right));
        for (side, sign) in [("below", -1.0), ("above", 1.0)] {
            for (nearness, widest) in ["just", "a little"].into_iter().zip(FLOAT_WINDOWS) {
                let shares =
                    if sign < 0.0 { [-widest, -NEAREST_FLOAT] } else { [NEAREST_FLOAT, widest] };
                let [low, high] = shares.map(|share| {
                    reckon(
                        Arithmetic::Add,
                        right,
                        &reckon(Arithmetic::Multiply, &size, &float(share)),
                    )
                    .fold_or_keep()
                    .into()
                });
                let within =
                    Term::InRange { value: left.clone().into(), low, high, negated: false };
                let text = format!("`{name}` is {nearness} {side} `{limit}`");
                self.add(Kind::Wish, text, Expression::new(within, Scalar::Bool, left.span));
            }
        }
        if matches!(left.place(), Some(Place::Input(_))) && right.value().is_some() {
            let is_on = Expression::compare(Comparison::Equal, left.clone(), right.clone());
            self.add(Kind::Boundary, format!("`{name}` is {limit}"), is_on);
        }
    }

    fn declared(&self, read: &Expression) -> Option<&Type> {
        let Stage { model, machine, .. } = self.stage;
        Some(match read.place()? {
            Place::Input(input) => &model[self.site.scene.action?].inputs[input].declared,
            Place::Variable(index) | Place::OldVariable(index) => {
                &machine.variables[index].declared
            }
            place => &model[place.signal()?].declared,
        })
    }

    /// A stride and an offset such that every word of a number is the offset plus some strides.
    fn grid(&self, number: &Expression) -> Option<(i64, i64)> {
        use crate::model::{Operand, Operation};
        if let Some(word) = number.value().and_then(Value::word) {
            return Some((0, word));
        } else if let Some(&Type { domain: Domain::Range { low, step, .. }, .. }) =
            self.declared(number)
        {
            return Some((step, low % step));
        }
        let Some(application) = number.application() else { return Some((1, 0)) };
        let [left, right] = application.operands.map(|operand| match operand {
            Operand::Written(written) => self.grid(written),
            Operand::Word(word) => Some((0, word)),
        });
        let ((stride, offset), (other_stride, other_offset)) = (left?, right?);
        let both = common_divisor(stride.unsigned_abs(), other_stride.unsigned_abs()) as i64;
        Some(match application.operation {
            Operation::Integer(Arithmetic::Add) => (both, offset.checked_add(other_offset)?),
            Operation::Integer(Arithmetic::Subtract) => (both, offset.checked_sub(other_offset)?),
            Operation::Integer(Arithmetic::Multiply) if stride == 0 || other_stride == 0 => {
                let factor = if stride == 0 { offset } else { other_offset };
                (both.checked_mul(factor.checked_abs()?)?, offset.checked_mul(other_offset)?)
            }
            _ => (1, 0),
        })
    }
}

fn builtin_name(builtin: Builtin) -> &'static str {
    crate::options::Word::word(builtin)
}
