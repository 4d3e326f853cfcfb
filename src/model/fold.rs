//! Evaluates an expression as far as its constants allow: `row_count == 1 + 1` becomes `row_count == 2`.
//!
//! What is left means what the whole meant. With every place substituted, it is a constant.

use super::{
    Builtin, Comparison, DataOperation, Expression, Fault, Gathering, Logic, Operand, Term, Value,
};

impl Expression {
    /// A fault is reported only if every evaluation would meet it.
    pub fn fold(&self) -> Result<Self, Fault> {
        match &self.term {
            Term::Logic(logic, left, right) => self.fold_logic(*logic, left.fold()?, right),
            Term::If(condition, then, otherwise) => {
                let condition = condition.fold()?;
                match condition.truth() {
                    Some(holds) => if holds { then } else { otherwise }.fold(),
                    None => {
                        let [then, otherwise] =
                            [then, otherwise].map(|side| Box::new(side.fold_or_keep()));
                        Ok(Self::new(
                            Term::If(Box::new(condition), then, otherwise),
                            self.scalar,
                            self.span,
                        ))
                    }
                }
            }
            Term::Each(each) => self.fold_each(each),
            Term::InList { .. } | Term::InRange { .. }
                if let Some(holds) = self.decided_early()? =>
            {
                Ok(Self::constant(Value::Bool(holds), self.span))
            }
            _ => {
                let folded = self.with_operands(Self::fold)?;
                Ok(match folded.compute()? {
                    Some(value) => Self::constant(value, self.span),
                    None => folded.simplified(),
                })
            }
        }
    }

    /// The value of a condition that is a constant.
    pub fn truth(&self) -> Option<bool> {
        match self.value() {
            Some(Value::Bool(holds)) => Some(*holds),
            _ => None,
        }
    }

    /// `in` stops at the first item that matches, or at a lower bound that is too high.
    fn decided_early(&self) -> Result<Option<bool>, Fault> {
        let operands = self.operands();
        if operands.iter().skip(2).all(|later| !later.may_fault()) {
            return Ok(None);
        }
        let Some(value) = operands[0].fold()?.value().cloned() else { return Ok(None) };
        for operand in &operands[1..] {
            let folded = operand.fold()?;
            match (&self.term, folded.value()) {
                (Term::InRange { negated, .. }, low) => {
                    return Ok(low.filter(|low| low.compare(&value).is_gt()).map(|_| *negated));
                }
                (Term::InList { negated, .. }, Some(item)) if *item == value => {
                    return Ok(Some(!negated));
                }
                (_, Some(_)) => {}
                (_, None) => break,
            }
        }
        Ok(None)
    }

    /// For a part that may never be evaluated.
    pub fn fold_or_keep(&self) -> Self {
        self.fold().unwrap_or_else(|_| self.clone())
    }

    /// The same operation on changed operands, built without copying the old ones.
    fn with_operands(&self, change: fn(&Self) -> Result<Self, Fault>) -> Result<Self, Fault> {
        let one = |operand: &Self| change(operand).map(Box::new);
        let all = |operands: &[Self]| operands.iter().map(change).collect::<Result<Vec<_>, _>>();
        let term = match &self.term {
            Term::Valid(only, declared) => Term::Valid(one(only)?, declared.clone()),
            Term::Convert(only) => Term::Convert(one(only)?),
            Term::Not(only) => Term::Not(one(only)?),
            Term::Negate(only) => Term::Negate(one(only)?),
            Term::Matches(only, pattern) => Term::Matches(one(only)?, pattern.clone()),
            Term::Compare(operator, left, right) => {
                Term::Compare(*operator, one(left)?, one(right)?)
            }
            Term::Arithmetic(operator, left, right) => {
                Term::Arithmetic(*operator, one(left)?, one(right)?)
            }
            Term::InList { value, list, negated } => {
                Term::InList { value: one(value)?, list: all(list)?, negated: *negated }
            }
            Term::InRange { value, low, high, negated } => Term::InRange {
                value: one(value)?,
                low: one(low)?,
                high: one(high)?,
                negated: *negated,
            },
            Term::Builtin(builtin, arguments) => Term::Builtin(*builtin, all(arguments)?),
            Term::Data(operation, operands) => Term::Data(operation.clone(), all(operands)?),
            Term::Constant(_)
            | Term::Read(..)
            | Term::Member(_)
            | Term::Has(_)
            | Term::Logic(..)
            | Term::If(..)
            | Term::Each(_)
            | Term::Error => self.term.clone(),
        };
        Ok(Self::new(term, self.scalar, self.span))
    }

