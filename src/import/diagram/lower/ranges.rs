//! The values that each variable is given room for.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::variables::{Sort, Variable, Variables, as_comparison};
use crate::import::diagram::chart::Chart;
use crate::import::diagram::term::{ListOperation, Term};
use crate::syntax::{Arithmetic, Operator};

/// How many steps a counter may take, or a list grow, if no guard asks for more.
const LEAST_STEPS: i64 = 3;
/// Through how many variables in a row a range is passed on, at least.
const LONGEST_CHAIN: usize = 3;
/// A list is given room for no more items, unless it is written with more.
const MOST_ITEMS: i64 = 32;

impl Variables {
    /// Variables that meet in a comparison or an assignment share the constants that they meet.
    pub fn find_ranges(&mut self, chart: &mut Chart) {
        let mut terms = Vec::new();
        // Each variable's largest step down and up, and the sums of all its steps: a test may need them all.
        let [mut steps, mut totals] = [0, 1].map(|_| vec![(0_i64, 0_i64); self.0.len()]);
        chart.each_assignment(&mut |name, value, span| {
            let Some(index) = self.0.get_index_of(name) else { return };
            let term = as_comparison(name, value);
            let variable = &mut self.0[index];
            let is_list = variable.list.is_some();
            // A copy may be of a counter.
            let is_computed = value.variables().any(|read| !is_list || read != name);
            let grows = |part: &Term| match part {
                Term::List(operation, ..) => {
                    matches!(operation, ListOperation::Concatenate | ListOperation::PresentItem)
                }
                _ => false,
            };
            if variable.sort == Some(Sort::Int) && is_computed
                || is_list && value.parts().any(grows)
            {
                (variable.is_counter, variable.span) = (true, span);
            }
            let (down, up) = &mut steps[index];
            for part in value.parts().filter(|_| variable.is_counter && !is_list) {
                let Term::Binary(Operator::Arithmetic(sign), old, amount) = part else { continue };
                let amount = if let Term::Int(amount) = **amount { amount } else { 1 };
                let amount =
                    if *sign == Arithmetic::Subtract { amount.saturating_neg() } else { amount };
                (*down, *up) = (amount.min(*down), amount.max(*up));
                let is_step =
                    matches!(sign, Arithmetic::Add | Arithmetic::Subtract) && part == &*value;
                if is_step && matches!(&**old, Term::Variable(own) if own == name) {
                    let total =
                        if amount < 0 { &mut totals[index].0 } else { &mut totals[index].1 };
                    *total = total.saturating_add(amount);
                }
            }
            terms.push(term);
        });
        chart.each_condition(&mut |term, _, _| terms.push(term.clone()));

        let mut classes = UnionFind::new(self.0.len());
        let mut constants = Vec::new();
        let is_comparison = |part: &&Term| {
            matches!(
                part,
                Term::Binary(Operator::Compare(_), ..) | Term::List(ListOperation::Contains, ..)
            )
        };
        for comparison in terms.iter().flat_map(Term::parts).filter(is_comparison) {
            let mut members = comparison.variables().filter_map(|name| self.0.get_index_of(name));
            let Some(first) = members.next() else { continue };
            members.for_each(|other| _ = classes.union(first, other));
            constants.extend(
                comparison.parts().filter(|part| part.is_constant()).map(|it| (first, it.clone())),
            );
            let roots = self.inputs(comparison).filter_map(|input| root(comparison, input));
            constants.extend(roots.map(|root| (first, Term::Int(root))));
        }
        let mut shared = vec![Variable::default(); self.0.len()];
        for (member, constant) in constants {
            let class = &mut shared[classes.find(member)];
            match &constant {
                Term::Int(value) => {
                    (class.low, class.high) = (class.low.min(*value), class.high.max(*value))
                }
                Term::Text(text) if !class.texts.contains(text) => class.texts.push(text.clone()),
                _ => {}
            }
        }
        for index in 0..self.0.len() {
            let (class, (down, up)) = (classes.find(index), steps[index]);
            steps[class] = (steps[class].0.min(down), steps[class].1.max(up));
        }
        for (index, variable) in self.0.values_mut().enumerate() {
            let class = classes.find(index);
            let (down, up) = match variable {
                Variable { is_tracked: false, .. } => (-1, 1),
                Variable { is_counter: true, .. } => steps[class],
                _ => (0, 0),
            };
            let Variable { low, high, ref texts, .. } = shared[class];
            variable.texts = texts.clone();
            variable.low = low.saturating_add(down.min(totals[index].0));
            variable.high =
                high.saturating_add(up.max(totals[index].1)).max(up.saturating_mul(LEAST_STEPS));
        }
    }

