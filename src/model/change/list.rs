//! Lists the changes of some expressions, by walking them beside their text.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::values::neighbours;
use super::written::{Kind, Texts, Written};
use super::{Change, Edit};
use crate::diagnostic::Span;
use crate::model::{
    Arithmetic, Builtin, Comparison, DataOperation, Expression, Gathering, Job, Logic, Model,
    Place, Printed, Scalar, Shape, Term, Value,
};
use crate::syntax::{NameRole, Operator, Precedence, spell_name};

/// How many other variables are tried in place of one, or beside a condition.
const OTHER_CONDITIONS: usize = 16;
const OTHER_VALUES: usize = 3;

/// The changes of conditions and values, without repeats and in the order of the text.
/// `alternatives` are the reads that are in scope there.
pub(crate) fn changes(
    job: Job,
    expressions: &[&Expression],
    alternatives: &[Expression],
) -> Vec<Change> {
    Lister::run(job, expressions, alternatives, Lister::value)
}

/// The same for checks on the system, in which only what is expected changes. A check that is
/// merely loosened, as by `>=` for `==`, describes no wrong system.
pub(crate) fn changes_of_checks(
    job: Job,
    checks: &[&Expression],
    alternatives: &[Expression],
) -> Vec<Change> {
    Lister::run(job, checks, alternatives, Lister::check)
}

struct Lister<'a> {
    model: &'a Model,
    texts: Texts<'a>,
    /// Those that the expression at hand reads come first.
    alternatives: Vec<&'a Expression>,
    /// The names that the comprehensions around the node at hand give.
    members: Vec<Arc<str>>,
    /// Where the assignment at hand starts, and so its target.
    target: Option<Span>,
    /// Within `old(…)`, where a name does not mean what it does outside.
    is_aged: bool,
    seen: FxHashSet<(Span, String)>,
    found: Vec<Change>,
}

fn reads_system(expression: &Expression) -> bool {
    expression.places().any(|place| matches!(place, Place::Output(_) | Place::Observation(_)))
}

fn is_computed_float(side: &Expression) -> bool {
    side.scalar == Scalar::Float && side.walk().any(|it| it.application().is_some())
}

fn negation(condition: &Printed) -> Printed {
    let operand = condition.at(Precedence::Negation as u8);
    Printed::new(format!("not {operand}"), Precedence::Not as u8)
}

fn binary(left: &Printed, operator: Operator, right: &Printed) -> Printed {
    let join =
        if matches!(operator, Operator::Compare(_)) { Printed::relation } else { Printed::infix };
    join(left, operator.symbol(), right, operator.precedence() as u8)
}

impl<'a> Lister<'a> {
    fn run(
        job: Job<'a>,
        expressions: &[&Expression],
        alternatives: &'a [Expression],
        visit: fn(&mut Self, &Expression),
    ) -> Vec<Change> {
        let mut lister = Self {
            model: job.model,
            texts: Texts::new(job.sources),
            alternatives: Vec::new(),
            members: Vec::new(),
            target: None,
            is_aged: false,
            seen: FxHashSet::default(),
            found: Vec::new(),
        };
        for expression in expressions {
            let read: FxHashSet<_> = expression.places().collect();
            let is_read = |it: &&Expression| it.places().all(|place| read.contains(&place));
            let (near, far): (Vec<_>, Vec<_>) = alternatives.iter().partition(is_read);
            lister.alternatives = [near, far].concat();
            visit(&mut lister, expression);
        }
        lister
            .found
            .sort_by_key(|change| (change.span.source, change.span.start, !change.span.end));
        lister.found
    }

    fn add(&mut self, span: Span, written: &Written, new: &Printed, edit: Edit) {
        let replacement = self.texts.fitted(span, written.binding, new);
        let is_new = replacement != self.texts.text(span);
        if is_new && self.seen.insert((span, replacement.clone())) {
            self.found.push(Change { span, replacement, edit });
        }
    }