    fn fold_logic(&self, logic: Logic, left: Self, right: &Self) -> Result<Self, Fault> {
        let decided = || Self::constant(Value::Bool(logic != Logic::And), self.span);
        match left.truth() {
            Some(holds) if holds == (logic == Logic::Or) => return Ok(decided()),
            Some(_) => return right.fold(),
            None => {}
        }
        let right = right.fold_or_keep();
        Ok(match (logic, right.truth()) {
            (Logic::And, Some(true)) | (Logic::Or, Some(false)) => left,
            (Logic::Implies, Some(false)) => left.negated().simplified(),
            (_, Some(_)) if !left.may_fault() => decided(),
            _ => Self { span: self.span, ..Self::logic(logic, left, right) },
        })
    }

    pub fn may_fault(&self) -> bool {
        self.walk().any(Self::is_hazardous)
    }

    /// Whether its own operation can fault, whatever its operands do.
    pub fn is_hazardous(&self) -> bool {
        use DataOperation::{Index, Range, Replace, Unwrap};
        match &self.term {
            Term::Data(operation, _) => matches!(operation, Index | Unwrap | Replace | Range),
            Term::Each(each) => each.gathering == Gathering::Sum,
            _ => self.application().is_some(),
        }
    }

    /// The value of an operation whose operands are all constants.
    fn compute(&self) -> Result<Option<Value>, Fault> {
        let operands = self.operands();
        let Some(values) =
            operands.iter().map(|operand| operand.value()).collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        if let Some(application) = self.application() {
            let [left, right] = application.operands.map(|operand| match operand {
                Operand::Written(written) => {
                    written.value().and_then(Value::word).unwrap_or_default()
                }
                Operand::Word(word) => word,
            });
            let (operation, site) = (application.operation, application.site);
            let word =
                operation.apply(left, right).ok_or(Fault { operation, site, left, right })?;
            return Ok(Some(Value::from_word(self.scalar, word)));
        }
        let holds = match (&self.term, &values[..]) {
            (Term::Has(_), _) => true,
            (Term::Valid(_, declared), [value]) => declared.contains(value),
            (Term::Not(_), [Value::Bool(holds)]) => !holds,
            (Term::Compare(comparison, ..), [left, right]) => comparison.holds(left.compare(right)),
            (Term::InList { negated, .. }, [value, list @ ..]) => list.contains(value) != *negated,
            (Term::InRange { negated, .. }, [value, low, high]) => {
                (low.compare(value).is_le() && value.compare(high).is_le()) != *negated
            }
            (Term::Matches(_, pattern), [Value::String(text)]) => pattern.0.is_match(text),
            (Term::Builtin(builtin, _), _) => return Ok(on_strings(*builtin, &values)),
            (Term::Data(operation, _), _) => return self.operate(operation, &values).map(Some),
            _ => return Ok(None),
        };
        Ok(Some(Value::Bool(holds)))
    }

    /// `open == true` as `open`, and `not not open` too, so that checks read well.
    fn simplified(self) -> Self {
        let is_plain = |operand: &Self| operand.presence().is_none();
        match &self.term {
            Term::Data(operation, operands) => {
                self.looked_into(operation, operands).unwrap_or(self)
            }
            Term::Not(inner) => match &inner.term {
                Term::Not(operand) if is_plain(operand) => (**operand).clone(),
                _ => self,
            },
            Term::Compare(comparison, left, right)
                if comparison.is_equality() && is_plain(left) =>
            {
                match right.truth().map(|holds| holds == (*comparison == Comparison::Equal)) {
                    Some(true) => (**left).clone(),
                    Some(false) => (**left).clone().negated().simplified(),
                    None => self,
                }
            }
            _ => self,
        }
    }
}

/// The value of a built-in function that is not arithmetic.
fn on_strings(builtin: Builtin, values: &[&Value]) -> Option<Value> {
    let text = |at: usize| if let Value::String(text) = values[at] { Some(&**text) } else { None };
    Some(match builtin {
        Builtin::Len => Value::Int(text(0)?.chars().count() as i64),
        Builtin::Contains => Value::Bool(text(0)?.contains(text(1)?)),
        Builtin::StartsWith => Value::Bool(text(0)?.starts_with(text(1)?)),
        Builtin::EndsWith => Value::Bool(text(0)?.ends_with(text(1)?)),
        Builtin::Join => Value::String([text(0)?, text(1)?].concat().into()),
        Builtin::Text => Value::String(values[0].word()?.to_string().into()),
        Builtin::Abs | Builtin::Min | Builtin::Max | Builtin::Sqrt => return None,
    })
}