    /// Gives a variable room for whatever is computed for it from others, or that step could not be tested.
    pub fn widen_to_results(&mut self, chart: &mut Chart) {
        for _ in 0..LONGEST_CHAIN {
            chart.each_assignment(&mut |name, value, _| {
                let results = value.parts().filter_map(Term::items).flatten().chain([&*value]);
                let results = results.filter(|result| result.variables().all(|read| read != name));
                for (low, high) in
                    results.filter_map(|result| self.extremes(result)).collect::<Vec<_>>()
                {
                    let variable = &mut self.0[name];
                    (variable.low, variable.high) =
                        (variable.low.min(low), variable.high.max(high));
                }
            });
        }
    }

    /// The least and the greatest value of a number.
    fn extremes(&self, term: &Term) -> Option<(i64, i64)> {
        let values = match term {
            Term::Int(value) => vec![*value],
            Term::Variable(name) if self.sort(term) == Some(Sort::Int) => {
                vec![self.0[name].low, self.0[name].high]
            }
            Term::If(_, then, otherwise) => {
                let [(low, high), (other_low, other_high)] =
                    [self.extremes(then)?, self.extremes(otherwise)?];
                vec![low, high, other_low, other_high]
            }
            Term::Binary(Operator::Arithmetic(sign), left, right)
                if *sign != Arithmetic::Remainder =>
            {
                let [left, right] =
                    [self.extremes(left)?, self.extremes(right)?].map(<[i64; 2]>::from);
                let corners = left.iter().flat_map(|&left| {
                    right.map(|right| Term::arithmetic(*sign, Term::Int(left), Term::Int(right)))
                });
                corners
                    .map(|it| if let Term::Int(value) = it { Some(value) } else { None })
                    .collect::<Option<_>>()?
            }
            _ => return None,
        };
        Some((*values.iter().min()?, *values.iter().max()?))
    }

    /// A list that grows has room for one item more than any length or index that the chart asks about.
    pub fn find_capacities(&mut self, chart: &mut Chart) {
        let (mut written, mut constants) = (FxHashMap::default(), FxHashMap::default());
        chart.each_assignment(&mut |name, value, _| {
            let (largest, amount) = match value {
                Term::Int(amount) => (&mut constants, *amount),
                _ => (
                    &mut written,
                    value.parts().filter_map(Term::items).map(|it| it.len() as i64).sum(),
                ),
            };
            let largest = largest.entry(name.clone()).or_insert(amount);
            *largest = amount.max(*largest);
        });
        let mut asked: FxHashMap<_, i64> = FxHashMap::default();
        chart.each_condition(&mut |term, _, _| {
            for comparison in
                term.parts().filter(|it| matches!(it, Term::Binary(Operator::Compare(_), ..)))
            {
                let amounts = comparison.parts().filter_map(|part| match part {
                    Term::Int(amount) => Some(*amount),
                    Term::Variable(name) => constants.get(name).copied(),
                    _ => None,
                });
                let amount = amounts.max().unwrap_or(0);
                let lengths = comparison
                    .parts()
                    .filter(|it| matches!(it, Term::List(ListOperation::Length, ..)));
                for list in lengths.flat_map(Term::variables) {
                    let largest = asked.entry(list.clone()).or_default();
                    *largest = amount.max(*largest);
                }
            }
        });
        for (name, variable) in &mut self.0 {
            let Some(list) = &mut variable.list else { continue };
            let [written, asked] =
                [&written, &asked].map(|largest| largest.get(name).copied().unwrap_or(0));
            list.capacity = match variable.is_counter {
                true => asked.saturating_add(1).clamp(LEAST_STEPS, MOST_ITEMS).max(written + 1),
                false => written.max(1),
            };
        }
    }
}

/// Where the sides of a comparison meet as one variable runs and the others are zero, if they are lines.
fn root(comparison: &Term, variable: &str) -> Option<i64> {
    let Term::Binary(_, left, right) = comparison else { return None };
    let subtract = Operator::Arithmetic(Arithmetic::Subtract);
    let difference = Term::Binary(subtract, left.clone(), right.clone());
    let [Term::Int(at_zero), Term::Int(at_one)] = [0, 1].map(|value| {
        difference.replaced(&mut |leaf| match leaf {
            Term::Variable(name) => Some(Term::Int(if name == variable { value } else { 0 })),
            _ => None,
        })
    }) else {
        return None;
    };
    at_zero.checked_div(at_zero.checked_sub(at_one)?)
}