    fn check(&mut self, check: &Expression) {
        if !reads_system(check) {
            return self.value(check);
        } else if check.raised(self.model).is_some() {
            return;
        }
        self.texts.at(check.origin);
        match &check.term {
            Term::Logic(Logic::And, ..) | Term::If(..) => {
                check.operands().into_iter().for_each(|part| self.check(part));
            }
            Term::Logic(Logic::Implies, condition, rest) if !reads_system(condition) => {
                self.value(condition);
                self.check(rest);
            }
            Term::Each(each) if each.gathering == Gathering::All => {
                self.members.push(each.name.clone());
                each.yields.iter().filter(|it| reads_system(it)).for_each(|it| self.check(it));
                self.members.pop();
            }
            Term::Compare(comparison, left, right) => {
                let sides = match (comparison, &left.term) {
                    (Comparison::Equal, _) => vec![&**left, &**right],
                    (Comparison::LessOrEqual, Term::Builtin(Builtin::Abs, inner))
                        if matches!(inner[0].term, Term::Arithmetic(Arithmetic::Subtract, ..)) =>
                    {
                        inner[0].operands().into_vec()
                    }
                    _ => return self.negate(check, check.span),
                };
                sides.into_iter().filter(|it| !reads_system(it)).for_each(|it| self.value(it));
            }
            _ if check.scalar == Scalar::Bool => self.negate(check, check.span),
            _ => {}
        }
    }

    fn value(&mut self, node: &Expression) {
        self.visit(node, None);
    }

    /// What is written at one of a node's spans, if the node stands for that.
    fn written(&mut self, node: &Expression, span: Span) -> Option<std::rc::Rc<Written>> {
        let is_target =
            self.target.is_some_and(|it| (it.source, it.start) == (span.source, span.start));
        let written = self.texts.at(span).filter(|_| !is_target)?;
        let fits = match (&node.term, &written.kind) {
            _ if span != node.origin => matches!(written.kind, Kind::Name | Kind::Call(_)),
            (Term::Constant(_), _) => true,
            (Term::Data(DataOperation::IsPresent, _), kind) => *kind == Kind::Call("has".into()),
            (Term::Read(..) | Term::Member(_), kind) => matches!(kind, Kind::Name | Kind::Call(_)),
            (Term::Logic(logic, ..), kind) => *kind == Kind::Binary(Operator::Logic(*logic)),
            (Term::Not(_), kind) => matches!(kind, Kind::Not | Kind::Binary(Operator::NotIn)),
            (Term::Compare(comparison, ..), Kind::Binary(operator)) => {
                *operator == Operator::Compare(*comparison)
            }
            (Term::Arithmetic(arithmetic, ..), kind) => {
                *kind == Kind::Binary(Operator::Arithmetic(*arithmetic))
            }
            (Term::Each(_), kind) => *kind == Kind::Comprehension,
            (Term::Data(..), kind) => *kind != Kind::Literal,
            (_, kind) => !matches!(kind, Kind::Literal | Kind::Name),
        };
        fits.then_some(written)
    }

    fn visit(&mut self, node: &Expression, parent: Option<&Expression>) {
        let (target, is_aged) = (self.target, self.is_aged);
        // Under a `not`, or inside what the checker made of one condition, all is said already.
        let is_said = parent.is_some_and(|parent| {
            matches!(parent.term, Term::Not(_))
                || parent.scalar == Scalar::Bool && parent.origin == node.span
        });
        let spans = [Some(node.span), Some(node.origin).filter(|&origin| origin != node.span)];
        for span in spans.into_iter().flatten() {
            let Some(written) = self.written(node, span) else { continue };
            if node.scalar == Scalar::Bool && !is_said && node.value().is_none() {
                self.condition(node, span, &written);
            }
            self.variable(node, span, &written);
            self.is_aged |= written.kind == Kind::Call("old".into());
            if span == node.origin {
                self.constant(node, parent, &written);
                self.operation(node, &written);
            }
        }
        if node.origin.start < node.origin.end && self.texts.at(node.origin).is_none() {
            self.assignment(node);
        }
        self.descend(node);
        (self.target, self.is_aged) = (target, is_aged);
    }

