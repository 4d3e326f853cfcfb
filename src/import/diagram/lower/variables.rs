//! Gives a chart's variables types, and finds those whose values it does not give.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lists::List;
use crate::diagnostic::Span;
use crate::import::diagram::BECOMES_INPUT;
use crate::import::diagram::chart::{Chart, Edge, Effect, Touched};
use crate::import::diagram::script::unscoped;
use crate::import::diagram::term::{ListOperation, Term};
use crate::syntax::{Arithmetic, Comparison, Operator};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Bool,
    Int,
    Text,
}

#[derive(Clone, Default)]
pub(super) struct Variable {
    /// For a list, this and the range are those of its items.
    pub sort: Option<Sort>,
    pub list: Option<List>,
    /// Whether the chart gives its value at all times. If not, it is an input.
    pub is_tracked: bool,
    /// Whether it is an input although the chart assigns it, since something else must change it too.
    pub is_released: bool,
    /// Whether it is computed, so that it may run past any range.
    pub is_counter: bool,
    pub low: i64,
    pub high: i64,
    pub texts: Vec<String>,
    pub span: Span,
}

impl Variable {
    pub fn first_value(&self) -> Term {
        match self.sort {
            _ if self.list.is_some() => Term::list(ListOperation::Literal, Vec::new(), ""),
            Some(Sort::Int) => Term::Int(0),
            Some(Sort::Text) => Term::Text(String::new()),
            _ => Term::Bool(false),
        }
    }
}

#[derive(Default)]
pub(super) struct Variables(pub IndexMap<String, Variable>);

/// Afterwards every term is well typed, and only tracked variables are assigned, from each other.
pub(super) fn settle(chart: &mut Chart) -> Variables {
    let (mut variables, mut released) = (Variables::default(), FxHashSet::default());
    // Each round finds a name that is no variable, or a variable that is an input after all.
    loop {
        variables.0.clear();
        variables.find_lists(chart);
        variables.infer_sorts(chart);
        if variables.spell_out_variants(chart) {
            continue;
        }
        variables.0.values_mut().for_each(|variable| _ = variable.sort.get_or_insert(Sort::Int));
        variables.find_tracked(chart, &released);
        let stuck = variables.stuck(chart);
        if stuck.is_empty() && !variables.has_unknown_list() {
            break;
        }
        released.extend(stuck);
        variables.find_tracked(chart, &released);
    }
    chart.each_condition(&mut |term, text, span| {
        *term = variables.typed(term, Sort::Bool).unwrap_or_else(|| {
            let unknown = Variable { sort: Some(Sort::Bool), span, ..Variable::default() };
            let name = format!("({text})");
            variables.0.entry(name.clone()).or_insert(unknown);
            Term::Variable(name)
        });
    });
    variables.find_ranges(chart);
    variables.widen_to_results(chart);
    variables.find_capacities(chart);
    variables.report(chart);
    variables
}

/// The comparison that holds after an assignment.
pub(super) fn as_comparison(name: &str, value: &Term) -> Term {
    let [name, value] = [Term::Variable(name.to_owned()), value.clone()].map(Box::new);
    Term::Binary(Operator::Compare(Comparison::Equal), name, value)
}

/// The objects that a variable such as `user.home.floor` is a field of.
fn wholes(variable: &str) -> impl Iterator<Item = &str> {
    variable.match_indices('.').map(|(end, _)| &variable[..end])
}

