//! What one step's checks demand of the system's reply, and whether any reply can meet it.

use indexmap::IndexMap;

use crate::diagnostic::Diagnostic;
use crate::model::{ActionId, Expression, Job, Model, Place, Term, Type};
use crate::solve::Answer;
use crate::space::Inquiry;
use crate::space::machine::NEVER_HOLDS;

/// Conditions that some reply meets if one meets the checks. They read no structure that the system
/// decides, since the solver knows those only up to some size.
pub(super) struct Demands<'a> {
    model: &'a Model,
    action: Option<ActionId>,
    /// Without those that some reply meets whatever else is asked.
    pub conditions: Vec<Expression>,
}

impl<'a> Demands<'a> {
    /// `is_known` tells the places that the system does not decide.
    pub fn new(
        model: &'a Model,
        action: Option<ActionId>,
        checks: &[&Expression],
        is_known: &dyn Fn(Place) -> bool,
    ) -> Self {
        let mut conditions: Vec<_> = checks.iter().flat_map(|it| it.conjuncts()).cloned().collect();
        // Where no check has `raised`, a call that returns meets all that any call does.
        if let Some(action) = action.map(|action| &model[action])
            && conditions.iter().any(|it| action.asks_ending(it))
        {
            conditions.iter_mut().for_each(|it| *it = action.minding_ending(it));
            conditions = conditions.iter().flat_map(conjuncts_in_place).collect();
        }
        fill_in_structures(&mut conditions, is_known);
        let mut parts = Vec::new();
        conditions.iter_mut().for_each(|it| name_parts(it, &mut parts, is_known));

        let mut readers = IndexMap::<_, usize>::new();
        for place in conditions.iter().flat_map(Expression::places).filter(|&it| !is_known(it)) {
            *readers.entry(place).or_default() += 1;
        }
        conditions.retain(|condition| {
            let mut open = condition.places().filter(|&place| !is_known(place));
            let reads_input = condition.places().any(|place| matches!(place, Place::Input(_)));
            let is_easy = match open.next() {
                // Exploration has tried it with every value of the variables.
                None => !reads_input && condition.places().next().is_some(),
                Some(place) => condition.value_given_to(place).is_some_and(|value| {
                    let fits = |declared: Type| match value.value() {
                        Some(value) => declared.contains(value),
                        None => declared.is_whole(model),
                    };
                    readers[&place] == 1
                        && !(reads_input && value.may_fault())
                        && model.type_in_call(action, place).is_none_or(fits)
                }),
            };
            !is_easy && condition.truth() != Some(true)
        });
        Self { model, action, conditions }
    }

    pub fn declared(&self, place: Place) -> Option<Type> {
        self.model.type_in_call(self.action, place)
    }
}

/// The error for checks whose inputs and variables are filled in, if no reply can meet them all.
pub(super) fn hopeless(
    job: Job,
    action: Option<ActionId>,
    checks: &[&Expression],
) -> Option<Diagnostic> {
    let (model, demands) = (job.model, Demands::new(job.model, action, checks, &|_| false));
    let conditions = Vec::from_iter(&demands.conditions);
    conditions.first()?;
    let mut inquiry = Inquiry::new(job, &conditions, |place| demands.declared(place));
    inquiry.solver.budget /= 10;
    let wanted: Vec<_> = conditions.iter().map(|condition| inquiry.holds(condition)).collect();
    let Answer::None(_) = inquiry.solver.solve(&wanted) else { return None };

    let core = inquiry.solver.minimal_core(&wanted).into_iter().map(|at| conditions[at]);
    let core: Vec<_> = core.collect();
    let written = || checks.iter().flat_map(|check| check.conjuncts());
    let is_in_core = |check: &&Expression| core.iter().any(|own| own.span == check.span);
    // A check that gives a structure its value has been filled into the others.
    let is_filled_in = |check: &&Expression| {
        let mut read = written().filter(is_in_core).flat_map(Expression::named);
        read.any(|place| check.value_given_to(place).is_some_and(|it| it.scalar.shape().is_some()))
    };
    let culprits: Vec<_> = written().filter(|it| is_in_core(it) || is_filled_in(it)).collect();
    let mut error = NEVER_HOLDS.message(match culprits.len() {
        1 => "no system could pass this check",
        _ => "no system could pass these checks together",
    });
    for check in culprits {
        error = error.label(check.span, format!("this expects `{}`", check.spell(model)));
    }
    let reads = core.iter().flat_map(|condition| condition.walk());
    let typed: IndexMap<_, _> = reads.filter_map(|read| Some((read.place()?, read))).collect();
    for (place, read) in typed {
        if read.scalar.is_exception(model) {
            error = error.note("a call that raises has no outputs");
        } else if let Some(declared) = demands.declared(place).filter(|it| !it.is_whole(model)) {
            error = error.note(format!(
                "the type of `{}` is {}",
                read.spell(model),
                declared.spell(model)
            ));
        }
    }
    Some(error.hint("correct the check, or rule such a call out"))
}

/// Each with the span of the whole, by which the written check is found again.
fn conjuncts_in_place(check: &Expression) -> Vec<Expression> {
    let placed = |part: &Expression| Expression { span: check.span, ..part.clone() };
    check.conjuncts().into_iter().map(placed).collect()
}

/// Given `list == []`, the other conditions are asked of `[]`.
fn fill_in_structures(conditions: &mut Vec<Expression>, is_known: &dyn Fn(Place) -> bool) {
    let given = |condition: &Expression| {
        let place = condition.named().next()?;
        let value = condition.value_given_to(place)?;
        (value.scalar.shape().is_some() && value.places().all(is_known)).then_some((place, value))
    };
    while let Some((at, (place, value))) =
        conditions.iter().enumerate().find_map(|(at, it)| Some((at, given(it)?)))
    {
        conditions.remove(at);
        for condition in conditions.iter_mut() {
            let filled = condition.substitute(&mut |read| (read == place).then(|| value.clone()));
            *condition = Expression { span: condition.span, ..filled.fold_or_keep() };
        }
    }
}

/// Takes each scalar that comes from a structure of the system's, such as `len(list)`, for a result
/// of its own. `parts` holds those that have a place already.
fn name_parts(
    expression: &mut Expression,
    parts: &mut Vec<Expression>,
    is_known: &dyn Fn(Place) -> bool,
) {
    let is_open_structure = |part: &Expression| {
        part.scalar.shape().is_some() && part.places().any(|place| !is_known(place))
    };
    let is_part = match &expression.term {
        Term::Each(_) => expression.walk().any(is_open_structure),
        _ => expression.operands().into_iter().any(is_open_structure),
    };
    if !is_part {
        return expression
            .operands_mut()
            .into_iter()
            .for_each(|it| name_parts(it, parts, is_known));
    }
    let index = parts.iter().position(|part| part == expression).unwrap_or(parts.len());
    parts.extend((index == parts.len()).then(|| expression.clone()));
    expression.term = Term::Read(Place::Column(index), "".into());
}
