//! The values tried for an input that a transition leaves to the generator.
//!
//! Where an input is only compared, the values on and beside each boundary stand for all. Otherwise
//! a small type is listed whole, and a large one is sampled and marked as such.

use indexmap::IndexSet;

use super::lower::{Lowering, reads};
use super::{Candidates, Input};
use crate::ir::Node;
use crate::model::{
    Arithmetic, Assignment, Domain, Expression, Operand, Operation, Place, Port, Role, Scalar,
    Site, Term, Value, Variable,
};

/// A type of so many values is always listed whole.
const SMALL: u128 = 256;
/// The most combinations of values tried for one call in one configuration.
const COMBINATIONS: usize = 1 << 16;
/// A larger type is listed whole if that takes at most so many calls in all possible configurations.
const AFFORDABLE: u128 = 1 << 22;
/// How far beside a boundary a float is tried.
const BESIDE: f64 = 0.001;

/// What the conditions say about one input.
struct Survey<'a> {
    input: usize,
    pattern: &'a [Option<Expression>],
    variables: &'a [Variable],
    site: Site,
    boundaries: Vec<Node>,
    /// How many reads of the input no boundary accounts for.
    unexplained: usize,
}

/// The value of an input at which a comparison turns.
struct Boundary {
    value: Node,
    /// Whether no rounding went into it.
    is_exact: bool,
}

/// The words `origin`, `origin ± step` and so on.
struct Grid {
    origin: i64,
    step: i64,
}

