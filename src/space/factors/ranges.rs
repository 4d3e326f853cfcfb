//! A block's constraints over its factors' whole ranges, where a few levels stand for each.
//!
//! With `a + b + c == 100`, no level of `c` may suit `a: 10, b: 10`, and yet `c: 80` does.

use indexmap::IndexMap;

use super::{Choice, Verdict, spell_values};
use crate::diagnostic::{Diagnostic, Span};
use crate::engine::interpret;
use crate::model::{Domain, Expression, Factor, Factors, Job, Place, Scalar, Type, Value};
use crate::solve::{Answer, Literal};
use crate::space::Inquiry;

/// What all questions about a block may cost, in the solver's budgets for one.
const HARD_QUESTIONS: u64 = 40;

pub(crate) struct Ranges<'a> {
    job: Job<'a>,
    block: &'a Factors,
    /// The factors that a constraint reads and that have values which are no level.
    pub cut: Vec<usize>,
    read: rustc_hash::FxHashSet<Place>,
    /// For the rows with each invalid level, or with none.
    cases: IndexMap<Option<Choice>, Case>,
    /// What the questions may still cost, once one has been asked.
    allowance: Option<u64>,
}

struct Case {
    inquiry: Inquiry,
    /// For each `require`.
    holds: Vec<Literal>,
    is_legal: Literal,
}

/// A value for each factor that has levels.
pub(crate) type Values = Vec<Option<Value>>;

impl Factor {
    /// Whether its levels are only some of the values of its type.
    pub(crate) fn is_cut(&self) -> bool {
        let valid = self.levels.iter().filter(|level| !level.is_invalid);
        let listed: usize = valid.map(|level| level.spellings.len()).sum();
        listed > 0 && self.declared.count().is_none_or(|count| count > listed as u128)
    }

    /// What a `require` sees of its valid levels.
    pub(crate) fn valid_values(&self) -> impl Iterator<Item = &Value> {
        self.levels.iter().filter(|level| !level.is_invalid).map(|level| &level.spellings[0])
    }
}

impl<'a> Ranges<'a> {
    /// `None` if the levels are all that the constraints could see.
    pub fn new(job: Job<'a>, block: &'a Factors) -> Option<Self> {
        let mut cut: Vec<_> =
            (0..block.factors.len()).filter(|&it| block.factors[it].is_cut()).collect();
        cut.first()?;
        let read: rustc_hash::FxHashSet<_> =
            block.requires.iter().flat_map(Expression::places).collect();
        cut.retain(|&factor| read.contains(&Place::Input(factor)));
        (!cut.is_empty()).then(|| Self {
            job,
            block,
            cut,
            read,
            cases: IndexMap::new(),
            allowance: None,
        })
    }

    /// Whether a constraint reads the factor.
    pub fn reads(&self, factor: usize) -> bool {
        self.read.contains(&Place::Input(factor))
    }

    /// Whether some legal row holds these valid levels, and no invalid one but this.
    pub fn admits(&mut self, invalid: Option<Choice>, choices: &[Choice]) -> Verdict<()> {
        let mut allowance = self.allowance;
        let (case, assumed) = self.assume(invalid, choices);
        let solver = &mut case.inquiry.solver;
        let left = allowance.get_or_insert(HARD_QUESTIONS * solver.budget);
        let answer = solver.solve_within(&[assumed, case.is_legal], left);
        self.allowance = allowance;
        match answer {
            Answer::Witness(_) => Verdict::Possible(()),
            Answer::None(_) => Verdict::Impossible,
            Answer::Unknown => Verdict::Unknown,
        }
    }

    /// Such a row, with as few values that are no level as it takes.
    pub fn row(&mut self, invalid: Option<Choice>, choices: &[Choice]) -> Option<Values> {
        let (block, cut) = (self.block, self.cut.clone());
        let (Case { inquiry, is_legal, .. }, assumed) = self.assume(invalid, choices);
        let is_level = |factor: usize| {
            let levels = block.factors[factor].valid_values();
            let each: Vec<_> =
                levels.map(|value| inquiry.equals(Place::Input(factor), value)).collect();
            inquiry.solver.any(each)
        };
        let wishes: Vec<_> = cut.into_iter().map(is_level).collect();
        let Answer::Witness(witness) = inquiry.solve_wishing(&[assumed, *is_legal], &wishes) else {
            return None;
        };
        let value = |(index, factor): (usize, &Factor)| {
            let chosen = choices.iter().chain(&invalid).find(|&&(of, _)| of == index);
            let level = factor.levels.get(chosen.map_or(0, |&(_, level)| level as usize))?;
            inquiry.value(Place::Input(index), &witness).or(Some(level.spellings[0].clone()))
        };
        Some(block.factors.iter().enumerate().map(value).collect())
    }