    fn descend(&mut self, node: &Expression) {
        let is_inside = |part: &&Expression| node.origin.to(part.span) == node.origin;
        let operands = match (&node.term, node.scalar.shape()) {
            (Term::Valid(..) | Term::Has(_) | Term::Data(DataOperation::Assemble(..), _), _) => {
                Vec::new()
            }
            // The checker makes `d * 25 / 10` of `d * 2.5`.
            (Term::Arithmetic(Arithmetic::Divide, product, _), _)
                if product.span == node.origin =>
            {
                product.operands().into_iter().take(1).collect()
            }
            // The other fields have their defaults.
            (Term::Data(DataOperation::Build, fields), Some(Shape::Record(_))) => {
                fields.iter().filter(is_inside).collect()
            }
            // A constant key could become the same as another.
            (Term::Data(DataOperation::Build, contents), Some(Shape::Map { .. })) => {
                let is_key = |at: usize| at.is_multiple_of(2) && contents.len() > 2;
                let each = contents.iter().enumerate();
                each.filter(|(at, it)| !is_key(*at) || it.value().is_none())
                    .map(|it| it.1)
                    .collect()
            }
            (Term::Each(each), _) => {
                self.visit(&each.source, Some(node));
                if each.source.span != node.origin {
                    self.members.push(each.name.clone());
                    each.body().for_each(|part| self.visit(part, None));
                    self.members.pop();
                }
                return;
            }
            _ => node.operands().into_vec(),
        };
        operands.into_iter().for_each(|operand| self.visit(operand, Some(node)));
    }

    /// The node's text is no expression. It may be `x += 1` or `x[i] = 1`.
    fn assignment(&mut self, node: &Expression) {
        let text = self.texts.text(node.origin);
        if text.contains('=') {
            self.target = Some(node.origin);
        }
        let Term::Arithmetic(operator, _, value) = &node.term else { return };
        let (old, new, other) = match operator {
            Arithmetic::Add => ("+=", "-=", Arithmetic::Subtract),
            _ => ("-=", "+=", Arithmetic::Add),
        };
        let head = text.get(..value.span.start.saturating_sub(node.origin.start) as usize);
        if let Some(at) = head.and_then(|head| head.rfind(old)) {
            let replacement = format!("{}{new}{}", &text[..at], &text[at + old.len()..]);
            if self.seen.insert((node.origin, replacement.clone())) {
                let edit = Edit::Calculate(other);
                self.found.push(Change { span: node.origin, replacement, edit });
            }
        }
    }

    fn negate(&mut self, node: &Expression, span: Span) {
        let Some(written) = self.written(node, span) else { return };
        let new = match written.kind {
            Kind::Not => self.texts.printed(written.operands[0]),
            _ => negation(&self.texts.printed((span, written.binding))),
        };
        self.add(span, &written, &new, Edit::Negate);
    }