impl Lowering<'_> {
    pub fn choose(
        &mut self,
        ports: &[Port],
        pattern: &[Option<Expression>],
        input: usize,
        conditions: &[&Expression],
        assignments: &[&Assignment],
    ) -> Input {
        let (port, declared) = (&ports[input], &ports[input].declared);
        let values = assignments.iter().map(|assignment| &assignment.value);
        let readers: Vec<_> =
            conditions.iter().copied().chain(values).filter(|each| reads(each, input)).collect();
        if readers.is_empty() {
            return Input::Idle(self.texts.word(&declared.first()));
        }

        let site = Site { span: port.header.span, left: declared.scalar, right: declared.scalar };
        let places = readers.iter().flat_map(|each| each.places());
        let unexplained = places.filter(|&place| place == Place::Input(input)).count();
        let mut survey = Survey {
            input,
            pattern,
            variables: &self.machine.variables,
            site,
            boundaries: Vec::new(),
            unexplained,
        };
        conditions
            .iter()
            .for_each(|condition| self.survey(&mut survey, condition, self.is_shifting));
        assignments.iter().for_each(|each| self.survey(&mut survey, &each.value, true));
        let is_exact = survey.unexplained == 0 && declared.scalar != Scalar::Float;
        if !is_exact {
            self.guess(&mut survey, &readers, assignments);
        }

        let default = port.default.as_ref().and_then(Expression::value);
        let mut tried: Vec<_> = default.map(|value| self.constant(value)).into_iter().collect();
        let is_list = matches!(declared.domain, Domain::List(_));
        if !is_list {
            tried.extend(self.around(survey, port, &readers));
        }
        let most = (AFFORDABLE / self.space()).clamp(SMALL, COMBINATIONS as u128) as usize;
        let all = (is_list || !is_exact)
            .then(|| declared.values(if is_list { usize::MAX } else { most }))
            .flatten();
        let sampled = (!is_exact && all.is_none()).then(|| name(port));
        tried.extend(all.iter().flatten().map(|value| self.constant(value)));

        let (mut computed, mut constants) = (Vec::new(), IndexSet::new());
        for node in tried {
            match node {
                Node::Constant(word)
                    if declared.contains(&self.texts.value(declared.scalar, word)) =>
                {
                    constants.insert(word);
                }
                Node::Constant(_) => {}
                node if !computed.contains(&node) => computed.push(node),
                _ => {}
            }
        }
        if !computed.is_empty() && default.is_some_and(|value| declared.contains(value)) {
            computed.splice(..0, constants.shift_remove_index(0).map(Node::Constant));
        }
        let allowed = self.within(Place::Input(input), declared);
        Input::Chosen(Candidates {
            computed,
            constants: Vec::from_iter(constants),
            allowed,
            sampled,
        })
    }

    /// A few values for an input that nothing reads, if its type states which a system must take.
    pub fn vary(&mut self, port: &Port, input: usize) -> Input {
        const FEW: usize = 8;
        let declared = &port.declared;
        let ends = declared.ends().into_iter().flat_map(<[_; 2]>::from);
        let values = [declared.first()]
            .into_iter()
            .chain(declared.values(FEW).unwrap_or_default())
            .chain(ends);
        let constants: IndexSet<_> = values.map(|value| self.texts.word(&value)).collect();
        if constants.len() == 1 {
            return Input::Idle(constants[0]);
        }
        let (constants, allowed) =
            (Vec::from_iter(constants), self.within(Place::Input(input), declared));
        Input::Chosen(Candidates { computed: Vec::new(), constants, allowed, sampled: None })
    }

    fn constant(&mut self, value: &Value) -> Node {
        Node::Constant(self.texts.word(value))
    }

    /// How many configurations the declarations allow.
    fn space(&self) -> u128 {
        let tracked = self.machine.variables.iter().filter(|each| each.role.is_in_configuration());
        let counts = tracked.map(|variable| variable.declared.count().unwrap_or(u128::MAX));
        counts.fold(self.machine.states.len() as u128, u128::saturating_mul)
    }

    /// Finds the boundary of each comparison of the input. Within an assignment the variables may
    /// have changed, so there only a constant boundary is certain.
    fn survey(&mut self, survey: &mut Survey, expression: &Expression, is_assigned: bool) {
        for part in expression.walk() {
            let sides: Vec<(&Expression, Vec<&Expression>)> = match &part.term {
                Term::Compare(comparison, ..)
                    if survey.site.left == Scalar::String && !comparison.is_equality() =>
                {
                    continue;
                }
                Term::Compare(_, left, right) => vec![(left, vec![right]), (right, vec![left])],
                Term::InList { value, list, .. } => vec![(value, list.iter().collect())],
                Term::InRange { value, low, high, .. } if value.scalar != Scalar::String => {
                    vec![(value, vec![low, high]), (low, vec![value]), (high, vec![value])]
                }
                _ => continue,
            };
            for (side, others) in sides.into_iter().filter(|(side, _)| reads(side, survey.input)) {
                let mut is_explained = true;
                for other in others {
                    let target = survey.knows(other).then(|| self.node(other));
                    match target.and_then(|target| self.solve(survey, side, target)) {
                        Some(Boundary { value: boundary, is_exact }) => {
                            is_explained &= is_exact;
                            is_explained &= !is_assigned || matches!(boundary, Node::Constant(_));
                            survey.boundaries.push(boundary);
                        }
                        None => is_explained = false,
                    }
                }
                survey.unexplained = survey.unexplained.saturating_sub(is_explained.into());
            }
        }
    }

    /// Where `side` meets `target`.
    fn solve(&mut self, survey: &Survey, side: &Expression, target: Node) -> Option<Boundary> {
        use Arithmetic::{Add, Divide, Multiply, Subtract};
        if side.place() == Some(Place::Input(survey.input)) {
            return Some(Boundary { value: target, is_exact: true });
        }
        let application = side.application()?;
        let (inner, other, is_left) = match application.operands {
            [Operand::Written(left), right] if reads(left, survey.input) => (left, right, true),
            [left, Operand::Written(right)] => (right, left, false),
            _ => return None,
        };
        let other = match other {
            Operand::Written(other) => survey.knows(other).then(|| self.node(other))?,
            Operand::Word(word) => Node::Constant(word),
        };
        let (operator, kind): (_, fn(Arithmetic) -> Operation) = match application.operation {
            Operation::Integer(operator) => (operator, Operation::Integer),
            Operation::Float(operator) => (operator, Operation::Float),
            _ => return None,
        };
        let (inverse, left, right) = match (operator, is_left) {
            (Add, _) => (Subtract, target, other),
            (Subtract, true) => (Add, target, other),
            (Subtract, false) => (Subtract, other, target),
            (Multiply, _) => (Divide, target, other),
            (Divide, true) => (Multiply, target, other),
            _ => return None,
        };
        let Boundary { value, is_exact } =
            self.solve(survey, inner, survey.apply(kind(inverse), left, right))?;
        Some(Boundary { value, is_exact: is_exact && matches!(operator, Add | Subtract) })
    }

    /// Adds the values likeliest to matter where no boundary is certain: the constants nearby, and
    /// those that bring an assigned variable to its ends or to what a guard compares it with.
    fn guess(&mut self, survey: &mut Survey, readers: &[&Expression], assignments: &[&Assignment]) {
        const LANDMARKS: usize = 16;
        let machine = self.machine;
        for assignment in assignments.iter().filter(|each| reads(&each.value, survey.input)) {
            let declared = &machine.variables[assignment.variable].declared;
            let variable = Place::Variable(assignment.variable);
            let guards = machine.transitions.iter().filter_map(|each| each.guard.as_ref());
            let compared = (guards.chain(&machine.invariants).flat_map(Expression::walk))
                .map(Expression::operands)
                .filter(|operands| operands.iter().any(|each| each.place() == Some(variable)))
                .flat_map(|operands| operands.into_iter().filter_map(|each| each.value().cloned()));
            let ends = declared.ends().into_iter().flat_map(|(low, high)| [low, high]);
            let landmarks: IndexSet<_> = ends.chain(compared).collect();
            for landmark in landmarks.iter().take(LANDMARKS) {
                let target = self.constant(landmark);
                let solved = self.solve(survey, &assignment.value, target);
                survey.boundaries.extend(solved.map(|boundary| boundary.value));
            }
        }
        let constants = readers.iter().flat_map(|each| each.walk()).filter_map(Expression::value);
        for value in constants.collect::<IndexSet<_>>() {
            let near = approximations(value, survey.site.left);
            survey.boundaries.extend(near.iter().map(|value| self.constant(value)));
        }
    }

    /// The values on each boundary, then beside each, and then the type's own landmarks.
    fn around(&mut self, mut survey: Survey, port: &Port, readers: &[&Expression]) -> Vec<Node> {
        use Arithmetic::{Add, Divide, Multiply, Subtract};
        let (declared, mut boundaries) = (&port.declared, std::mem::take(&mut survey.boundaries));
        let written = boundaries.len();
        boundaries.push(self.constant(&declared.first()));
        boundaries.extend(declared.ends().map(|(_, high)| self.constant(&high)));
        if declared.scalar == Scalar::String {
            let expressions = readers.iter().copied().chain(survey.pattern.iter().flatten());
            let written: Vec<_> =
                expressions.flat_map(Expression::walk).filter_map(Expression::value).collect();
            let variables = (self.machine.variables.iter())
                .filter(|each| each.role != Role::Held && each.declared.scalar == Scalar::String)
                .filter(|each| each.declared.count().is_some());
            let is_new = |text: &Value| {
                !written.contains(&text) && !variables.clone().any(|it| it.declared.contains(text))
            };
            let other = (1..).map(|length| Value::String("x".repeat(length).into())).find(is_new);
            boundaries.extend(other.map(|text| self.constant(&text)));
            return boundaries;
        }

        let mut grids = vec![match declared.domain {
            _ if declared.scalar == Scalar::Float => {
                Grid { origin: 0, step: BESIDE.to_bits() as i64 }
            }
            Domain::Range { low, high, step } => {
                boundaries.push(Node::Constant(low.midpoint(high)));
                Grid { origin: low, step }
            }
            _ => Grid { origin: 0, step: 1 },
        }];
        for part in readers.iter().flat_map(|each| each.walk()) {
            if let Term::Arithmetic(Arithmetic::Remainder, left, right) = &part.term
                && let (true, Some(&Value::Int(modulus @ 2..))) =
                    (reads(left, survey.input), right.value())
            {
                grids.push(Grid { origin: 0, step: modulus });
            }
        }
        let is_float = declared.scalar == Scalar::Float;
        let apply = |operator, left, right| {
            let kind = if is_float { Operation::Float } else { Operation::Integer };
            survey.apply(kind(operator), left, Node::Constant(right))
        };
        let mut tried = Vec::new();
        for boundaries in [&boundaries[..written], &boundaries[written..]] {
            let mut beside = Vec::new();
            for (boundary, &Grid { origin, step }) in
                boundaries.iter().flat_map(|each| grids.iter().map(move |grid| (each, grid)))
            {
                let mut on = boundary.clone();
                if step > 1 && !is_float {
                    let steps = apply(Divide, apply(Subtract, on, origin), step);
                    on = apply(Add, apply(Multiply, steps, step), origin);
                }
                beside.extend([Add, Subtract].map(|operator| apply(operator, on.clone(), step)));
                tried.push(on);
            }
            tried.append(&mut beside);
        }
        // What is left of constants is an operation that always faults.
        let reads_slot = |node: &Node| node.walk().any(|part| matches!(part, Node::Slot(_)));
        tried.retain(|node| matches!(node, Node::Constant(_)) || reads_slot(node));
        tried
    }
}