impl Variables {
    pub fn inputs<'a>(&self, term: &'a Term) -> impl Iterator<Item = &'a String> {
        term.variables().filter(|name| !self.0[*name].is_tracked)
    }

    /// Whether an edge's guard reads an input.
    pub fn are_needed_by(&self, edge: &Edge) -> bool {
        edge.guard.as_ref().is_some_and(|guard| self.inputs(&guard.term).next().is_some())
    }

    fn infer_sorts(&mut self, chart: &mut Chart) {
        let mut terms = Vec::new();
        chart.each_assignment(&mut |name, value, span| {
            terms.push((as_comparison(name, value), span))
        });
        chart.each_condition(&mut |term, _, span| terms.push((term.clone(), span)));
        for (term, span) in &terms {
            for name in term.variables() {
                self.0
                    .entry(name.clone())
                    .or_insert(Variable { span: *span, ..Variable::default() });
            }
        }
        // A number may stand as a condition, so being one is the weakest evidence.
        for of_conditions in [None, Some(Sort::Bool)] {
            let mut known = usize::MAX;
            while std::mem::replace(&mut known, self.count_known()) != known {
                terms
                    .iter()
                    .for_each(|(term, _)| _ = self.infer(term, of_conditions, of_conditions));
            }
        }
    }

    /// In `mode == AUTO`, where nothing shows that these are numbers, `AUTO` is a value of `mode`.
    /// Says whether there was any such name.
    fn spell_out_variants(&self, chart: &mut Chart) -> bool {
        let (mut terms, mut assigned) = (Vec::new(), FxHashSet::default());
        chart.each_assignment(&mut |name, value, _| {
            assigned.insert(name.clone());
            terms.push(as_comparison(name, value));
        });
        chart.each_condition(&mut |term, _, _| terms.push(term.clone()));
        let is_variant = |name: &String| {
            let last = unscoped(name).rsplit('.').next().unwrap_or_default();
            let is_capital = |letter: char| matches!(letter, 'A'..='Z' | '0'..='9' | '_');
            last.chars().all(is_capital) && self.0[name].sort.is_none() && !assigned.contains(name)
        };
        let variants =
            terms.iter().flat_map(Term::parts).filter_map(|part| match part.operands()[..] {
                [Term::Variable(left), Term::Variable(right)]
                    if is_variant(left) != is_variant(right) =>
                {
                    Some(if is_variant(left) { left } else { right })
                }
                _ => None,
            });
        let variants: FxHashSet<_> = variants.collect();
        if !variants.is_empty() {
            chart.replace_terms(&mut |leaf| match leaf {
                Term::Variable(name) if variants.contains(name) => {
                    Some(Term::Text(unscoped(name).to_owned()))
                }
                _ => None,
            });
        }
        !variants.is_empty()
    }

    fn count_known(&self) -> usize {
        self.0.values().filter(|variable| variable.sort.is_some()).count()
    }

    fn infer(
        &mut self,
        term: &Term,
        wanted: Option<Sort>,
        of_conditions: Option<Sort>,
    ) -> Option<Sort> {
        let mut alike = |[first, second]: [&Term; 2], wanted: Option<Sort>| {
            let sort = self.infer(first, wanted, of_conditions).or(wanted);
            let sort = self.infer(second, sort, of_conditions).or(sort);
            if let Term::Variable(_) | Term::List(..) = first {
                self.infer(first, sort, of_conditions);
            }
            sort
        };
        match term {
            Term::Bool(_) | Term::In(_) => Some(Sort::Bool),
            Term::Int(_) => Some(Sort::Int),
            Term::Text(_) => Some(Sort::Text),
            Term::Variable(name) => {
                let sort = &mut self.0[name].sort;
                *sort = sort.or(wanted);
                *sort
            }
            Term::Binary(Operator::Compare(comparison), left, right) => {
                alike([left, right], (!comparison.is_equality()).then_some(Sort::Int));
                Some(Sort::Bool)
            }
            Term::Binary(Operator::Arithmetic(_), left, right) => {
                alike([left, right], Some(Sort::Int))
            }
            Term::If(condition, then, otherwise) => {
                let sort = alike([then, otherwise], wanted);
                self.infer(condition, of_conditions, of_conditions);
                sort
            }
            Term::List(operation, operands, _) => match (operation, &operands[..]) {
                (ListOperation::Literal, items) => items
                    .iter()
                    .fold(wanted, |sort, item| self.infer(item, sort, of_conditions).or(sort)),
                (ListOperation::Contains, [list, item]) => {
                    alike([list, item], None);
                    Some(Sort::Bool)
                }
                (ListOperation::Concatenate, [first, second]) => alike([first, second], wanted),
                (ListOperation::Replace, [list, _, item]) => alike([list, item], wanted),
                (_, [list, index]) => {
                    self.infer(index, Some(Sort::Int), of_conditions);
                    self.infer(list, wanted, of_conditions)
                }
                _ => Some(Sort::Int),
            },
            Term::Not(_) | Term::Binary(..) => {
                for operand in term.operands() {
                    self.infer(operand, of_conditions, of_conditions);
                }
                Some(Sort::Bool)
            }
        }
    }

    /// The term as one of the sort `wanted`, where a number as a condition is tested against zero.
    pub fn typed(&self, term: &Term, wanted: Sort) -> Option<Term> {
        if let Some(checked) = self.with_indexes_checked(term).filter(|_| wanted == Sort::Bool) {
            return self.typed(&checked, wanted);
        }
        let own = self.sort(term)?;
        let part = |term: &Term, sort| self.typed(term, sort).map(Box::new);
        let typed = match term {
            Term::Not(operand) => self.typed(operand, Sort::Bool)?.negated(),
            Term::Binary(operator, left, right) => {
                let sort = match operator {
                    Operator::Logic(_) => Sort::Bool,
                    Operator::Compare(comparison) if comparison.is_equality() => {
                        self.sort(left).filter(|&sort| self.sort(right) == Some(sort))?
                    }
                    // A script goes on after a division by zero, and a machine does not.
                    Operator::Arithmetic(Arithmetic::Remainder)
                        if **right == Term::Int(0) || self.inputs(right).next().is_some() =>
                    {
                        return None;
                    }
                    _ => Sort::Int,
                };
                Term::Binary(*operator, part(left, sort)?, part(right, sort)?)
            }
            Term::If(condition, then, otherwise) => {
                Term::If(part(condition, Sort::Bool)?, part(then, own)?, part(otherwise, own)?)
            }
            Term::List(operation, operands, _) => self.typed_query(*operation, operands)?,
            leaf => leaf.clone(),
        };
        match (own, wanted) {
            (Sort::Int, Sort::Bool) => {
                Some(Term::binary(Operator::Compare(Comparison::NotEqual), typed, Term::Int(0)))
            }
            _ => (own == wanted).then_some(typed),
        }
    }

    /// None for a list.
    pub fn sort(&self, term: &Term) -> Option<Sort> {
        match term {
            Term::Int(_) | Term::Binary(Operator::Arithmetic(_), ..) => Some(Sort::Int),
            Term::Text(_) => Some(Sort::Text),
            Term::Variable(name) => self.0[name].sort.filter(|_| self.0[name].list.is_none()),
            Term::List(operation, operands, _) => match operation {
                ListOperation::Length => Some(Sort::Int),
                ListOperation::Contains => Some(Sort::Bool),
                ListOperation::Item | ListOperation::PresentItem => self.item_sort(&operands[0]),
                _ => None,
            },
            Term::If(_, then, _) => self.sort(then),
            _ => Some(Sort::Bool),
        }
    }

    /// One assignment that cannot be followed makes a variable unknown, and with it all that are
    /// computed from it. To keep its other assignments would be to predict wrong values.
    fn find_tracked(&mut self, chart: &mut Chart, released: &FxHashSet<String>) {
        self.0
            .iter_mut()
            .for_each(|(name, variable)| variable.is_released = released.contains(name));
        let mut assigned = FxHashSet::default();
        chart.each_assignment(&mut |name, _, _| {
            self.0[name].is_tracked = !released.contains(name);
            assigned.insert(name.clone());
        });
        let mut fields: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for field in &assigned {
            for whole in wholes(field) {
                fields.entry(whole).or_default().push(field.as_str());
                // One that is assigned both as a whole and by its fields is known as neither.
                if assigned.contains(whole) {
                    (self.0[whole].is_tracked, self.0[field].is_tracked) = (false, false);
                }
            }
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            chart.each_statement(&mut |statement| {
                if let Effect::Assign(name, value) = &mut statement.effect {
                    match self.typed_value(name, value) {
                        Some(typed) => *value = typed,
                        None => {
                            // Two names for one list or object would both see its changes.
                            let is_copy = matches!(value, Term::Variable(_));
                            let named = value.variables().filter(|_| is_copy).cloned().collect();
                            statement.effect =
                                Effect::Opaque(Touched { assigned: vec![name.clone()], named });
                        }
                    }
                }
                let Effect::Opaque(Touched { assigned, named }) = &statement.effect else { return };
                let is_list = |name: &&str| self.0.get(*name).is_some_and(|it| it.list.is_some());
                let passed = named.iter().filter(|name| !name.ends_with(".length"));
                let lists =
                    passed.flat_map(|name| wholes(name).chain([name.as_str()])).filter(is_list);
                let inner =
                    assigned.iter().chain(named).filter_map(|name| fields.get(name.as_str()));
                let own = assigned.iter().flat_map(|name| wholes(name).chain([name.as_str()]));
                let changed: Vec<_> = own.chain(lists).chain(inner.flatten().copied()).collect();
                for name in changed {
                    let variable = self.0.get_mut(name);
                    has_changed |=
                        variable.is_some_and(|found| std::mem::take(&mut found.is_tracked));
                }
            });
        }
    }

    /// The value as one for the variable, if both are known.
    fn typed_value(&self, name: &str, value: &Term) -> Option<Term> {
        let variable = &self.0[name];
        let sort =
            variable.sort.filter(|_| variable.is_tracked && self.inputs(value).next().is_none())?;
        match (&variable.list, value) {
            (Some(_), Term::Variable(_)) => None,
            (Some(_), _) => self.typed_list(value, sort),
            (None, _) => self.typed(value, sort).filter(|_| self.sort(value) == Some(sort)),
        }
    }

    fn report(&self, chart: &mut Chart) {
        let mut opaque = Vec::new();
        chart.each_statement(&mut |statement| {
            if matches!(statement.effect, Effect::Opaque(_)) {
                opaque.push((statement.span, shortened(&statement.text)));
            }
        });
        opaque.dedup();
        for (span, text) in opaque {
            let hint = "to test its effect, add an `expect` to the imported spec";
            chart.leave_out(span, format!("`{text}` is kept only as a comment"), hint);
        }
        let mut inputs = IndexMap::new();
        chart.each_condition(&mut |term, _, span| {
            self.inputs(term).for_each(|name| _ = inputs.entry(name.clone()).or_insert(span));
        });
        for (name, span) in inputs {
            let (is_released, name) = (self.0[&name].is_released, shortened(unscoped(&name)));
            let message = match is_released {
                true => format!(
                    "the diagram sets `{name}`, but never so that a guard on it turns, so it becomes an input"
                ),
                false => format!(
                    "the diagram does not give the value of `{name}`, so it becomes an input"
                ),
            };
            let hint = "have the driver bring about the value that each call is given";
            chart.warnings.push(BECOMES_INPUT.at(span, message).hint(hint));
        }
    }
}

fn shortened(code: &str) -> String {
    const LONGEST: usize = 60;
    let line = code.lines().next().unwrap_or_default();
    let kept: String = line.chars().take(LONGEST).collect();
    if kept.len() < code.len() { kept + "…" } else { kept }
}