    /// The reads that may be written at `span` for a value of the node's scalar.
    fn others(&self, node: &Expression, span: Span) -> Vec<&'a Expression> {
        if self.is_aged
            || self
                .model
                .functions
                .iter()
                .any(|body| body.source == span.source && body.to(span) == *body)
        {
            return Vec::new();
        }
        let own = if let Term::Not(inner) = &node.term { inner } else { node };
        let fits = |other: &&Expression| {
            other.scalar == node.scalar
                && (own.place().is_none() || other.place() != own.place())
                && *other != own
                && !self.members.iter().any(|member| other.uses(member))
        };
        let most = if node.scalar == Scalar::Bool { OTHER_CONDITIONS } else { OTHER_VALUES };
        self.alternatives.iter().copied().filter(fits).take(most).collect()
    }

    /// Negated, stuck, which is also to be dropped from an `and` or an `or`, or joined with another.
    fn condition(&mut self, node: &Expression, span: Span, written: &Written) {
        if !matches!(written.kind, Kind::Binary(Operator::Compare(_))) {
            self.negate(node, span);
        }
        for holds in [true, false] {
            let constant = Expression::constant(Value::Bool(holds), span);
            self.add(span, written, &Printed::atom(holds.to_string()), Edit::Become(constant));
        }
        let inner = if let Term::Not(inner) = &node.term { inner } else { node };
        if matches!(inner.term, Term::Logic(..)) {
            return;
        }
        let own = self.texts.printed((span, written.binding));
        for other in self.others(node, span) {
            let name = Printed::atom(other.spell(self.model));
            for (text, other) in [(negation(&name), other.clone().negated()), (name, other.clone())]
            {
                for logic in [Logic::And, Logic::Or] {
                    let new = binary(&own, Operator::Logic(logic), &text);
                    self.add(span, written, &new, Edit::Join(logic, other.clone()));
                }
            }
        }
    }

    fn variable(&mut self, node: &Expression, span: Span, written: &Written) {
        let name =
            if let Term::Read(_, name) = &node.term { Some(name) } else { node.leaves_name() };
        if name.is_some_and(|name| **name == *self.texts.text(span)) {
            for other in self.others(node, span) {
                let name = Printed::atom(other.spell(self.model));
                self.add(span, written, &name, Edit::Become(other.clone()));
                if node.scalar == Scalar::Bool {
                    self.add(
                        span,
                        written,
                        &negation(&name),
                        Edit::Become(other.clone().negated()),
                    );
                }
            }
        }
    }

    fn constant(&mut self, node: &Expression, parent: Option<&Expression>, written: &Written) {
        let Some(value) = node.value() else { return };
        let span = node.origin;
        let is_allowed = |new: &Value| {
            let is_own = |part: &Expression| std::ptr::eq(part, node);
            let end = |part: &Expression| {
                part.value().map(|it| if is_own(part) { new } else { it }.clone())
            };
            let fits_parent = match parent.map(|parent| &parent.term) {
                Some(Term::Arithmetic(Arithmetic::Divide | Arithmetic::Remainder, _, divisor)) => {
                    !is_own(divisor) || new.word() != Some(0)
                }
                Some(Term::InRange { low, high, .. }) => {
                    end(low).zip(end(high)).is_none_or(|(low, high)| low.compare(&high).is_le())
                }
                _ => true,
            };
            fits_parent && self.model.demands.get(&span).is_none_or(|it| it.contains(new))
        };
        let mut others = neighbours(value, self.model);
        others.retain(is_allowed);
        for new in others {
            let mut text = new.spell(self.model);
            if let Value::Variant(id, _) = new
                && self.texts.text(span) != value.spell(self.model)
            {
                text =
                    format!("{}.{text}", spell_name(&self.model[id].header.name, NameRole::Other));
            }
            self.add(
                span,
                written,
                &Printed::atom(text),
                Edit::Become(Expression::constant(new, span)),
            );
        }
    }

    fn operation(&mut self, node: &Expression, written: &Written) {
        let span = node.origin;
        let parts: Vec<_> = written.operands.iter().map(|&it| self.texts.printed(it)).collect();
        let infix = |operator| binary(&parts[0], operator, &parts[1]);
        let renamed = |name: &str| {
            let text = self.texts.text(span);
            Printed::atom(format!("{name}{}", &text[text.find('(').unwrap_or(0)..]))
        };
        let (mut edits, mut kept) = (Vec::new(), 0);
        match (&node.term, &written.kind) {
            (Term::Logic(logic, ..), _) => {
                let other = if *logic == Logic::And { Logic::Or } else { Logic::And };
                edits.push((infix(Operator::Logic(other)), Edit::Connective(other)));
            }
            (Term::Compare(own, left, right), Kind::Binary(_)) => {
                for other in comparisons(*own, left, right) {
                    edits.push((infix(Operator::Compare(other)), Edit::Compare(other)));
                }
            }
            (Term::Arithmetic(own, left, right), _) => {
                let is_alike = left.scalar == node.scalar && right.scalar == node.scalar;
                let is_zero = right.value().and_then(Value::word) == Some(0);
                if let Some(other) = confusable(*own, node.scalar).filter(|_| is_alike && !is_zero)
                {
                    edits.push((infix(Operator::Arithmetic(other)), Edit::Calculate(other)));
                }
                kept = 2;
            }
            (Term::Builtin(builtin @ (Builtin::Min | Builtin::Max), _), Kind::Call(_)) => {
                let other = if *builtin == Builtin::Min { "max" } else { "min" };
                edits.push((renamed(other), Edit::Opposite));
                kept = if parts.len() == 2 { 2 } else { 0 };
            }
            (Term::Data(own @ (DataOperation::Take | DataOperation::Drop), _), Kind::Call(_)) => {
                let other = if *own == DataOperation::Take { "drop" } else { "take" };
                edits.push((renamed(other), Edit::Opposite));
                kept = 1;
            }
            (
                Term::Data(DataOperation::Join, _) | Term::Builtin(Builtin::Join, _),
                Kind::Binary(_),
            ) => {
                if !matches!(node.scalar.shape(), Some(Shape::Set(_))) {
                    let swapped =
                        binary(&parts[1], Operator::Arithmetic(Arithmetic::Add), &parts[0]);
                    edits.push((swapped, Edit::SwapOperands));
                }
                kept = 2;
            }
            (Term::Data(DataOperation::Without | DataOperation::Common, _), Kind::Binary(_))
            | (Term::Negate(_), Kind::Negate) => kept = 1,
            (Term::Builtin(Builtin::Abs, _), Kind::Call(_)) if parts.len() == 1 => kept = 1,
            (Term::Each(each), _) if each.gathering == Gathering::All => {
                edits.push((renamed("any"), Edit::Opposite));
            }
            (Term::Each(each), _) if each.gathering == Gathering::Any => {
                edits.push((renamed("all"), Edit::Opposite));
            }
            (Term::InList { list, .. }, Kind::Binary(operator))
                if list.len() > 1 && list.len() + 1 == parts.len() =>
            {
                for index in 0..list.len() {
                    let rest = [&parts[1..=index], &parts[index + 2..]].concat();
                    let rest = Printed::atom(format!("[{}]", Printed::list(&rest)));
                    edits.push((binary(&parts[0], *operator, &rest), Edit::DropMember(index)));
                }
            }
            _ => {}
        }
        // Alone, an operand that was widened would be of another type.
        for (index, operand) in node.operands().into_iter().enumerate().take(kept) {
            let is_widened = operand.leaves_name().is_none()
                && operand.operands().iter().any(|it| it.span == operand.origin);
            let is_literal =
                matches!(operand.term, Term::Constant(_) | Term::Data(DataOperation::Build, _));
            if operand.scalar == node.scalar && !is_widened && !is_literal {
                edits.push((parts[index].clone(), Edit::KeepOperand(index)));
            }
        }
        edits.into_iter().for_each(|(new, edit)| self.add(span, written, &new, edit));
    }
}