impl Survey<'_> {
    /// Whether an expression has its value by the time that this input is picked.
    fn knows(&self, expression: &Expression) -> bool {
        let is_picked = |place| match place {
            Place::Input(other) => other < self.input || self.pattern[other].is_some(),
            Place::Variable(index) => self.variables[index].role.is_in_configuration(),
            _ => false,
        };
        expression.places().all(is_picked) && expression.is_closed()
    }

    fn apply(&self, operation: Operation, left: Node, right: Node) -> Node {
        match (&left, &right) {
            (&Node::Constant(x), &Node::Constant(y)) if let Some(word) = operation.apply(x, y) => {
                Node::Constant(word)
            }
            _ => Node::Apply(operation, Box::new(left), Box::new(right), self.site),
        }
    }
}

/// Values of `scalar` that a constant suggests: itself, the nearest number, or texts of that length.
fn approximations(value: &Value, scalar: Scalar) -> Vec<Value> {
    const LONGEST: i64 = 1 << 16;
    let number = match *value {
        _ if value.scalar() == scalar => return vec![value.clone()],
        Value::Int(length @ 0..=LONGEST) if scalar == Scalar::String => {
            let lengths = (length - 1).max(0)..=length + 1;
            return lengths.map(|each| Value::String("x".repeat(each as usize).into())).collect();
        }
        Value::Int(number) => number as f64,
        Value::Decimal { units, scale } => units as f64 / 10_i64.pow(scale.into()) as f64,
        Value::Float(bits) => f64::from_bits(bits),
        _ => return Vec::new(),
    };
    let exact =
        |scale: u8| Value::from_word(scalar, (number * 10_i64.pow(scale.into()) as f64) as i64);
    let float = (scalar == Scalar::Float).then(|| Value::float(number));
    scalar.scale().map(exact).or(float).into_iter().collect()
}

/// Halves the longest list of candidates until their combinations are few enough.
pub(super) fn thin_out(inputs: &mut [Input], ports: &[Port]) {
    let mut chosen: Vec<_> = (inputs.iter_mut().zip(ports))
        .filter_map(|(input, port)| match input {
            Input::Chosen(candidates) => Some((candidates, port)),
            _ => None,
        })
        .collect();
    let count = |each: &Candidates| each.computed.len() + each.constants.len();
    while chosen.iter().map(|(each, _)| count(each)).fold(1, usize::saturating_mul) > COMBINATIONS {
        let Some((longest, port)) = chosen.iter_mut().max_by_key(|(each, _)| count(each)) else {
            return;
        };
        let kept = count(longest) / 2;
        longest.computed.truncate(kept);
        longest.constants.truncate(kept - longest.computed.len());
        longest.sampled = Some(name(port));
    }
}

fn name(port: &Port) -> String {
    port.header.name.clone()
}