    /// Where the constraints stand that rule out every such row.
    pub fn blame(&mut self, invalid: Option<Choice>, choices: &[Choice]) -> Vec<Span> {
        let requires = &self.block.requires;
        let (case, assumed) = self.assume(invalid, choices);
        let needed = case.inquiry.solver.minimal_core(&[&case.holds[..], &[assumed]].concat());
        needed.into_iter().filter_map(|at| Some(requires.get(at)?.span)).collect()
    }

    /// A fault of a constraint, in a row of valid values that no other constraint refuses.
    pub fn fault(&mut self) -> Verdict<Diagnostic> {
        let (Job { model, .. }, block) = (self.job, self.block);
        let Case { inquiry, holds, .. } = self.case(None);
        let faults: Vec<_> = block.requires.iter().map(|require| inquiry.faults(require)).collect();
        let mut wanted =
            vec![inquiry.solver.any(faults.iter().copied()), inquiry.solver.no_float_overflow];
        wanted.extend(
            holds.iter().zip(faults).map(|(&holds, faults)| inquiry.solver.any([holds, faults])),
        );
        // An overflow that needs a large `Int` is no mistake, but any other fault is one.
        let modest = inquiry.is_modest();
        if !modest.is_empty() {
            let nodes: Vec<_> = block.requires.iter().map(|it| inquiry.node(it)).collect();
            let mut counts = vec![inquiry.solver.all(modest)];
            counts.extend(nodes.iter().map(|node| inquiry.solver.is_undefined(node)));
            wanted.push(inquiry.solver.any(counts));
        }
        let witness = match inquiry.solver.solve(&wanted) {
            Answer::Witness(witness) => witness,
            Answer::None(_) => return Verdict::Impossible,
            Answer::Unknown => return Verdict::Unknown,
        };
        let found = block.requires.iter().find_map(|require| {
            let fault = interpret(&inquiry.node(require), &witness, &inquiry.solver.texts).err()?;
            let read = (0..block.factors.len())
                .filter(|&factor| require.places().any(|place| place == Place::Input(factor)))
                .filter_map(|factor| {
                    Some((factor, inquiry.value(Place::Input(factor), &witness)?))
                });
            let row = spell_values(model, block, read);
            Some(fault.diagnostic(model).note(format!("in a row with {row}")))
        });
        found.map_or(Verdict::Unknown, Verdict::Possible)
    }

    fn assume(&mut self, invalid: Option<Choice>, choices: &[Choice]) -> (&mut Case, Literal) {
        let (factors, case) = (&self.block.factors, self.case(invalid));
        let each = choices.iter().map(|&(factor, level)| {
            let value = &factors[factor].levels[level as usize].spellings[0];
            case.inquiry.equals(Place::Input(factor), value)
        });
        let each: Vec<_> = each.collect();
        let assumed = case.inquiry.solver.all(each);
        (case, assumed)
    }

    fn case(&mut self, invalid: Option<Choice>) -> &mut Case {
        let (block, job) = (self.block, self.job);
        self.cases.entry(invalid).or_insert_with(|| {
            let declared = |place| {
                let Place::Input(index) = place else { return None };
                let factor = &block.factors[index];
                let values = match invalid {
                    Some((bad, level)) if bad == index => {
                        vec![factor.levels[level as usize].spellings[0].clone()]
                    }
                    _ if factor.is_cut() => return Some(factor.declared.clone()),
                    _ => factor.valid_values().cloned().collect(),
                };
                Some(Type { scalar: factor.declared.scalar, domain: Domain::List(values.into()) })
            };
            let is_sampled = |it: &&Factor| {
                it.is_cut() && matches!(it.declared.scalar, Scalar::Float | Scalar::String)
            };
            let levels = block.factors.iter().filter(is_sampled).flat_map(Factor::valid_values);
            let levels: Vec<_> = levels
                .map(|value| Expression::constant(value.clone(), block.header.span))
                .collect();
            let all: Vec<_> = block.requires.iter().chain(&levels).collect();
            let mut inquiry = Inquiry::new(job, &all, declared);
            let holds: Vec<_> =
                block.requires.iter().map(|require| inquiry.holds(require)).collect();
            let is_legal = inquiry.solver.all(holds.iter().copied());
            Case { inquiry, holds, is_legal }
        })
    }
}
