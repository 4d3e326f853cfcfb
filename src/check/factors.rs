//! `factors` blocks: the factors, their levels, and what is asked of the rows.

use super::definition::{BAD_TYPE, MISPLACED, OUTSIDE_TYPE};
use super::environment::{Environment, Local};
use super::levels::representatives;
use super::{Checker, header};
use crate::diagnostic::{Code, Span, counted};
use crate::model::{
    ActionId, Domain, Factor, Factors, Group, Header, Include, Level, Place, Scalar, Term, Type,
    Value,
};
use crate::options::{Design, Strength};
use crate::syntax::{self, Argument, ExpressionKind, FactorsMember, Logic, Name, Node, Operator};

const BAD_STRENGTH: Code = Code::error("E0214");

impl Checker<'_> {
    pub(super) fn check_factors(
        &mut self,
        header: Header,
        action: Option<&Name>,
        members: &[Node<FactorsMember>],
    ) {
        let action = match action.map(|name| self.resolve_action(name)) {
            Some(None) => return,
            resolved => resolved.flatten(),
        };
        let factors = self.factors(action, members);
        if factors.is_empty() {
            self.report_incomplete(
                header.span,
                "there are no factors here",
                "add `factor NAME: [values]`, or name an action that has inputs with `for`",
            );
            return;
        }
        let mut environment = Environment::new("a `require`");
        for (index, factor) in factors.iter().enumerate() {
            // Constraints may name invalid values and other spellings without a warning.
            let spellings = factor.levels.iter().flat_map(|level| level.spellings.iter().cloned());
            let mut declared = factor.declared.clone();
            if let (Domain::List(values), [_, ..]) = (&declared.domain, &factor.levels[..]) {
                let all: indexmap::IndexSet<_> = values.iter().cloned().chain(spellings).collect();
                declared.domain = Domain::List(all.into_iter().collect());
            }
            let mut local =
                Local::new("factor", &factor.header, Place::Input(index), &factor.declared);
            local.compared = declared;
            local.is_readable =
                !factor.levels.is_empty() || factor.declared.scalar == Scalar::Error;
            environment.add(local);
        }
        let requires =
            action.map(|action| self.inherited_requires(action, &factors)).unwrap_or_default();
        let strength = Strength::Of(2);
        let mut block = Factors {
            header,
            action,
            factors,
            requires,
            strength,
            groups: Vec::new(),
            includes: Vec::new(),
            design: Design::Covering,
        };
        let mut seen = Vec::new();
        for member in members {
            match &member.kind {
                FactorsMember::Factor { .. } => {}
                FactorsMember::Require(condition) => {
                    block.requires.push(self.condition(condition, &mut environment))
                }
                FactorsMember::Strength { value, factors } if factors.is_empty() => {
                    self.require_once("strength", member.span, &mut seen);
                    block.strength =
                        self.strength(value, block.factors.len()).unwrap_or(block.strength);
                }
                FactorsMember::Strength { value, factors: names } => {
                    self.require_distinct("the factor", names);
                    let factors = names
                        .iter()
                        .filter_map(|name| self.resolve_factor(&block.factors, name))
                        .collect();
                    let strength = match self.strength(value, names.len()) {
                        Some(Strength::Of(strength)) => strength,
                        _ => names.len(),
                    };
                    block.groups.push(Group { strength, factors, span: member.span });
                }
                FactorsMember::Include(arguments) => {
                    self.require_distinct(
                        "the factor",
                        arguments.iter().map(|argument| &argument.name),
                    );
                    let (levels, values) = arguments
                        .iter()
                        .filter_map(|argument| self.included(&mut block.factors, argument))
                        .collect();
                    block.includes.push(Include { levels, values, span: member.span });
                }
                FactorsMember::Design(name) => {
                    self.require_once("design", member.span, &mut seen);
                    block.design = self.word("design", name).unwrap_or(block.design);
                }
            }
        }
        put_valid_levels_first(&mut block);
        self.model.factors.push(block);
    }

    fn factors(
        &mut self,
        action: Option<ActionId>,
        members: &[Node<FactorsMember>],
    ) -> Vec<Factor> {
        let inputs = action.map(|action| self.model[action].inputs.clone()).unwrap_or_default();
        let mut narrowed = vec![None; inputs.len()];
        let (mut factors, mut names) = (Vec::new(), Vec::new());
        for member in members {
            let FactorsMember::Factor { name, declared, invalid } = &member.kind else { continue };
            names.push(name);
            let input = inputs.iter().position(|input| input.header.name == name.text);
            match (action, input) {
                (None, _) => {
                    factors.push(self.factor(header(name, member), declared, invalid, None))
                }
                (_, Some(index)) => {
                    self.mention(name.span, inputs[index].header.span);
                    narrowed[index] = Some(self.factor(
                        header(name, member),
                        declared,
                        invalid,
                        Some(&inputs[index].declared),
                    ));
                }
                (_, None) => self.report_unknown(
                    "input",
                    name,
                    inputs.iter().map(|input| input.header.name.as_str()),
                ),
            }
        }
        self.require_distinct("the factor", names);
        for (input, narrowed) in inputs.into_iter().zip(narrowed) {
            factors.push(narrowed.unwrap_or_else(|| {
                let values = match (representatives(&input.declared), &input.default) {
                    (_, Some(default)) if default.value().is_none() => Vec::new(),
                    (Some(values), _) => values,
                    (None, Some(default)) => default.value().into_iter().cloned().collect(),
                    (None, None) => {
                        self.report_endless(&input.header, &input.declared, input.header.span);
                        vec![input.declared.first()]
                    }
                };
                Factor {
                    header: input.header,
                    declared: input.declared,
                    levels: values.into_iter().map(valid_level).collect(),
                }
            }));
        }
        factors
    }

    /// An action's constraints, without those on earlier outputs alone, which no row can change.
    fn inherited_requires(
        &mut self,
        action: ActionId,
        factors: &[Factor],
    ) -> Vec<crate::model::Expression> {
        let unvaried = |place| match place {
            Place::Input(input) => Some(&factors[input]).filter(|factor| factor.levels.is_empty()),
            _ => None,
        };
        let mut kept = Vec::new();
        for require in self.model[action].requires.clone() {
            let is_split = require.places().any(|place| unvaried(place).is_some());
            for part in if is_split { require.conjuncts() } else { vec![&require] } {
                match part.places().find_map(unvaried) {
                    None => kept.push(part.clone()),
                    Some(factor) if part.places().any(|place| unvaried(place).is_none()) => {
                        self.report_unvaried(factor, part.span);
                    }
                    Some(_) => {}
                }
            }
        }
        kept
    }

    /// A factor with no levels and no type has been reported already.
    fn report_unvaried(&mut self, factor: &Factor, span: Span) {
        if factor.levels.is_empty() && factor.declared.scalar != Scalar::Error {
            let name = &factor.header.name;
            let problem = MISPLACED
                .at(span, format!("`{name}` comes from an earlier call, so it is not varied"));
            self.report(
                problem.hint(format!(
                    "in the `factors` block, give it levels: `factor {name}: [a, b]`"
                )),
            );
        }
    }

    fn report_endless(&mut self, factor: &Header, declared: &Type, span: Span) {
        if declared.scalar != Scalar::Error {
            let problem = BAD_TYPE.at(
                span,
                format!(
                    "`{}` has no levels to combine: it may be any `{}`",
                    factor.name,
                    declared.scalar.name(&self.model)
                ),
            );
            self.report(problem.hint(format!(
                "in the `factors` block, list some: `factor {}: [a, b]`",
                factor.name
            )));
        }
    }

    /// `input` is the type that the factor narrows, if it is an action's input.
    fn factor(
        &mut self,
        header: Header,
        written: &syntax::Type,
        invalid: &[syntax::Expression],
        input: Option<&Type>,
    ) -> Factor {
        let scalar = input.map(|input| input.scalar);
        let (declared, mut levels) = match written {
            syntax::Type::List { values, span } => {
                self.listed_levels(values, scalar, *span).unwrap_or((Type::ERROR, Vec::new()))
            }
            _ => {
                let declared = self.resolve_type(written);
                let values = representatives(&declared).unwrap_or_else(|| {
                    self.report_endless(&header, &declared, written.span());
                    Vec::new()
                });
                let widened = |value| {
                    let typed = crate::model::Expression::constant(value, written.span());
                    self.coerce(typed, scalar.unwrap_or(declared.scalar)).value().cloned()
                };
                let values: Vec<_> =
                    values.into_iter().map(widened).collect::<Option<_>>().unwrap_or_default();
                let declared = match values.first().map(Value::scalar) {
                    Some(scalar) if scalar == declared.scalar => declared,
                    Some(scalar) => widened_type(&declared, scalar, &values, written.span()),
                    None => Type::ERROR,
                };
                (declared, values.into_iter().map(valid_level).collect())
            }
        };
        if let Some(input) = input {
            let mut values = levels.iter().flat_map(|level| &level.spellings);
            values.all(|value| self.require_member(value, input, written.span()));
        }
        for level in invalid {
            let mut spellings = Vec::new();
            for spelling in alternatives(level) {
                let typed =
                    self.input_value(spelling, declared.scalar, &mut Environment::new("a level"));
                let Some(value) = typed.value() else { continue };
                if declared.contains(value)
                    || levels.iter().any(|level| level.spellings.contains(value))
                {
                    let problem = OUTSIDE_TYPE.at(
                        spelling.span,
                        format!("{} is already a value of this factor", value.spell(&self.model)),
                    );
                    self.report(problem.hint("remove it from one of the lists"));
                }
                spellings.push(value.clone());
            }
            levels.push(Level { spellings, is_invalid: true });
        }
        Factor { header, declared, levels }
    }

    fn listed_levels(
        &mut self,
        written: &[syntax::Expression],
        scalar: Option<Scalar>,
        span: Span,
    ) -> Option<(Type, Vec<Level>)> {
        let groups: Vec<_> = written.iter().map(alternatives).collect();
        let declared = self.list_type(&groups.concat(), scalar, span)?;
        let mut values = declared.values(usize::MAX)?.into_iter();
        let levels = groups.iter().map(|group| Level {
            spellings: values.by_ref().take(group.len()).collect(),
            is_invalid: false,
        });
        Some((declared, levels.collect()))
    }

    fn strength(&mut self, written: &syntax::Expression, factors: usize) -> Option<Strength> {
        if matches!(&written.kind, ExpressionKind::Name(name) if name.text == "all") {
            return Some(Strength::All);
        }
        let strength = self.at_least(1, written, Scalar::Int)? as usize;
        if strength > factors {
            let problem = BAD_STRENGTH.at(
                written.span,
                format!("strength {strength} is more than the {} here", counted(factors, "factor")),
            );
            self.report(problem.fix("for every combination, write `all`", written.span, "all"));
        }
        Some(Strength::Of(strength))
    }

    fn resolve_factor(&mut self, factors: &[Factor], name: &Name) -> Option<usize> {
        let Some(index) = factors.iter().position(|factor| factor.header.name == name.text) else {
            self.report_unknown(
                "factor",
                name,
                factors.iter().map(|factor| factor.header.name.as_str()),
            );
            return None;
        };
        let factor = &factors[index];
        self.mention(name.span, factor.header.span);
        self.report_unvaried(factor, name.span);
        Some(index)
    }

    fn included(
        &mut self,
        factors: &mut [Factor],
        argument: &Argument,
    ) -> Option<((usize, usize), Value)> {
        let index = self.resolve_factor(factors, &argument.name)?;
        let Factor { declared, levels, .. } = &mut factors[index];
        let value = self
            .input_value(&argument.value, declared.scalar, &mut Environment::new("a level"))
            .value()?
            .clone();
        if let Some(level) = levels.iter().position(|level| level.spellings.contains(&value)) {
            return Some(((index, level), value));
        }
        if !self.require_member(&value, declared, argument.value.span) {
            return None;
        }
        // Earlier includes hold indices of invalid levels, so a new level goes last and is moved up afterwards.
        levels.push(valid_level(value.clone()));
        Some(((index, levels.len() - 1), value))
    }
}

