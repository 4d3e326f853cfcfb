//! The values that each variable is given room for.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::variables::{Sort, Variable, Variables, as_comparison};
use crate::import::diagram::chart::Chart;
use crate::import::diagram::term::{ListOperation, Term};
use crate::syntax::{Arithmetic, Operator};

/// How many steps a counter may take, or a list grow, if no guard asks for more.
const LEAST_STEPS: i64 = 3;
/// A list is given room for no more items, unless it is written with more.
const MOST_ITEMS: i64 = 32;

impl Variables {
    /// Variables that meet in a comparison or an assignment share the constants that they meet.
    pub fn find_ranges(&mut self, chart: &mut Chart) {
        let mut terms = Vec::new();
        let mut steps = vec![(0_i64, 0_i64); self.0.len()];
        chart.each_assignment(&mut |name, value, span| {
            let Some(index) = self.0.get_index_of(name) else { return };
            let term = as_comparison(name, value);
            let may_grow = self.0[index].sort == Some(Sort::Int) || self.0[index].list.is_some();
            // A copy may be of a counter.
            if may_grow && value.variables().next().is_some() {
                (self.0[index].is_counter, self.0[index].span) = (true, span);
            }
            for part in
                term.parts().filter(|_| self.0[index].is_counter && self.0[index].list.is_none())
            {
                let Term::Binary(Operator::Arithmetic(sign), _, amount) = part else { continue };
                let amount = if let Term::Int(amount) = **amount { amount } else { 1 };
                let amount =
                    if *sign == Arithmetic::Subtract { amount.saturating_neg() } else { amount };
                steps[index] = (steps[index].0.min(amount), steps[index].1.max(amount));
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
            variable.low = low.saturating_add(down);
            variable.high = high.saturating_add(up).max(up.saturating_mul(LEAST_STEPS));
        }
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
