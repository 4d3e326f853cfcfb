//! Finds the matches of a strategy's `when` lines.

use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::{Kind, Subject};
use super::{Match, Strategy};
use crate::check::Checker;
use crate::check::environment::Environment;
use crate::check::expression::TOO_LARGE;
use crate::check::scope::{Namespace, Scope, Symbol};
use crate::diagnostic::counted;
use crate::model::StrategyId;
use crate::options::Limit;
use crate::syntax::{self, ExpressionKind, Logic, Operator};

impl<'a> Checker<'a> {
    pub(super) fn universe(&self, id: StrategyId) -> Vec<Subject> {
        let sees = |scope: &&Scope| {
            scope.symbols(Namespace::Strategy).any(|symbol| symbol == Symbol::Strategy(id))
        };
        let modules: FxHashSet<_> =
            self.scopes.iter().filter(sees).flat_map(|scope| &scope.modules).collect();
        let mut universe = Vec::new();
        for declaration in
            self.declarations.iter().filter(|declaration| modules.contains(&declaration.module))
        {
            match declaration.symbol {
                Symbol::Requirement(id) => universe.push(Subject::Requirement(id)),
                Symbol::Action(id) => {
                    universe.push(Subject::Action(id));
                    universe.extend(
                        (0..self.model[id].inputs.len()).map(|input| Subject::Input(id, input)),
                    );
                }
                _ => {}
            }
        }
        universe
    }

    /// A join, line by line. What speaks of one line alone is tested once for each candidate, and
    /// `x.action == …` is looked up, so that common strategies take time in proportion to their matches.
    pub(super) fn matches(&mut self, strategy: &Strategy<'a>) -> Vec<Match<'a>> {
        self.module = strategy.module;
        let (limit, mut work) = (self.options.limit(Limit::Expansion), 0);
        let mut found: Vec<Match> = vec![Vec::new()];
        for (index, &(name, kind, condition)) in strategy.lines.iter().enumerate() {
            let is_earlier =
                |word: &str| strategy.lines[..index].iter().any(|(earlier, ..)| *earlier == word);
            let conjuncts = condition.map(conjuncts).unwrap_or_default();
            let (joined, own): (Vec<_>, Vec<_>) =
                conjuncts.into_iter().partition(|part| mentions(part, &is_earlier));
            let mut candidates: Vec<_> = strategy
                .universe
                .iter()
                .copied()
                .filter(|subject| subject.kind() == kind)
                .collect();
            candidates.retain(|&subject| self.all_hold(&own, &[(name, subject)]));
            let key = joined.iter().find_map(|part| action_key(part, name, kind));
            let mut by_action: FxHashMap<_, Vec<_>> = FxHashMap::default();
            candidates.iter().for_each(|&subject| {
                by_action.entry(self.action_of(subject)).or_default().push(subject)
            });

            let mut longer = Vec::new();
            for partial in found {
                let candidates = match key.and_then(|key| self.subject(key, &partial)) {
                    Some(Subject::Action(action)) => {
                        by_action.get(&Some(action)).map_or(&[][..], Vec::as_slice)
                    }
                    _ => &candidates,
                };
                work += candidates.len() as u64;
                if work > limit {
                    let problem = TOO_LARGE.at(
                        self.model[strategy.id].span,
                        format!(
                            "this strategy tries over {}",
                            counted(limit as usize, "combination")
                        ),
                    );
                    self.report(
                        problem.hint("narrow its `when` lines").hint(Limit::Expansion.hint()),
                    );
                    return Vec::new();
                }
                let extended =
                    candidates.iter().map(|&subject| [&partial[..], &[(name, subject)]].concat());
                longer.extend(extended.filter(|extended| self.all_hold(&joined, extended)));
            }
            found = longer;
        }
        found
    }

    fn all_hold(
        &mut self,
        conditions: &[&syntax::Expression],
        subjects: &[(&str, Subject)],
    ) -> bool {
        let mut environment = Environment::new("a strategy");
        environment.subjects = subjects.to_vec();
        let mentions = self.mentions.len();
        let holds = conditions
            .iter()
            .all(|condition| self.condition(condition, &mut environment).truth() == Some(true));
        self.mentions.truncate(mentions);
        holds
    }
}

fn conjuncts(condition: &syntax::Expression) -> Vec<&syntax::Expression> {
    match &condition.ungrouped().kind {
        ExpressionKind::Binary(Operator::Logic(Logic::And), left, right) => {
            [conjuncts(left), conjuncts(right)].concat()
        }
        _ => vec![condition.ungrouped()],
    }
}

/// Whether an expression holds a name that `is_sought`.
pub(in crate::check) fn mentions(
    expression: &syntax::Expression,
    is_sought: &dyn Fn(&str) -> bool,
) -> bool {
    match &expression.kind {
        ExpressionKind::Name(name) => is_sought(&name.text),
        ExpressionKind::Comprehension(each) => {
            let is_free = |name: &str| name != each.generator.name.text && is_sought(name);
            mentions(&each.generator.source, is_sought)
                || each.body().any(|part| mentions(part, &is_free))
        }
        _ => expression.children().into_iter().any(|child| mentions(child, is_sought)),
    }
}

/// The other side of `name.action == …`, or for an action of `name == …`.
fn action_key<'e>(
    condition: &'e syntax::Expression,
    name: &str,
    kind: Kind,
) -> Option<&'e syntax::Expression> {
    let ExpressionKind::Binary(Operator::Compare(syntax::Comparison::Equal), left, right) =
        &condition.kind
    else {
        return None;
    };
    let is_named = |side: &syntax::Expression| matches!(&side.kind, ExpressionKind::Name(found) if found.text == name);
    let is_own_action = |side: &syntax::Expression| match &side.kind {
        ExpressionKind::Field(owner, field) => field.text == "action" && is_named(owner),
        _ => kind == Kind::Action && is_named(side),
    };
    [(left, right), (right, left)]
        .into_iter()
        .find(|(own, _)| is_own_action(own))
        .map(|(_, other)| &**other)
}