/// A type of numbers as one of a wider scalar. `levels` have that scalar already.
fn widened_type(declared: &Type, scalar: Scalar, levels: &[Value], span: Span) -> Type {
    const MOST_LISTED: usize = 1024;
    let widen = |value: Value| {
        let narrow = Box::new(crate::model::Expression::constant(value, span));
        let wide = crate::model::Expression::new(Term::Convert(narrow), scalar, span);
        wide.fold().ok()?.value().cloned()
    };
    let listed = declared.values(MOST_LISTED).and_then(|all| all.into_iter().map(widen).collect());
    let domain = match (listed, levels) {
        (Some(values), _) => Domain::List(values),
        (None, &[Value::Float(low), .., Value::Float(high)]) => {
            Domain::Interval { low: f64::from_bits(low), high: f64::from_bits(high) }
        }
        (
            None,
            [
                Value::Decimal { units: low, .. },
                Value::Decimal { units: second, .. },
                ..,
                Value::Decimal { units: high, .. },
            ],
        ) => Domain::Range { low: *low, high: *high, step: second - low },
        _ => Domain::List(levels.into()),
    };
    Type { scalar, domain }
}

fn valid_level(value: Value) -> Level {
    Level { spellings: vec![value], is_invalid: false }
}

/// The spellings of `"a" or "b"`.
fn alternatives(level: &syntax::Expression) -> Vec<&syntax::Expression> {
    match &level.kind {
        ExpressionKind::Binary(Operator::Logic(Logic::Or), left, right) => {
            [alternatives(left), alternatives(right)].concat()
        }
        ExpressionKind::Group(inner) => alternatives(inner),
        _ => vec![level],
    }
}

/// Moves the levels that `include` lines added ahead of the invalid ones.
fn put_valid_levels_first(block: &mut Factors) {
    for (factor, level) in block.includes.iter_mut().flat_map(|include| &mut include.levels) {
        let levels = &block.factors[*factor].levels;
        let is_invalid = levels[*level].is_invalid;
        let ahead =
            |(index, other): &(usize, &Level)| (other.is_invalid, *index) < (is_invalid, *level);
        *level = levels.iter().enumerate().filter(ahead).count();
    }
    block.factors.iter_mut().for_each(|factor| factor.levels.sort_by_key(|level| level.is_invalid));
}