/// Rounding decides whether a computed float is ever exactly at a bound, so that is left alone.
fn comparisons(own: Comparison, left: &Expression, right: &Expression) -> Vec<Comparison> {
    use Comparison::*;
    let is_ordered =
        !own.is_equality() || left.scalar.is_number() || left.scalar == Scalar::Duration;
    if !is_ordered || is_computed_float(left) || is_computed_float(right) {
        return vec![own.opposite()];
    }
    let all = [Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater];
    all.into_iter().filter(|&other| other != own).collect()
}

/// The operator that may be written for another by mistake, and yields the same scalar.
fn confusable(own: Arithmetic, scalar: Scalar) -> Option<Arithmetic> {
    use Arithmetic::*;
    Some(match (own, scalar) {
        (Add, _) => Subtract,
        (Subtract, _) | (Multiply, Scalar::Int) => Add,
        (Multiply, Scalar::Float) | (Remainder, Scalar::Int) => Divide,
        (Divide, Scalar::Int | Scalar::Float) => Multiply,
        (BitAnd | BitXor, _) => BitOr,
        (BitOr, _) => BitAnd,
        (ShiftLeft, _) => ShiftRight,
        (ShiftRight, _) => ShiftLeft,
        (Multiply | Divide | Remainder, _) => return None,
    })
}
